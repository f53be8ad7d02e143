// How values pass to and from a program in another language: in the built-in formats wherever those
// can hold them, and with their types as JSON. docs/engines.md lists the keys.
#pragma once

#include <stepbind/runtime/run/request.hpp>
#include <stepbind/runtime/text/suggest.hpp>

namespace stepbind::detail {

/// A port without those of its codecs that merely choose a format, such as `sb::csv`.
class exchange_port {
public:
    explicit exchange_port(const port_description& declared) : port_(declared) {
        for (const codec_entry& entry : declared.entries)
            if (!entry.general && !(is_table(*entry.type) && is_plain(*entry.type) &&
                                    is_saveable(*entry.type) && entry.type->element->creatable))
                entries_[count_++] = entry;
        port_.entries = port_.codecs.entries = {entries_.get(), count_};
    }

    const port_description& operator*() const { return port_; }
    const port_description* operator->() const { return &port_; }

private:
    port_description port_;
    std::unique_ptr<codec_entry[]> entries_ = std::make_unique<codec_entry[]>(port_.entries.size());
    std::size_t count_ = 0;
};

inline std::string_view name_of_kind(const schema& type) {
    constexpr std::string_view names[] = {
        "codec",    "nothing",    "boolean",  "number",   "text",        "enum",  "date",
        "utc_time", "local_time", "duration", "optional", "list",        "tuple", "map",
        "struct",   "variant",    "json",     "tensor",   "partitioned", "rows"};
    static_assert(std::size(names) == static_cast<std::size_t>(kind::rows) + 1);
    if (type.kind == kind::tuple && type.number.size > 0) return "complex";
    if (type.is_secret) return "secret";
    if (type.kind == kind::text && type.name.ends_with("::path")) return "path";
    return type.is_month ? "month" : names[static_cast<std::size_t>(type.kind)];
}

/// Whether a codec is one of the library's, whose files hold just what the type's schema says.
inline bool follows_schema(const codec_entry& entry) {
    return entry.general || entry.by_rows != nullptr;
}

inline document describe_csv(const format_options& options, std::string_view format) {
    const char separator = options.separator != 0 ? options.separator
                           : format == "tsv"      ? '\t'
                                                  : ',';
    return document::object({{"separator", std::string(1, separator)},
                             {"header", options.header},
                             {"decimal", options.decimal == ',' ? "," : "."},
                             {"raw", options.raw}});
}

/// `way` is what this program does with the value.
inline document describe_type(const schema& type, const codec_set& codecs, direction way,
                              const ancestry& above = {}) {
    std::size_t up = 1;
    for (const ancestry* outer = &above; outer->depth > 0; outer = outer->parent, ++up)
        if (same_type(*outer->innermost, type))
            return document::object({{"kind", "enclosing"}, {"up", up}});
    document whole = document::object({{"kind", name_of_kind(type)}, {"name", name_of(type)}});
    const auto codec = std::ranges::find_if(
        codecs.entries, [&](const codec_entry& entry) { return serves(entry, type, way); });
    const bool has_one = codec != codecs.entries.end();
    if (has_one && !codec->general) whole.add("format", codec->format);
    if (has_one && codec->by_rows != nullptr && csv_outline.has(codec->format))
        whole.add("csv",
                  describe_csv(codec->by_rows(codecs.object_of(*codec)).options, codec->format));
    if ((has_one && !follows_schema(*codec)) || type.kind == kind::opaque) {
        whole.at("kind").assign(same_type(type, schema_of<file>)        ? "file"
                                : same_type(type, schema_of<directory>) ? "directory"
                                                                        : "codec");
        return whole;
    }
    const auto nested = [&](const schema& inner) {
        return describe_type(inner, codecs, way, above.child(type));
    };
    if (is_time(type))
        whole.add("ticks", type.ticks);
    else if (const dtype number = is_array(type) ? array_dtype(type) : type.number;
             number.size > 0 && type.kind != kind::enumeration)
        whole.add("dtype", names_of(number).numpy);
    if (type.is_fixed) whole.add("length", type.length);
    if (is_flat_table(type)) whole.add("table", true);
    if (type.kind == kind::map) whole.add("key", nested(*type.key));
    if (has_element(type)) whole.add("element", nested(*type.element));
    if (type.kind == kind::enumeration)
        for (const std::string& name : enumerator_names(type)) whole.at("names").push(name);
    if (type.kind == kind::variant) whole.add("tagged", needs_tag(type));
    const name_list tags = type.kind == kind::variant ? tags_of(type) : name_list();
    for (std::size_t i = 0; i < type.members.size(); ++i)
        whole.at("members").push(document::object(
            {{"name", tags.empty() ? type.members[i].name : std::string_view(tags[i])},
             {"type", nested(*type.members[i].type)}}));
    return whole;
}

/// The port's type as it passes to and from another program.
inline document describe_type(const port_description& port, direction way) {
    return describe_type(*port.type, exchange_port(port)->codecs, way);
}

} // namespace stepbind::detail
