// The codecs that come with the library, for `.via` and `.with`.
#pragma once

#include <stepbind/runtime/formats/loader.hpp>
#include <stepbind/runtime/formats/saver.hpp>
#include <stepbind/values/file.hpp>

namespace stepbind {
namespace detail {

/// A codec that merely picks one of the built-in formats.
template <fixed_string Format>
struct built_in_codec : general_codec {
    static constexpr std::string_view format = Format.view();

    template <class T>
        requires(has_built_in(schema_of<T>, format))
    void save(const T& value, sink& out) const {
        save_built_in(ref_to(value), codec_access::of(out), format);
    }

    template <class T>
        requires(has_built_in(schema_of<T>, format) && schema_of<T>.creatable)
    T load(source& in) const {
        return std::move(as<T>(load_built_in(schema_of<T>, codec_access::of(in), format).get()));
    }
};

template <class T>
concept flat_table = is_flat_table(schema_of<T>);

} // namespace detail

/// Plain data as JSON, tensors included.
struct json : detail::built_in_codec<"json"> {};

/// A list as JSON Lines.
struct jsonl : detail::built_in_codec<"jsonl"> {};

/// What `kale.marshal.load` opens: arrays stay `.npy`, and other plain data becomes a pickle.
struct kale : detail::built_in_codec<"dillpkl"> {
    template <class T>
        requires(detail::is_plain(detail::schema_of<T>) && !detail::is_array(detail::schema_of<T>))
    void save(const T& value, sink& out) const {
        built_in_codec::save(value, out);
    }
};

namespace detail {

template <fixed_string Format, char Separator>
struct delimited_codec {
    static constexpr std::string_view format = Format.view();
    static constexpr std::array also_loads{"csv", "tsv", "txt"};

    char separator = 0; ///< Found from the file if 0.
    bool header = true; ///< Without one, the columns are the fields in order.
    char decimal = 0;   ///< '.' or ','; found from the file if 0.
    date_order dates = date_order::unknown;
    bool raw = false; ///< Leaves text that resembles a formula unguarded, both ways.

    template <flat_table Table>
    void save(const Table& rows, sink& out) const {
        write_csv(ref_to(rows), codec_access::of(out),
                  {separator != 0 ? separator : Separator, header, decimal, dates, raw});
    }
    template <flat_table Table>
    Table load(source& in) const {
        return std::move(as<Table>(
            csv_reader(in.bytes(), schema_of<Table>, {separator, header, decimal, dates, raw})
                .read()
                .get()));
    }
};

template <class Passed, bool IsFolder>
struct passed_path_codec {
    static constexpr std::string_view format{};

    void save(const Passed& value, sink& out) const {
        const std::string& path = value.path().native();
        if (std::error_code ignored;
            !std::filesystem::exists(value.path(), ignored) ||
            std::filesystem::is_directory(value.path(), ignored) != IsFolder)
            fail({"there is no ", IsFolder ? "folder" : "file", " at ", cite(path)});
        codec_access::of(out).format = format_of(path);
        codec_access::of(out).copy(path);
    }
    Passed load(source& in) const {
        stored_value& value = codec_access::of(in);
        if (value.is_folder() != IsFolder)
            fail({"it is a ",
                  IsFolder ? "file; declare an sb::file" : "folder; declare an sb::directory"});
        owned_path where = value.path();
        return Passed(std::move(where.path), std::move(where.owner));
    }
};

} // namespace detail

/// A vector of flat structs as CSV, with options such as `sb::csv{.separator = ';'}`.
using csv = detail::delimited_codec<"csv", ','>;

/// The same, written with tabs.
using tsv = detail::delimited_codec<"tsv", '\t'>;

template <>
struct codec<file> : detail::passed_path_codec<file, false> {};

template <>
struct codec<directory> : detail::passed_path_codec<directory, true> {};

} // namespace stepbind
