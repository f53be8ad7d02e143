// Arrow's columns to a vector of structs.
#pragma once

#include <stepbind/arrow/memory_budget.hpp>
#include <stepbind/arrow/streams.hpp>
#include <stepbind/runtime/formats/from_events.hpp>

#include <arrow/extension_type.h>

namespace stepbind::detail {

/// The result has size 0 unless the type is an integer or a float.
inline dtype dtype_of_arrow(const arrow::DataType& type) {
    const arrow::Type::type id = type.id();
    if (!arrow::is_integer(id) && !arrow::is_floating(id)) return {};
    return {arrow::is_floating(id)         ? 'f'
            : arrow::is_signed_integer(id) ? 'i'
                                           : 'u',
            static_cast<std::size_t>(type.byte_width())};
}

inline const std::uint8_t* fixed_width_cell(const arrow::Array& column, std::int64_t row) {
    return column.data()->buffers[1]->data() +
           (column.offset() + row) * column.type()->byte_width();
}

inline moment moment_in(const arrow::Array& column, std::int64_t row) {
    const arrow::DataType& type = *column.type();
    const std::int64_t count = type.byte_width() == 4
                                   ? read_as<std::int32_t>(fixed_width_cell(column, row))
                                   : read_as<std::int64_t>(fixed_width_cell(column, row));
    constexpr std::int64_t per_second[] = {1, 1000, 1'000'000, nanos_per_second};
    switch (type.id()) {
    case arrow::Type::DATE32: return moment_of(kind::date, count, seconds_per_day, 1);
    case arrow::Type::DATE64: return moment_of(kind::date, count, 1, 1000);
    case arrow::Type::DURATION:
        return moment_of(kind::duration, count, 1,
                         per_second[static_cast<const arrow::DurationType&>(type).unit()]);
    case arrow::Type::TIMESTAMP: {
        const auto& stamp = static_cast<const arrow::TimestampType&>(type);
        return moment_of(stamp.timezone().empty() ? kind::local_time : kind::utc_time, count, 1,
                         per_second[stamp.unit()]);
    }
    default: // A time of day
        return moment_of(kind::duration, count, 1,
                         per_second[static_cast<const arrow::TimeType&>(type).unit()]);
    }
}

class cell_to_events {
public:
    /// A dictionary lets a few bytes stand for any number, so `budget` is told of each copy.
    explicit cell_to_events(events& out, memory_budget* budget = nullptr)
        : out_(out), budget_(budget) {}

    void send(const arrow::Array& column, std::int64_t row) {
        using id = arrow::Type;
        if (column.IsNull(row) || column.type_id() == id::NA) return out_.on_null();
        if (const dtype number = dtype_of_arrow(*column.type()); number.size > 0)
            return out_.on_number(load_number(number, fixed_width_cell(column, row)));
        switch (column.type_id()) {
        case id::BOOL: return out_.on_boolean(view<arrow::BooleanArray>(column).Value(row));
        case id::STRING:
            return out_.on_text(counted(view<arrow::StringArray>(column).GetView(row)));
        case id::LARGE_STRING:
            return out_.on_text(counted(view<arrow::LargeStringArray>(column).GetView(row)));
        case id::STRING_VIEW:
            return out_.on_text(counted(view<arrow::StringViewArray>(column).GetView(row)));
        case id::BINARY:
            return out_.on_bytes(counted(view<arrow::BinaryArray>(column).GetView(row)));
        case id::LARGE_BINARY:
            return out_.on_bytes(counted(view<arrow::LargeBinaryArray>(column).GetView(row)));
        case id::BINARY_VIEW:
            return out_.on_bytes(counted(view<arrow::BinaryViewArray>(column).GetView(row)));
        case id::FIXED_SIZE_BINARY:
            return out_.on_bytes(counted(view<arrow::FixedSizeBinaryArray>(column).GetView(row)));
        case id::DATE32:
        case id::DATE64:
        case id::TIMESTAMP:
        case id::TIME32:
        case id::TIME64:
        case id::DURATION: return out_.on_time(moment_in(column, row));
        case id::DECIMAL32:
        case id::DECIMAL64:
        case id::DECIMAL128:
        case id::DECIMAL256:
            return out_.on_number({.is = number::form::decimal,
                                   .spelling = require(column.GetScalar(row))->ToString()});
        case id::LIST: return send_list(view<arrow::ListArray>(column), row);
        case id::LARGE_LIST: return send_list(view<arrow::LargeListArray>(column), row);
        case id::FIXED_SIZE_LIST: return send_list(view<arrow::FixedSizeListArray>(column), row);
        case id::MAP: return send_map(view<arrow::MapArray>(column), row);
        case id::STRUCT: return send_struct(view<arrow::StructArray>(column), row);
        case id::DICTIONARY:
            return send(*view<arrow::DictionaryArray>(column).dictionary(),
                        view<arrow::DictionaryArray>(column).GetValueIndex(row));
        case id::EXTENSION: return send(*view<arrow::ExtensionArray>(column).storage(), row);
        default:
            fail({"Arrow's type ", printable(column.type()->ToString()),
                  " loads only into an arrow::Table"});
        }
    }

private:
    void spend(std::size_t bytes) const {
        if (budget_ != nullptr) budget_->spend_on_copies(bytes);
    }
    std::string_view counted(std::string_view bytes) const {
        spend(bytes.size());
        return bytes;
    }

