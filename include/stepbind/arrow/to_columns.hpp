// A vector of structs to Arrow's columns.
#pragma once

#include <stepbind/arrow/file_writer.hpp>
#include <stepbind/runtime/text/scalars.hpp>
#include <stepbind/step/row_format.hpp>
#include <stepbind/types/schema_traits.hpp>

namespace stepbind::detail {

/// Whether Arrow has a type for everything in `type`. It has none for a recursive one.
constexpr bool fits_arrow(const schema& type, const ancestry& above = {}) {
    if (above.includes(type)) return false;
    if (type.kind == kind::record) {
        for (const member& field : type.members)
            if (!fits_arrow(*field.type, above.child(type))) return false;
        return !type.members.empty();
    }
    if (type.kind == kind::optional && type.element->kind == kind::optional) return false;
    return is_scalar(type) ||
           (has_element(type) && !is_lazy(type) && fits_arrow(*type.element, above.child(type)));
}

/// The coarsest of Arrow's units that holds a time exactly, and how many of it make a second.
inline std::pair<arrow::TimeUnit::type, std::int64_t> arrow_unit(const schema& time) {
    if (time.ticks == 1) return {arrow::TimeUnit::SECOND, 1};
    if (1000 % time.ticks == 0) return {arrow::TimeUnit::MILLI, 1000};
    if (1'000'000 % time.ticks == 0) return {arrow::TimeUnit::MICRO, 1'000'000};
    return {arrow::TimeUnit::NANO, nanos_per_second};
}

/// Calls `visit` with Arrow's type for a number.
template <class Visit>
auto visit_arrow_number(dtype type, const Visit& visit) {
    const bool is_signed = type.family == 'i';
    if (type.family == 'f')
        return type.size == 4 ? visit(arrow::FloatType()) : visit(arrow::DoubleType());
    if (type.size == 1) return is_signed ? visit(arrow::Int8Type()) : visit(arrow::UInt8Type());
    if (type.size == 2) return is_signed ? visit(arrow::Int16Type()) : visit(arrow::UInt16Type());
    if (type.size == 4) return is_signed ? visit(arrow::Int32Type()) : visit(arrow::UInt32Type());
    return is_signed ? visit(arrow::Int64Type()) : visit(arrow::UInt64Type());
}

inline std::shared_ptr<arrow::DataType> arrow_type(const schema& declared) {
    const schema& type = without_optional(declared);
    arrow::FieldVector fields;
    switch (type.kind) {
    case kind::boolean: return arrow::boolean();
    case kind::number:
        return visit_arrow_number(type.number, []<class Number>(const Number&) {
            return arrow::TypeTraits<Number>::type_singleton();
        });
    case kind::date: return arrow::date32();
    case kind::utc_time: return arrow::timestamp(arrow_unit(type).first, "UTC");
    case kind::local_time: return arrow::timestamp(arrow_unit(type).first);
    case kind::duration: return arrow::duration(arrow_unit(type).first);
    case kind::list: return arrow::list(arrow_type(*type.element));
    case kind::map: return arrow::map(arrow_type(*type.key), arrow_type(*type.element));
    case kind::record:
        for (const member& field : type.members)
            fields.push_back(arrow::field(std::string(field.name), arrow_type(*field.type)));
        return arrow::struct_(fields);
    default: return arrow::utf8();
    }
}

inline arrow::Status append_cell(arrow::ArrayBuilder& column, value_ref value) {
    const schema& type = *value.type;
    switch (type.kind) {
    case kind::optional:
        value = value.held();
        return value.object != nullptr ? append_cell(column, value) : column.AppendNull();
    case kind::boolean:
        return static_cast<arrow::BooleanBuilder&>(column).Append(as<bool>(value.object));
    case kind::number:
        return visit_arrow_number(type.number, [&]<class Number>(const Number&) {
            return static_cast<arrow::NumericBuilder<Number>&>(column).Append(
                read_as<typename Number::c_type>(value.object));
        });
    case kind::text:
        require_utf8(type.get_text(value.object));
        return static_cast<arrow::StringBuilder&>(column).Append(type.get_text(value.object));
    case kind::enumeration:
        return static_cast<arrow::StringBuilder&>(column).Append(enumerator_name(value));
    case kind::date:
        civil_time::of(load_moment(value));
        return static_cast<arrow::Date32Builder&>(column).Append(
            static_cast<std::int32_t>(count_of(load_moment(value), seconds_per_day, 1)));
    case kind::duration:
        return static_cast<arrow::DurationBuilder&>(column).Append(
            count_of(load_moment(value), 1, arrow_unit(type).second));
    case kind::list: {
        auto& list = static_cast<arrow::ListBuilder&>(column);
        require(list.Append());
        type.each(value.object, [&](const void*, const void* element) {
            require(append_cell(*list.value_builder(), {type.element, element}));
        });
        return {};
    }
    case kind::map: {
        auto& map = static_cast<arrow::MapBuilder&>(column);
        require(map.Append());
        type.each(value.object, [&](const void* key, const void* element) {
            require(append_cell(*map.key_builder(), {type.key, key}));
            require(append_cell(*map.item_builder(), {type.element, element}));
        });
        return {};
    }
    case kind::record:
        for (int i = 0; const member& field : type.members)
            require(append_cell(*column.child(i++), value.at(field)));
        return static_cast<arrow::StructBuilder&>(column).Append();
    default:
        return static_cast<arrow::TimestampBuilder&>(column).Append(
            count_of(load_moment(value), 1, arrow_unit(type).second));
    }
}

/// One field of some rows. `first` is the position of the first in the whole table.
inline std::shared_ptr<arrow::Array> build_column(const member& field, std::span<void* const> rows,
                                                  std::size_t first) {
    const std::shared_ptr<arrow::DataType> type = arrow_type(*field.type);
    const auto count = static_cast<std::int64_t>(rows.size());
    if (field.type->kind == kind::number)
        return visit_arrow_number(field.type->number, [&]<class Number>(const Number&) {
            const std::shared_ptr<arrow::Buffer> values =
                require(arrow::AllocateBuffer(count * type->byte_width()));
            auto* next = values->mutable_data_as<typename Number::c_type>();
            for (void* row : rows) *next++ = read_as<typename Number::c_type>(field.reach(row));
            return arrow::MakeArray(arrow::ArrayData::Make(type, count, {nullptr, values}, 0));
        });
    const std::unique_ptr<arrow::ArrayBuilder> column = require(arrow::MakeBuilder(type));
    require(column->Reserve(count));
    for (std::size_t i = 0; i < rows.size(); ++i) {
        try {
            require(append_cell(*column, {field.type, field.reach(rows[i])}));
        } catch (...) {
            rethrow_at({"at [", first + i, "].", field.name});
        }
    }
    return require(column->Finish());
}

/// About how many bytes of text and elements a value holds.
inline std::size_t weight_of(value_ref value) {
    const schema& type = *value.type;
    if (type.kind == kind::text) return 4 + type.get_text(value.object).size();
    if (is_array(type)) return value.count() * type.element->size;
    std::size_t total = is_scalar(type) ? type.size : 0;
    for (const member& field : type.members) total += weight_of(value.at(field));
    if (has_element(type))
        type.each(value.object, [&](const void* key, const void* element) {
            total += weight_of({type.element, element}) +
                     (key != nullptr ? weight_of({type.key, key}) : 0);
        });
    return total;
}

/// Tells when to end a batch: soon enough that its rows stay in the cache, and that no column
/// nears Arrow's limit of 2 GiB.
class batch_gauge {
public:
    explicit batch_gauge(const schema& row) : row_(row) {}

