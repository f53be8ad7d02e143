// Tables as Arrow IPC and Parquet. Needs Arrow C++ with its Parquet library.
#pragma once

// First, as in cli.hpp.
#include <stepbind/core/refusal.hpp>

#include <stepbind/arrow/row_reader.hpp>
#include <stepbind/arrow/row_writer.hpp>
#include <stepbind/arrow/tables.hpp>
#include <stepbind/step.hpp>

namespace stepbind {
namespace detail {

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
        write_arrow_table(*table, host_of(out).writer());
    }

    template <arrow_rows Rows>
        requires std::is_default_constructible_v<typename Rows::value_type>
    Rows load(source& in) const {
        return unbox<Rows>(arrow_row_reader(schema_of<Rows>, mapped_file(host_of(in).value()),
                                            host_of(in).settings(schema_of<Rows>))
                               .read_all());
    }
};

} // namespace detail

/// Saves a vector of structs or an arrow::Table as uncompressed Arrow IPC. Loads Parquet too.
struct arrow_ipc : detail::arrow_codec<"arrow"> {};

/// Saves a vector of structs or an arrow::Table as Parquet. Loads Arrow IPC too.
struct parquet : detail::arrow_codec<"parquet"> {};

namespace detail {

template <class Codec>
    requires std::same_as<Codec, arrow_ipc> || std::same_as<Codec, parquet>
struct row_format_traits<Codec> {
    static row_format of(const Codec&) {
        return {.read = [](const schema& table, std::shared_ptr<stored_value> value,
                           const read_settings& settings) -> std::unique_ptr<batch_reader> {
                    return std::make_unique<arrow_row_reader>(
                        table, std::make_shared<copying_file>(std::move(value)), settings);
                },
                .write = [](const schema& table, value_writer& out) -> std::unique_ptr<row_writer> {
                    return std::make_unique<arrow_row_writer>(*table.element, out);
                }};
    }
};

} // namespace detail

/// An uncompressed table's columns are views of the stored file.
template <>
struct codec<std::shared_ptr<arrow::Table>> : arrow_ipc {
    static constexpr std::array also_loads{"feather", "parquet", "parts"};

    std::shared_ptr<arrow::Table> load(source& in) const {
        detail::stored_value& value = host_of(in).value();
        const detail::read_settings settings =
            host_of(in).settings(detail::schema_of<detail::arrow_table>);
        return value.is_folder() ? detail::read_arrow_parts(value, settings)
                                 : detail::read_arrow_table(value, settings);
    }
};

} // namespace stepbind