    template <class Array>
    static const Array& view(const arrow::Array& column) {
        return static_cast<const Array&>(column);
    }

    template <class List>
    void send_list(const List& list, std::int64_t row) {
        spend(static_cast<std::size_t>(list.value_length(row)) * sizeof(double));
        out_.begin_list();
        for (std::int64_t i = 0; i < list.value_length(row); ++i)
            send(*list.values(), list.value_offset(row) + i);
        out_.end_list();
    }

    void send_map(const arrow::MapArray& map, std::int64_t row) {
        out_.begin_object();
        for (std::int64_t i = map.value_offset(row); i < map.value_offset(row + 1); ++i) {
            document_from_events key;
            cell_to_events(key).send(*map.keys(), i);
            if (key.result.is(document::form::list) || key.result.is(document::form::object))
                fail({"a map has a key that is neither text nor a number"});
            out_.on_key(counted(key.result.text()));
            send(*map.items(), i);
        }
        out_.end_object();
    }

    void send_struct(const arrow::StructArray& record, std::int64_t row) {
        out_.begin_object();
        for (int i = 0; i < record.num_fields(); ++i) {
            out_.on_key(record.type()->field(i)->name());
            send(*record.field(i), row);
        }
        out_.end_object();
    }

    events& out_;
    memory_budget* budget_;
};

/// Fills one field of `rows`. `first` is the position of the first in the whole table.
inline void read_column(const arrow::Array& column, const member& field,
                        std::span<void* const> rows, std::size_t first, from_events& cell,
                        memory_budget& budget) {
    const schema& type = *field.type;
    if (column.null_count() == 0 && type.kind == kind::number &&
        type.number == dtype_of_arrow(*column.type())) {
        const std::uint8_t* next = fixed_width_cell(column, 0);
        for (void* row : rows) {
            if (type.size == 8)
                std::memcpy(field.reach(row), next, 8); // A constant size is one move.
            else
                std::memcpy(field.reach(row), next, type.size);
            next += type.size;
        }
        return;
    }
    const bool is_plain_text = column.null_count() == 0 && type.kind == kind::text &&
                               column.type_id() == arrow::Type::STRING;
    if (is_plain_text)
        budget.spend_on_copies(static_cast<std::size_t>(
            static_cast<const arrow::StringArray&>(column).total_values_length()));
    for (std::int64_t i = 0; void* row : rows) {
        try {
            if (is_plain_text)
                type.set_text(field.reach(row),
                              static_cast<const arrow::StringArray&>(column).GetView(i));
            else
                cell.fill({&type, field.reach(row)},
                          [&](events& out) { cell_to_events(out, &budget).send(column, i); });
        } catch (...) {
            rethrow_at(
                {"row ", first + static_cast<std::size_t>(i), ", column `", field.name, "`"});
        }
        ++i;
    }
}

} // namespace stepbind::detail