    bool is_full_with(const void* row) {
        for (const member& field : row_.members)
            bytes_ +=
                field.type->kind == kind::number ? 8 : weight_of(value_ref{&row_, row}.at(field));
        if (++rows_ < 16'384 && bytes_ < std::size_t{4} << 20) return false;
        rows_ = bytes_ = 0;
        return true;
    }

private:
    const schema& row_;
    std::size_t rows_ = 0;
    std::size_t bytes_ = 0;
};

/// Column by column, which is quicker than row by row.
inline void write_arrow_rows(value_ref table, value_writer& out) {
    const schema& row = *table.type->element;
    const std::shared_ptr<arrow::Schema> columns = arrow::schema(arrow_type(row)->fields());
    arrow_file_writer file(out, columns);
    std::vector<void*> rows;
    std::size_t written = 0;
    const auto flush = [&] {
        arrow::ArrayVector arrays;
        for (const member& field : row.members)
            arrays.push_back(build_column(field, rows, written));
        file.write(
            *arrow::RecordBatch::Make(columns, static_cast<std::int64_t>(rows.size()), arrays));
        written += rows.size();
        rows.clear();
    };
    batch_gauge gauge(row);
    table.type->each(table.object, [&](const void*, const void* object) {
        rows.push_back(const_cast<void*>(object));
        if (gauge.is_full_with(object)) flush();
    });
    if (!rows.empty()) flush();
    file.finish();
}

/// For rows that last only until the next is added.
class arrow_row_writer final : public row_writer {
public:
    arrow_row_writer(const schema& row, value_writer& out)
        : row_(row),
          columns_(require(arrow::RecordBatchBuilder::Make(arrow::schema(arrow_type(row)->fields()),
                                                           arrow::default_memory_pool(), 1))),
          file_(out, columns_->schema()), gauge_(row) {}

    void add(const void* row) override {
        for (int i = 0; const member& field : row_.members) {
            try {
                require(append_cell(*columns_->GetField(i++), value_ref{&row_, row}.at(field)));
            } catch (...) {
                rethrow_at({"at [", count_, "].", field.name});
            }
        }
        ++count_;
        if (gauge_.is_full_with(row)) flush();
    }
    void finish() override {
        if (columns_->GetField(0)->length() > 0) flush();
        file_.finish();
    }

private:
    void flush() { file_.write(*require(columns_->Flush())); }

    const schema& row_;
    std::unique_ptr<arrow::RecordBatchBuilder> columns_;
    arrow_file_writer file_;
    batch_gauge gauge_;
    std::size_t count_ = 0;
};

} // namespace stepbind::detail
