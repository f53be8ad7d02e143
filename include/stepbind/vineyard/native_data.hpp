// Tables and scalars as Vineyard's own dataframes and scalars, which its Python client reads.
#pragma once

#include <stepbind/vineyard/object_maker.hpp>

namespace stepbind::detail::vineyard {

/// The values of one field of a table, with optionals opened; an absent one has no object.
inline std::vector<value_ref> cells_of(value_ref table, const member& field) {
    std::vector<value_ref> cells;
    table.type->each(table.object, [&](const void*, const void* row) {
        cells.push_back(value_ref{table.type->element, row}.at(field).unwrapped());
    });
    return cells;
}

inline document string_column_meta(object_maker& maker, const std::vector<value_ref>& cells) {
    std::string text;
    std::vector<std::uint64_t> offsets{0};
    std::string valid((cells.size() + 7) / 8, '\0');
    std::size_t nulls = 0;
    for (std::size_t row = 0; row < cells.size(); ++row) {
        if (cells[row].object == nullptr) {
            ++nulls;
        } else {
            text += scalar_text(cells[row]);
            require_utf8(std::string_view(text).substr(offsets.back()));
            valid[row / 8] = static_cast<char>(valid[row / 8] | 1 << row % 8);
        }
        offsets.push_back(text.size());
    }
    const object_id array = maker.make(document::object(
        {{"typename", "vineyard::BaseBinaryArray<arrow::LargeStringArray>"},
         {"length_", cells.size()},
         {"null_count_", nulls},
         {"offset_", 0},
         {"nbytes", text.size()},
         {"buffer_data_", maker.member(maker.make_blob(text))},
         {"buffer_offsets_",
          maker.member(maker.make_blob(
              {reinterpret_cast<const char*>(offsets.data()), 8 * offsets.size()}))},
         {"null_bitmap_", maker.member(maker.make_blob(nulls > 0 ? valid : ""))}}));
    return document::object({{"typename", "vineyard::Tensor<std::string>"},
                             {"value_type_", "string"},
                             {"value_type_meta_", "str"},
                             {"shape_", concat({"[", cells.size(), "]"})},
                             {"partition_index_", "[]"},
                             {"order_", "\"C\""},
                             {"buffer_", maker.member(array)}});
}

/// A column with nulls becomes float64 with NaN in their place, as in pandas. Null if that would
/// change a value.
inline document numeric_column_meta(object_maker& maker, const std::vector<value_ref>& cells,
                                    dtype type) {
    const bool has_nulls = std::any_of(cells.begin(), cells.end(),
                                       [](value_ref cell) { return cell.object == nullptr; });
    if (has_nulls && type.family == 'b') return {};
    const raw_tensor values =
        raw_tensor::zeros(has_nulls ? dtype_of<double> : type, {cells.size()});
    const raw_tensor present = raw_tensor::zeros(dtype_of<bool>, {has_nulls ? cells.size() : 0});
    for (std::size_t row = 0; row < cells.size(); ++row) {
        if (!has_nulls)
            std::memcpy(values.element(row), cells[row].object, type.size);
        else if (cells[row].object == nullptr)
            write_as(values.element(row), std::numeric_limits<double>::quiet_NaN());
        else if (try_store_number(load_number(type, cells[row].object), values.type,
                                  values.element(row), exactness::bitwise))
            *present.element(row) = 1;
        else
            return {};
    }
    document meta = maker.tensor_meta(values);
    if (has_nulls) meta.add(presence_member, maker.member(maker.make(maker.tensor_meta(present))));
    return meta;
}

/// Null for a table that a dataframe cannot hold whole.
inline document dataframe_meta(object_maker& maker, value_ref table, const extents& index) {
    const document row = index.empty() ? document(-1) : document(index[0]);
    document meta = document::object({{"typename", "vineyard::DataFrame"},
                                      {own_key, true},
                                      {"__values_-size", table.type->element->members.size()},
                                      {"partition_index_row_", row},
                                      {"partition_index_column_", index.empty() ? -1 : 0},
                                      {"row_batch_index_", index.empty() ? document(0) : row}});
    document names(document::form::list);
    for (const member& field : table.type->element->members) {
        const schema& type = without_optional(*field.type);
        const std::vector<value_ref> cells = cells_of(table, field);
        try {
            const document column = type.kind == kind::number || type.kind == kind::boolean
                                        ? numeric_column_meta(maker, cells, type.number)
                                        : string_column_meta(maker, cells);
            if (!column) return {};
            meta.add(concat({"__values_-key-", names.items().size()}), to_json(field.name));
            meta.add(concat({"__values_-value-", names.items().size()}),
                     maker.member(maker.make(column)));
        } catch (...) {
            rethrow_at({"column `", field.name, "`"});
        }
        names.push(field.name);
    }
    meta.add("columns_", to_json(names));
    return meta;
}

/// Null for NaN and the infinities, which the daemon would not keep.
inline document scalar_meta(value_ref value) {
    const look its = look_of(*value.type);
    if (its == look::real && !load_number(value.type->number, value.object).is_finite()) return {};
    return document::object({{"typename", its == look::text   ? "vineyard::Scalar<std::string>"
                                          : its == look::real ? "vineyard::Scalar<double>"
                                                              : "vineyard::Scalar<int>"},
                             {"type_", its == look::text      ? "str"
                                       : its == look::real    ? "float"
                                       : its == look::boolean ? "bool"
                                                              : "int"},
                             {"value_", to_document(value)}});
}

} // namespace stepbind::detail::vineyard
