// The codecs that come with the library, for `.via` and `.with`.
#pragma once

#include <stepbind/step/sink.hpp>
#include <stepbind/step/source.hpp>

namespace stepbind {
namespace detail {

/// A codec that merely picks one of the built-in formats.
template <const format_outline& Outline>
struct built_in_codec : general_codec {
    static constexpr std::string_view format = Outline.extensions[0];

    template <class T>
        requires(Outline.saves(schema_of<T>) && is_saveable(schema_of<T>))
    void save(const T& value, sink& out) const {
        host_of(out).write(ref_to(value), format, {});
    }

    template <class T>
        requires(Outline.saves(schema_of<T>) && can_make(schema_of<T>))
    T load(source& in) const {
        return unbox<T>(host_of(in).read(schema_of<T>, format, {}));
    }
};

template <class T>
concept flat_table = is_flat_table(schema_of<T>);

template <class Passed, bool IsFolder>
struct passed_path_codec {
    static constexpr std::string_view format{};

    void save(const Passed& value, sink& out) const {
        const std::string& path = value.path().native();
        if (std::error_code ignored;
            !std::filesystem::exists(value.path(), ignored) ||
            std::filesystem::is_directory(value.path(), ignored) != IsFolder)
            fail({"there is no ", IsFolder ? "folder" : "file", " at ", cite(path)});
        host_of(out).copy(path);
    }
    Passed load(source& in) const {
        if (host_of(in).is_folder() != IsFolder)
            fail({"it is a ",
                  IsFolder ? "file; declare an sb::file" : "folder; declare an sb::directory"});
        owned_path where = host_of(in).path();
        return Passed(std::move(where.path), std::move(where.owner));
    }
};

} // namespace detail

/// Plain data as JSON, tensors included.
struct json : detail::built_in_codec<detail::json_outline> {};

/// As the base of `sb::codec<T>`, it has `T` go through its own `to_json` and `from_json`.
struct nlohmann_json : json, detail::own_json_choice {};

/// A list as JSON Lines.
struct jsonl : detail::built_in_codec<detail::json_lines_outline> {};

/// A struct or a map of tensors as one archive, which `np.load` opens.
struct npz : detail::built_in_codec<detail::npz_outline> {};

/// What `kale.marshal.load` opens: arrays stay `.npy`, and other plain data becomes a pickle.
struct kale : detail::built_in_codec<detail::pickle_outline> {
    template <class T>
        requires(detail::is_plain(detail::schema_of<T>) && !detail::is_array(detail::schema_of<T>))
    void save(const T& value, sink& out) const {
        built_in_codec::save(value, out);
    }
};

/// A vector of flat structs as delimited text. Use it as `sb::csv` or `sb::tsv`.
template <char Separator>
struct basic_csv {
    static constexpr std::string_view format = Separator == '\t' ? "tsv" : "csv";
    static constexpr std::array also_loads{"csv", "tsv", "txt"};

    char separator = 0; ///< If 0, it is found from the file, and written as `Separator`.
    bool header = true; ///< Without one, the columns are the fields in order.
    char decimal = 0;   ///< '.' or ','; found from the file if 0.
    date_order dates = date_order::unknown;
    bool raw = false; ///< Leaves text that resembles a formula unguarded, both ways.

    template <detail::flat_table Table>
    void save(const Table& rows, sink& out) const {
        host_of(out).write(detail::ref_to(rows), format,
                           {separator != 0 ? separator : Separator, header, decimal, dates, raw});
    }
    template <detail::flat_table Table>
    Table load(source& in) const {
        return detail::unbox<Table>(host_of(in).read(detail::schema_of<Table>, format,
                                                     {separator, header, decimal, dates, raw}));
    }
};

/// CSV, with options such as `sb::csv{.separator = ';'}`.
using csv = basic_csv<','>;

/// The same, written with tabs.
using tsv = basic_csv<'\t'>;

namespace detail {

template <class Codec>
    requires std::same_as<Codec, json> || std::same_as<Codec, jsonl>
struct row_format_traits<Codec> {
    static row_format of(const Codec&) { return {}; }
};

template <char Separator>
struct row_format_traits<basic_csv<Separator>> {
    static row_format of(const basic_csv<Separator>& given) {
        return {{given.separator, given.header, given.decimal, given.dates, given.raw}};
    }
};

} // namespace detail

template <>
struct codec<file> : detail::passed_path_codec<file, false> {};

template <>
struct codec<directory> : detail::passed_path_codec<directory, true> {};

} // namespace stepbind
