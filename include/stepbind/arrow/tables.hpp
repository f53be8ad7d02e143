// An arrow::Table, from one file or a folder of parts, and to a file.
#pragma once

#include <stepbind/arrow/file_reader.hpp>
#include <stepbind/arrow/file_writer.hpp>
#include <stepbind/runtime/formats/parts/folder.hpp>

#include <arrow/compute/api.h>

#include <numeric>

namespace stepbind::detail {

using arrow_table = std::shared_ptr<arrow::Table>;

/// Refuses a column of the file's own unless every row has its folder's value.
inline void check_hive_column(const std::shared_ptr<arrow::ChunkedArray>& column,
                              const std::shared_ptr<arrow::Array>& cells, const std::string& name,
                              const std::string& cell) {
    std::shared_ptr<arrow::DataType> type = column->type();
    if (type->id() == arrow::Type::DICTIONARY)
        type = static_cast<const arrow::DictionaryType&>(*type).value_type();
    const arrow::Result<std::shared_ptr<arrow::Array>> wanted = arrow::compute::Cast(*cells, type);
    if (!wanted.ok() || !require(arrow::compute::Cast(column, type))
                             .chunked_array()
                             ->Equals(arrow::ChunkedArray(*wanted)))
        refuse_other_than_folder(name, "something else", cell);
}

/// Adds Hive's columns as text, which loses nothing, unless the file has them too.
inline arrow_table with_hive_columns(arrow_table table, const hive_columns& given) {
    for (std::size_t i = 0; i < given.names.size(); ++i) {
        const std::shared_ptr<arrow::Scalar> cell = given.cells[i] == hive_null
                                                        ? arrow::MakeNullScalar(arrow::utf8())
                                                        : arrow::MakeScalar(given.cells[i]);
        const std::shared_ptr<arrow::Array> cells =
            require(arrow::MakeArrayFromScalar(*cell, table->num_rows()));
        if (const std::shared_ptr<arrow::ChunkedArray> own = table->GetColumnByName(given.names[i]))
            check_hive_column(own, cells, given.names[i], given.cells[i]);
        else
            table = require(table->AddColumn(table->num_columns(),
                                             arrow::field(given.names[i], arrow::utf8()),
                                             std::make_shared<arrow::ChunkedArray>(cells)));
    }
    return table;
}

inline arrow_table read_arrow_table(stored_value& value, const read_settings& settings) {
    arrow_file_reader file(mapped_file(value), settings);
    std::vector<int> all(static_cast<std::size_t>(file.columns()->num_fields()));
    std::iota(all.begin(), all.end(), 0);
    const std::shared_ptr<arrow::Schema> columns = file.select(all, false);
    arrow::RecordBatchVector batches;
    while (std::shared_ptr<arrow::RecordBatch> batch = file.next())
        batches.push_back(std::move(batch));
    return with_hive_columns(require(arrow::Table::FromRecordBatches(columns, batches)),
                             hive_columns(value.hive_folders));
}

inline arrow_table read_arrow_parts(stored_value& folder, const read_settings& settings) {
    partition whole = list_parts(folder);
    arrange(whole.parts, false);
    std::vector<arrow_table> tables;
    for (const part& one : whole.parts) {
        try {
            const std::shared_ptr<stored_value> value = one.open();
            tables.push_back(value->is_folder() ? read_arrow_parts(*value, settings)
                                                : read_arrow_table(*value, settings));
        } catch (...) {
            rethrow_at({one.label()});
        }
    }
    // A column may be all null in one part, or integers in one and floats in another. Arrow's cast
    // fails where a value would not survive.
    arrow::Field::MergeOptions widening;
    widening.promote_integer_to_float = widening.promote_integer_sign =
        widening.promote_numeric_width = true;
    widening.promote_binary = widening.promote_list = widening.promote_dictionary =
        widening.promote_temporal_unit = true;
    return require(
        arrow::ConcatenateTables(tables, {.unify_schemas = true, .field_merge_options = widening}));
}

/// The same values, with any null among the indices. Arrow cannot merge dictionaries that hold one.
inline std::shared_ptr<arrow::Array> with_nulls_as_indices(const arrow::DictionaryArray& chunk) {
    const arrow::Array& words = *chunk.dictionary();
    arrow::Int64Builder kept;
    arrow::Int64Builder renumbered;
    for (std::int64_t i = 0; i < words.length(); ++i) {
        require(words.IsNull(i) ? renumbered.AppendNull() : renumbered.Append(kept.length()));
        if (!words.IsNull(i)) require(kept.Append(i));
    }
    const auto numbers =
        require(arrow::compute::Cast(*require(renumbered.Finish()), chunk.indices()->type()));
    return require(arrow::DictionaryArray::FromArrays(
        chunk.type(), require(arrow::compute::Take(*numbers, *chunk.indices())),
        require(arrow::compute::Take(words, *require(kept.Finish())))));
}

inline void write_arrow_table(const arrow::Table& table, value_writer& out) {
    std::vector<std::shared_ptr<arrow::ChunkedArray>> columns;
    for (const std::shared_ptr<arrow::ChunkedArray>& column : table.columns()) {
        arrow::ArrayVector chunks = column->chunks();
        for (std::shared_ptr<arrow::Array>& chunk : chunks)
            if (chunk->type_id() == arrow::Type::DICTIONARY &&
                chunk->data()->dictionary->GetNullCount() > 0)
                chunk = with_nulls_as_indices(static_cast<const arrow::DictionaryArray&>(*chunk));
        // An IPC file has one dictionary for each column.
        columns.push_back(require(arrow::DictionaryUnifier::UnifyChunkedArray(
            std::make_shared<arrow::ChunkedArray>(chunks, column->type()))));
    }
    arrow_file_writer file(out, table.schema());
    arrow::TableBatchReader batches(arrow::Table::Make(table.schema(), columns, table.num_rows()));
    while (const std::shared_ptr<arrow::RecordBatch> batch = require(batches.Next()))
        file.write(*batch);
    file.finish();
}

} // namespace stepbind::detail
