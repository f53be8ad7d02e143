// How each port appears in CWL. The exporter and the executor share this.
#pragma once

#include <stepbind/runtime/export/common/identifiers.hpp>
#include <stepbind/runtime/formats/member_names.hpp>
#include <stepbind/runtime/run/file_lists.hpp>
#include <stepbind/runtime/run/outputs.hpp>

namespace stepbind::detail {

/// A runner takes an object that has one of these keys for a file, or its value for a link.
inline constexpr std::string_view cwl_reserved_keys = "path location class id";

/// CWL makes a URI of each symbol and each field's name.
inline bool survives_as_uri(std::string_view name) {
    return !name.empty() && std::all_of(name.begin(), name.end(), [](char c) {
        return is_alphanumeric(c) || contains("_-", c);
    });
}

/// The types in a union, without the short form `T?`, which does not nest.
inline document cwl_members(const document& type) {
    if (type.text().ends_with('?'))
        return document::list({"null", type.text().substr(0, type.text().size() - 1)});
    return type.is(document::form::list) ? type : document::list({type});
}

inline document cwl_union(const document& first, const document& second) {
    document all = cwl_members(first);
    for (const document more = cwl_members(second); const document& item : more.items())
        if (std::ranges::count(all.items(), to_json(item),
                               [](const document& one) { return to_json(one); }) == 0)
            all.push(item);
    return all;
}

inline document cwl_optional(const document& type) {
    if (type.is(document::form::text))
        return type.text().ends_with('?') ? type : document(type.text() + "?");
    return type.is(document::form::list) && type.items()[0].text() == "null"
               ? type
               : cwl_union("null", type);
}

inline document cwl_array(const document& items) {
    return document::object(
        {{"type", "array"}, {"items", items.text().ends_with('?') ? cwl_members(items) : items}});
}

inline document cwl_enum(const schema& type) {
    document symbols;
    for (const std::string& name : enumerator_names(type)) {
        if (!survives_as_uri(name)) return "string";
        symbols.push(name);
    }
    return symbols ? document::object({{"type", "enum"}, {"symbols", symbols}}) : "string";
}

/// Null if CWL has no such type, as for a map or a variant. `around` are the records that it is in.
inline document cwl_type_of(const schema& type, std::vector<const schema*> around = {}) {
    if (type.kind == kind::optional || type.kind == kind::list) {
        const document inner = cwl_type_of(*type.element, around);
        return !inner ? inner : type.kind == kind::list ? cwl_array(inner) : cwl_optional(inner);
    }
    if (type.kind == kind::enumeration) return cwl_enum(type);
    if (type.kind == kind::record) {
        if (std::find(around.begin(), around.end(), &type) != around.end()) return {};
        around.push_back(&type);
        document fields;
        for (const member& field : type.members) {
            const document inner = cwl_type_of(*field.type, around);
            if (!inner || !survives_as_uri(field.name) || is_word_in(field.name, cwl_reserved_keys))
                return {};
            fields.push(document::object({{"name", field.name}, {"type", cwl_optional(inner)}}));
        }
        return fields ? document::object({{"type", "record"}, {"fields", fields}}) : fields;
    }
    switch (look_of(type)) {
    case look::boolean: return "boolean";
    case look::integer: return type.number.largest(false) <= INT32_MAX ? "int" : "long";
    case look::real: return "double";
    case look::text: return "string";
    default: return {};
    }
}

/// Whether what a port takes or gives is a CWL value, rather than a file or a folder.
inline bool is_cwl_value(const port_description& port) {
    return port.role == port_role::parameter ||
           (is_brief(*port.type) && is_plain(*port.type) &&
            !has_codec(without_optional(*port.type), port.entries,
                       is_output(port.role) ? direction::save : direction::load));
}

/// Whether a parameter is passed as JSON in a string, because CWL has no type for it.
inline bool is_json_in_text(const port_description& port) {
    return port.role == port_role::parameter && !cwl_type_of(*port.type);
}

inline bool has_optional_field(const schema& type) {
    return std::any_of(type.members.begin(), type.members.end(), [](const member& field) {
        return field.type->kind == kind::optional || has_optional_field(*field.type);
    });
}

/// What a run gives a parameter to make it empty, where null would not say so.
inline constexpr std::string_view cwl_empty_word = "stepbind:null";

/// A runner passes null both for a parameter that is null and for one that is left out. This says
/// whether those two would give different values.
inline bool is_null_ambiguous(const pipeline_description& graph, std::size_t input) {
    const port_description& port = graph.ports[input];
    if (port.role != port_role::parameter || port.type->kind != kind::optional || port.is_secret)
        return false;
    if (port.has_default) return defaults_to_value(port);
    bool feeds_default = false;
    for_each_reader(graph, input, [&](const port_description& reader, const link&) {
        feeds_default = feeds_default || defaults_to_value(reader);
    });
    return feeds_default;
}

inline document cwl_file_type(std::string_view format) {
    if (is_folder_format(format)) return "Directory";
    return is_one_of(format, {"json", "npy"}) ? "File" : document::list({"File", "Directory"});
}

inline document cwl_type_of(const port_description& port) {
    const schema& inner = without_optional(*port.type);
    document type;
    if (port.is_secret) // A runner copies a string into its logs and its files, but not a file's
                        // text.
        type = "File";
    else if (is_cwl_value(port) && !is_json_in_text(port) && has_optional_field(inner))
        type = cwl_union(cwl_type_of(inner), "string"); // Only JSON can say that one is empty.
    else if (is_cwl_value(port))
        type = is_json_in_text(port) ? "string" : is_metrics(inner) ? "Any" : cwl_type_of(inner);
    else if (is_passed_path(inner))
        type = same_type(inner, schema_of<file>) ? "File" : "Directory";
    else // What is one file when we save it may be a folder of parts when another does.
        type = cwl_file_type(is_output(port.role) ? saved_format(inner, port.entries) : "");
    return port.type->kind == kind::optional || port.may_be_absent ? cwl_optional(type) : type;
}

inline document cwl_type_of_input(const pipeline_description& graph, std::size_t input) {
    document type = cwl_type_of(graph.ports[input]);
    if (is_null_ambiguous(graph, input)) return cwl_union(type, "string");
    if (reader_of_files(graph, input) == nullptr) return type;
    return cwl_union(type, cwl_array(document::list({"File", "Directory"})));
}

/// Whether a runner reads `value` back as it is from a document, where it takes some keys for its
/// own.
inline bool survives_as_default(const document& value) {
    constexpr std::string_view interpreted =
        "name items type format source run in out doc label symbols fields default inputs outputs "
        "steps hints requirements scatter secondaryFiles listing outputSource linkMerge pickValue "
        "scatterMethod loadListing cwlVersion intent packages specs envDef";
    if (value.is(document::form::number)) {
        const number parsed = parse_number(value.text()).value_or(number());
        std::int64_t as_long = 0;
        return parsed.is_finite() &&
               (!parsed.is_whole_in_form() || parse_all(value.text(), as_long));
    }
    return std::all_of(value.items().begin(), value.items().end(), [&](const document& item) {
        return survives_as_default(item) &&
               !(value.is(document::form::object) && is_word_in(item.key(), interpreted));
    });
}

/// An input as a user of the export sees it. One whose default cannot be written is optional, and
/// the program supplies the default.
inline document cwl_input(const pipeline_description& graph, std::size_t input) {
    const port_description& port = graph.ports[input];
    document fallback =
        port.has_default && is_cwl_value(port) && !port.is_secret ? *port.fallback : document();
    if (fallback && is_json_in_text(port) &&
        !(fallback.is(document::form::text) && without_optional(*port.type).has_own_json))
        fallback = to_json(fallback);
    if (!survives_as_default(fallback) || is_null_ambiguous(graph, input)) fallback = {};
    const document type = cwl_type_of_input(graph, input);
    document entry =
        document::object({{"type", port.has_default && !fallback ? cwl_optional(type) : type}});
    std::string doc(port.options.doc);
    if (is_json_in_text(port))
        append(doc, {doc.empty() ? "" : " ", "(", name_of(*port.type), ", as JSON)"});
    if (is_null_ambiguous(graph, input))
        append(doc, {doc.empty() ? "" : " ", "(give a value, or ", cwl_empty_word, " for none)"});
    if (!doc.empty()) entry.add("doc", doc);
    if (fallback) entry.add("default", fallback);
    return entry;
}

} // namespace stepbind::detail
