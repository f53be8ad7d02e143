// Tables as Arrow IPC and Parquet. Needs Arrow C++ with its Parquet library.
#pragma once

// First, as in stepbind.hpp.
#include <stepbind/core/refusal.hpp>

#include <stepbind/arrow/from_columns.hpp>
#include <stepbind/arrow/to_columns.hpp>
#include <stepbind/runtime/formats/parts/folder.hpp>
#include <stepbind/step.hpp>

namespace stepbind {
namespace detail {

using arrow_table = std::shared_ptr<arrow::Table>;

template <class T>
concept arrow_rows = is_table(schema_of<T>) && fits_arrow(*schema_of<T>.element);

template <fixed_string Format>
struct arrow_codec {
    static constexpr std::string_view format = Format.view();
    static constexpr std::array also_loads{"arrow", "feather", "parquet"};

    template <arrow_rows Rows>
    void save(const Rows& rows, sink& out) const {
        write_arrow_rows(ref_to(rows), host_of(out).writer());
    }

    template <std::same_as<arrow_table> Table>
    void save(const Table& table, sink& out) const {
        if (table == nullptr) fail({"the arrow::Table is a null pointer"});
        // An IPC file has one dictionary for each column.
        const arrow_table unified = require(arrow::DictionaryUnifier::UnifyTable(*table));
        write_arrow_batches(host_of(out).writer(), table->schema(), [&](batch_receiver receive) {
            arrow::TableBatchReader batches(*unified);
            while (const std::shared_ptr<arrow::RecordBatch> batch = require(batches.Next()))
                receive(*batch);
        });
    }

    template <arrow_rows Rows>
        requires std::is_default_constructible_v<typename Rows::value_type>
    Rows load(source& in) const {
        Rows rows;
        read_arrow_rows(*read_arrow_table(host_of(in).value()), {&schema_of<Rows>, &rows});
        return rows;
    }
};

} // namespace detail

/// Saves a vector of structs or an arrow::Table as uncompressed Arrow IPC. Loads Parquet too.
struct arrow_ipc : detail::arrow_codec<"arrow"> {};

/// Saves a vector of structs or an arrow::Table as Parquet. Loads Arrow IPC too.
struct parquet : detail::arrow_codec<"parquet"> {};

/// An uncompressed table's columns are views of the stored file.
template <>
struct codec<std::shared_ptr<arrow::Table>> : arrow_ipc {
    static constexpr std::array also_loads{"feather", "parquet", "parts"};

    std::shared_ptr<arrow::Table> load(source& in) const {
        using namespace detail;
        stored_value& value = host_of(in).value();
        if (!value.is_folder()) return read_arrow_table(value);
        partition whole = list_parts(value);
        arrange(whole.parts, false);
        std::vector<arrow_table> tables;
        for (const part& one : whole.parts) {
            try {
                tables.push_back(read_arrow_table(*one.open()));
            } catch (...) {
                rethrow_at({one.label()});
            }
        }
        // A column that is all null in one part has no type there.
        return require(arrow::ConcatenateTables(tables, {.unify_schemas = true}));
    }
};

} // namespace stepbind
