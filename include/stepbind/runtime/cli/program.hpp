// A running program, as its commands see it.
#pragma once

#include <stepbind/program/entry_point.hpp>
#include <stepbind/runtime/cli/choices.hpp>
#include <stepbind/runtime/cli/options.hpp>
#include <stepbind/runtime/export/exporter.hpp>
#include <stepbind/runtime/os/streams.hpp>
#include <stepbind/runtime/run/graph_queries.hpp>

namespace stepbind::detail {

struct program;

/// One entry in the table of commands.
struct command {
    std::string_view name;
    std::string_view verb; ///< Its second word, as in `task plan`; empty if it has none.
    void (*execute)(const program&, word_list rest);
    /// Its lines in `--help`; null for a command that only engines use.
    std::string (*usage)() = nullptr;
    /// What may follow it and these plain words; null if the shell is to offer nothing.
    choices (*choices_after)(const program&, word_list operands) = nullptr;
    /// Whether it may run a step. Such a command handles signals, and reads `--help` itself.
    bool runs_steps = false;
};

/// What a pipeline brings to a program. Each entry takes the place of the one of its name.
struct engine_tables {
    std::span<const command> commands;
    std::span<const exporter> exporters; ///< These are asked only about pipelines.
};

struct program : program_items {
    std::span<const command> commands;
    std::string called_as;

    std::string name() const { return printable(file_name_of(called_as)); }

    const entry_point& find(std::string_view wanted) const {
        name_list names;
        for (const entry_point& one : entries) {
            if (one.name == wanted) return one;
            names.emplace_back(one.name);
        }
        if (wanted.empty()) bad_usage({"name a step or a pipeline", suggest("", names)});
        bad_usage({"no step or pipeline is called ", cite(wanted), suggest(wanted, names)});
    }

    std::shared_ptr<const store_backend>
    open_store(const arguments& given, std::string_view otherwise = default_store) const {
        const std::string address = given.value("store", otherwise);
        for (const store_scheme& scheme : schemes)
            if (address.starts_with(scheme.prefix))
                return scheme.open(address.substr(scheme.prefix.size()));
        if (address.empty() || address.find("://") != address.npos)
            bad_usage({"this program cannot use the store ", cite(address),
                       address.starts_with("vineyard:") ? "; pass sb::vineyard_store{} to run_cli"
                                                        : "; give a folder"});
        return std::make_shared<directory_backend>(address);
    }
};

/// Adds the names of the program's pipelines, and with `steps_too` those of its steps.
inline choices with_names(choices all, const program& self, bool steps_too = true) {
    for (const entry_point& one : self.entries)
        if (steps_too || !one.is_step) all.push_back({std::string(one.name), one.doc});
    return all;
}

/// Writes to standard output, after whatever the step's own code left in its buffer.
/// With `is_stored`, a closed output is not an error, since the results are in the store anyway.
inline void print(std::string_view text, bool is_stored = false) {
    std::fflush(stdout);
    try {
        write_all(STDOUT_FILENO, text, "standard output");
    } catch (const error& cause) {
        if (is_stored && is_unheard(errno)) return;
        fail(exit_code::not_stored, {cause.what()});
    }
}

} // namespace stepbind::detail
