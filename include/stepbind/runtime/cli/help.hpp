// `--help`, made from the declarations.
#pragma once

#include <stepbind/runtime/cli/program.hpp>
#include <stepbind/runtime/run/declared_secrets.hpp>
#include <stepbind/runtime/run/file_lists.hpp>
#include <stepbind/runtime/run/parameter_fields.hpp>

namespace stepbind::detail {

/// What a port's rule, its type's rule or its enum allows; empty if anything goes.
inline std::string allowed_values(const port_description& port) {
    const schema& type = without_optional(*port.type);
    std::string allowed = port.allowed;
    if (port.is_secret) append_item(allowed, {"given as env:NAME or file:PATH"});
    if (type.describe_rule != nullptr) append_item(allowed, {type.describe_rule()});
    if (type.kind == kind::enumeration) append_item(allowed, {expected_form(type)});
    return allowed;
}

/// What an output is saved as, or the first thing that an input's own codec loads.
inline std::string_view usual_format(const port_description& port) {
    if (is_output(port.role)) return saved_format(*port.type, port.entries);
    const schema& type = without_optional(*port.type);
    for (const codec_entry& entry : port.entries)
        if (serves(entry, *port.type, direction::load) ||
            serves(entry, type.kind == kind::rows ? *type.element : type, direction::load))
            return entry.format;
    return {};
}

/// One `--PORT.FIELD` flag.
struct field_flag {
    std::string flag;
    const schema* type; ///< Null inside a type that has its own JSON.
    const document& start;
};

/// Visits those below `whole` that have no fields of their own. False if there are none.
inline bool for_each_field_flag(const field_flag& whole,
                                function_ref<void(const field_flag&)> visit,
                                const ancestry& above = {}) {
    bool has_fields = false;
    const auto take = [&](std::string_view name, const schema* its, const ancestry& here) {
        const field_flag field{concat({whole.flag, ".", name}), its, whole.start[name]};
        if (!for_each_field_flag(field, visit, here)) visit(field);
        has_fields = true;
    };
    const schema* const type = whole.type != nullptr ? &without_optional(*whole.type) : nullptr;
    if (type != nullptr && type->kind == kind::record && !above.includes(*type))
        for (const member& field : type->members) take(field.name, field.type, above.child(*type));
    else if ((type == nullptr || type->has_own_json) && whole.start.is(document::form::object))
        for (const document& item : whole.start.items()) take(item.key(), nullptr, above);
    return has_fields;
}

inline void for_each_field_flag(const port_description& port,
                                function_ref<void(const field_flag&)> visit) {
    if (port.role == port_role::parameter)
        for_each_field_flag({concat({"--", port.name}), port.type, starting_json(port)}, visit);
}

inline void append_field_row(std::string& rows, const field_flag& field) {
    std::string notes;
    if (field.type != nullptr && without_optional(*field.type).kind == kind::enumeration)
        notes = expected_form(without_optional(*field.type));
    if (field.start) append_item(notes, {"default ", to_json(field.start)});
    const std::string type = field.type != nullptr ? name_of(*field.type) : "VALUE";
    append_row(rows, concat({"  ", field.flag, " ", type}), notes);
}

inline std::string program_help(const program& self) {
    std::string text = "Usage:\n";
    std::string usages;
    for (const command& one : self.commands)
        if (one.usage != nullptr) append(usages, {one.usage(), "\n"});
    usages += "--help | --version";
    for (std::string_view rest = usages; !rest.empty();)
        append(text, {"  ", self.name(), " ", take_until(rest, '\n'), "\n"});
    for (const bool pipelines : {false, true}) {
        std::string rows;
        for (const entry_point& one : self.entries)
            if (one.is_step != pipelines) append_row(rows, one.name, one.doc);
        if (!rows.empty()) append(text, {pipelines ? "\nPipelines:\n" : "\nSteps:\n", rows});
    }
    return printable(text +
                     "\nExit codes: 0 done, 1 the function failed, 2 bad usage or parameter,\n3 "
                     "missing or unreadable input, 4 outputs could not be stored,\n5 --check found "
                     "the pipeline out of date.\n");
}

inline std::string run_help(const program& self, const pipeline_description& owner,
                            std::span<const option> options) {
    check_declared_secrets(owner);
    std::string text =
        concat({"Usage: ", self.name(), " run [OPTIONS] ", owner.name, " [--PORT VALUE]...\n",
                owner.doc.empty() ? "" : concat({"\n", owner.doc, "\n"})});
    for (const port_role section : {port_role::input, port_role::parameter, port_role::output}) {
        std::string rows;
        for (std::size_t i = 0; i < owner.ports.size(); ++i) {
            const port_description& port = owner.ports[i];
            if ((is_output(port.role) ? port_role::output : port.role) != section) continue;
            const std::string type = type_of_port(owner, i);
            std::string notes = section == port_role::parameter ? "" : type;
            const std::string_view format =
                section == port_role::parameter ? "" : usual_format(port);
            if (!format.empty() && format != "json") append(notes, {" as .", format});
            if (reader_of_files(owner, i) != nullptr)
                append_item(notes, {"a folder, a quoted pattern or several of this flag"});
            if (const std::string allowed = allowed_values(port); !allowed.empty())
                append_item(notes, {allowed});
            if (port.has_default)
                append_item(notes, {"default ", to_json(*port.fallback)});
            else if (section == port_role::parameter && port.is_required())
                append_item(notes, {"required"});
            append_row(
                rows,
                section == port_role::output
                    ? std::string(port.name)
                    : concat({"--", port.name, " ", section == port_role::input ? "PATH" : type}),
                port.options.doc.empty() ? notes
                : notes.empty()          ? std::string(port.options.doc)
                                         : concat({port.options.doc, " (", notes, ")"}));
            for_each_field_flag(port, [&](const field_flag& one) { append_field_row(rows, one); });
        }
        if (!rows.empty())
            append(text, {section == port_role::input
                              ? "\nInputs, found in the store by name if no path is given:\n"
                          : section == port_role::parameter ? "\nParameters:\n"
                                                            : "\nOutputs:\n",
                          rows});
    }
    text += "\nOptions:\n";
    for (const option& one : options)
        if (one.is_listed)
            append_row(text, concat({"--", one.name, one.value.empty() ? "" : " ", one.value}),
                       one.meaning);
    return printable(text);
}

} // namespace stepbind::detail
