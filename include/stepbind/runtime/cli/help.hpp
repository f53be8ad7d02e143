// `--help` and `describe`, both made from the declaration.
#pragma once

#include <stepbind/runtime/cli/program.hpp>

namespace stepbind::detail {

/// What a port's rule, its type's rule or its enum allows; empty if anything goes.
inline std::string allowed_values(const port_description& port) {
    const schema& type = without_optional(*port.type);
    std::string allowed = port.allowed;
    if (type.describe_rule != nullptr) append_item(allowed, {type.describe_rule()});
    if (type.kind == kind::enumeration) append_item(allowed, {expected_form(type)});
    return allowed;
}

/// What an output is saved as, or the first thing that an input's own codec loads.
inline std::string_view usual_format(const port_description& port) {
    if (is_output(port.role)) return saved_format(*port.type, port.entries);
    for (const codec_entry& entry : port.entries)
        if (serves(entry, *port.type, direction::load) ||
            serves(entry, without_optional(*port.type), direction::load))
            return entry.format;
    return {};
}

inline std::string program_help(const program& self) {
    std::string text = "Usage:\n";
    for (const std::string_view usage :
         {"run [OPTIONS] NAME [--PORT VALUE]...", "run NAME --help", "describe [NAME]",
          "export dot|mermaid NAME",
          "export kfp|kfp-v1 NAME --image IMAGE [--command PATH] [--label KEY=VALUE]...",
          "show [--store DIR] [VALUE]", "--help | --version"})
        append(text, {"  ", self.name(), " ", usage, "\n"});
    for (const bool pipelines : {false, true}) {
        std::string rows;
        for (const entry_point& one : self.entries)
            if ((one.pipeline != nullptr) == pipelines) append_row(rows, one.name, one.doc);
        if (!rows.empty()) append(text, {pipelines ? "\nPipelines:\n" : "\nSteps:\n", rows});
    }
    return printable(text +
                     "\nExit codes: 0 done, 1 the function failed, 2 bad usage or parameter,\n3 "
                     "missing or unreadable input, 4 outputs could not be stored.\n");
}

/// `types` has the spelling of each port's type.
inline std::string run_help(const program& self, const interface& owner,
                            const std::vector<std::string>& types, bool is_pipeline) {
    std::string text =
        concat({"Usage: ", self.name(), " run [OPTIONS] ", owner.name, " [--PORT VALUE]...\n",
                owner.doc.empty() ? "" : concat({"\n", owner.doc, "\n"})});
    for (const port_role section : {port_role::input, port_role::parameter, port_role::output}) {
        std::string rows;
        for (std::size_t i = 0; i < owner.ports.size(); ++i) {
            const port_description& port = owner.ports[i];
            if ((is_output(port.role) ? port_role::output : port.role) != section) continue;
            std::string notes = section == port_role::parameter ? "" : types[i];
            const std::string_view format =
                section == port_role::parameter ? "" : usual_format(port);
            if (!format.empty() && format != "json") append(notes, {" as .", format});
            if (const std::string allowed = allowed_values(port); !allowed.empty())
                append_item(notes, {allowed});
            if (port.has_default)
                append_item(notes, {"default ", to_json(*port.fallback)});
            else if (section == port_role::parameter && port.is_required())
                append_item(notes, {"required"});
            append_row(rows,
                       section == port_role::output
                           ? std::string(port.name)
                           : concat({"--", port.name, " ",
                                     section == port_role::input ? "PATH" : types[i]}),
                       port.options.doc.empty() ? notes
                       : notes.empty()          ? std::string(port.options.doc)
                                                : concat({port.options.doc, " (", notes, ")"}));
        }
        if (!rows.empty())
            append(text, {section == port_role::input
                              ? "\nInputs, found in the store by name if no path is given:\n"
                          : section == port_role::parameter ? "\nParameters:\n"
                                                            : "\nOutputs:\n",
                          rows});
    }
    text += "\nOptions:\n";
    append_row(text, "--store DIR",
               concat({"where values are kept (default ", default_store, ")"}));
    append_row(text, "--out PORT=PATH", "write an output to this path instead");
    append_row(text, "--params FILE", "read parameters from a JSON object");
    append_row(text, "--no-sync", "do not wait for the disk");
    append_row(text, "--quiet", "show no progress");
    append_row(text, "--overwrite", "let --out replace a folder that has other files");
    if (is_pipeline) {
        append_row(text, "--force", "run every task");
        append_row(text, "--jobs N", "run N tasks at a time (default: one per core)");
        append_row(text, "--dry-run", "say what would run, and why");
        append_row(text, "--label KEY=VALUE", "add a label to the run's record");
    }
    return printable(text);
}

inline std::vector<std::string> port_types(const step_description& step) {
    std::vector<std::string> types;
    for (const port_description& port : step.ports) types.push_back(name_of(*port.type));
    return types;
}

inline document describe_interface(const interface& owner, const std::vector<std::string>& types) {
    document whole = document::object({{"name", owner.name},
                                       {"doc", owner.doc},
                                       {"inputs", document::form::list},
                                       {"parameters", document::form::list},
                                       {"outputs", document::form::list}});
    for (std::size_t i = 0; i < owner.ports.size(); ++i) {
        const port_description& port = owner.ports[i];
        document& entry =
            whole.at(concat({noun(port.role), "s"}))
                .push(document::object(
                    {{"name", port.name}, {"type", types[i]}, {"doc", port.options.doc}}));
        if (!is_output(port.role)) entry.add("required", port.is_required());
        if (port.has_default) entry.add("default", *port.fallback);
        if (const std::string allowed = allowed_values(port); !allowed.empty())
            entry.add("allowed", allowed);
    }
    return whole;
}

inline document describe_step(const step_description& step) {
    document whole = describe_interface(step, port_types(step));
    whole.add("version",
              step.options.version.empty() ? document() : document(step.options.version));
    whole.add("cached", step.options.cached);
    return whole;
}

} // namespace stepbind::detail
