// A vector of structs to Arrow's columns.
#pragma once

#include <stepbind/arrow/streams.hpp>
#include <stepbind/runtime/text/scalars.hpp>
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
        civil_time::of(
            load_moment(value)); // It fails outside the years 1 to 9999, so a cast is safe.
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

} // namespace stepbind::detail
