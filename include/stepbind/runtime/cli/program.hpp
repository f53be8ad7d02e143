// What a program offers on its command line, as plain data.
#pragma once

#include <stepbind/runtime/cli/arguments.hpp>

namespace stepbind::detail {

inline constexpr std::string_view default_store = "stepbind-store";

struct pipeline_description;
struct program;
struct entry_point;
struct export_options;

/// The commands of a pipeline. Reaching them through pointers keeps the runner out of a program
/// that has only steps.
struct pipeline_commands {
    void (*run)(const program&, const entry_point&, arguments&);
    void (*serve_task)(const program&, const entry_point&, std::string_view command, arguments&,
                       const document& input);
    document (*describe)(const entry_point&);
    std::string (*export_as)(const entry_point&, std::string_view format, const export_options&);
};

/// A step or a pipeline that was passed to `run_cli`.
struct entry_point {
    std::string_view name;
    std::string_view doc;
    const void* object = nullptr;
    step_description (*describe_step)(const void*) = nullptr;
    pipeline_description (*describe_pipeline)(const void*, std::size_t only_task) = nullptr;
    const pipeline_commands* pipeline = nullptr;
};

/// A kind of store that `--store SCHEME://...` reaches.
struct store_scheme {
    std::string_view prefix;
    std::unique_ptr<store> (*open)(const std::string& rest) = nullptr;
};

struct program {
    std::string called_as;
    std::span<const entry_point> entries;
    std::span<const store_scheme> schemes;

    std::string name() const { return printable(file_name_of(called_as)); }

    const entry_point& find(std::string_view wanted) const {
        name_list names;
        for (const entry_point& one : entries) {
            if (one.name == wanted) return one;
            names.push_back(one.name);
        }
        if (wanted.empty()) bad_usage({"name a step or a pipeline", suggest("", names)});
        bad_usage({"no step or pipeline is called ", cite(wanted), suggest(wanted, names)});
    }

    std::unique_ptr<store> open_store(const arguments& given) const {
        const std::string address = given.value("store", default_store);
        for (const store_scheme& scheme : schemes)
            if (address.starts_with(scheme.prefix))
                return scheme.open(address.substr(scheme.prefix.size()));
        if (address.empty() || address.find("://") != address.npos)
            bad_usage({"this program cannot use the store ", cite(address),
                       address.starts_with("vineyard:") ? "; pass sb::vineyard_store{} to run_cli"
                                                        : "; give a folder"});
        return std::make_unique<directory_store>(address);
    }
};

/// Writes to standard output, after whatever the step's own code left in its buffer.
inline void print(std::string_view text) {
    std::fflush(stdout);
    try {
        write_all(STDOUT_FILENO, text, "standard output");
    } catch (const error& cause) {
        fail(exit_code::not_stored, {cause.what()});
    }
}

/// One line for each output: its value if that is brief, else where it went.
inline void print_results(const interface& owner, const std::vector<saved_output>& saved) {
    std::string text;
    for (std::size_t i = 0; i < saved.size(); ++i) {
        const port_description& port = owner.ports[i];
        const document& value = saved[i].value;
        if (saved[i].where == "/dev/stdout") return;
        if (!is_output(port.role)) continue;
        if (value.is(document::form::object))
            for (const document& figure : value.items())
                append(text, {figure.key(), ": ", figure.text(), "\n"});
        else if (!value || value.text().size() > 4096)
            append(text, {port.name, ": ", saved[i].where, "\n"});
        else
            append(text, {port.name, contains(value.text(), '\n') ? ":\n" : ": ", value.text(),
                          value.text().ends_with('\n') ? "" : "\n"});
    }
    print(printable(text));
}

} // namespace stepbind::detail
