// The commands of every stepbind program.
#pragma once

#include <stepbind/runtime/cli/show.hpp>
#include <stepbind/runtime/export/drawing/drawing.hpp>
#include <stepbind/runtime/export/kubeflow/v1.hpp>

namespace stepbind::detail {

using word_list = std::span<const std::string>;

inline constexpr std::string_view run_options[] = {"store", "out",       "params", "no-sync",
                                                   "quiet", "overwrite", "force",  "help",
                                                   "jobs",  "dry-run",   "label"};
inline constexpr unsigned description_version = 1;

inline void run_command(const program& self, word_list rest) {
    arguments given(rest, {std::begin(run_options), std::end(run_options)});
    const std::string name = given.next_word();
    if (name.empty() && given.has("help")) return print(program_help(self));
    const entry_point& entry = self.find(name);
    if (entry.pipeline != nullptr) return entry.pipeline->run(self, entry, given);

    const step_description step = entry.describe_step(entry.object);
    const request asked = given.read_ports(step);
    if (given.has("help")) return print(run_help(self, step, port_types(step), false));
    for (const std::string_view option : {"jobs", "force", "dry-run", "label"})
        if (given.has(option))
            bad_usage({step.name, ": --", option, " is for pipelines, and this is a step"});
    print_results(step, serve(step, asked, *self.open_store(given)));
}

inline void describe_command(const program& self, word_list rest) {
    arguments given(rest, {});
    const std::string name = given.next_word();
    given.expect_end();
    document whole = document::object({{"version", description_version},
                                       {"stepbind", version},
                                       {"steps", document::form::list},
                                       {"pipelines", document::form::list}});
    for (const entry_point& one : name.empty() ? self.entries : std::span(&self.find(name), 1)) {
        if (one.pipeline != nullptr)
            whole.at("pipelines").push(one.pipeline->describe(one));
        else
            whole.at("steps").push(describe_step(one.describe_step(one.object)));
    }
    print(to_json(whole, 2) + '\n');
}

inline void export_command(const program& self, word_list rest) {
    constexpr std::string_view formats[] = {"kfp", "kfp-v1", "dot", "mermaid"};
    arguments given(rest, {"image", "command", "label"});
    const std::string format = given.next_word();
    if (!is_one_of(format, formats))
        bad_usage({"export: unknown format ", cite(format), suggest(format, formats)});
    const entry_point& entry = self.find(given.next_word());
    given.expect_end();
    const export_options options{given.value("image"),
                                 given.value("command", file_name_of(self.called_as)),
                                 given.pairs("label")};
    if (format.starts_with("kfp") && options.image.empty())
        bad_usage({"export ", format, " needs --image, the container image that has this program"});
    if (entry.pipeline != nullptr) return print(entry.pipeline->export_as(entry, format, options));
    const step_description step = entry.describe_step(entry.object);
    print(format == "kfp"      ? export_component(step, options)
          : format == "kfp-v1" ? export_v1_component(step, options)
                               : drawing(format, step).text());
}

inline void show_command(const program& self, word_list rest) {
    arguments given(rest, {"store"});
    const std::string key = given.next_word();
    given.expect_end();
    show(*self.open_store(given), key);
}

/// `task kfp NAME [TASK] EXECUTOR_INPUT` and `task kfp-v1 NAME FLAGS...`, as exported specs have
/// them.
inline void kubeflow_command(const program& self, std::string_view command, word_list rest) {
    const entry_point& entry = self.find(rest.empty() ? "" : rest[0]);
    arguments none({}, {});
    if (command == "kfp" && rest.size() == 3 && entry.pipeline != nullptr)
        return entry.pipeline->serve_task(
            self, entry, command, none,
            document::object({{"task", rest[1]}, {"executor", rest[2]}}));
    if (entry.pipeline != nullptr || (command == "kfp" && rest.size() != 2))
        bad_usage({"these arguments are not from an exported spec; export it again"});
    const step_description step = entry.describe_step(entry.object);
    if (command == "kfp")
        execute_component(step, rest[1], *self.open_store(none));
    else
        execute_v1_component(step, rest.subspan(1), *self.open_store(none));
}

/// `task put NAME PATH`, `task locate NAME` and `task location`.
inline void value_command(const program& self, std::string_view command, arguments& given) {
    const std::string name = given.next_word();
    const std::string path = command == "put" ? given.next_word() : "";
    given.expect_end();
    if (command != "location" && !is_valid_name(name))
        bad_usage({"the name ", cite(name), " is invalid; ", name_rule});
    const std::unique_ptr<store> values = self.open_store(given);
    try {
        if (command == "location") return print(to_json(values->location()) + '\n');
        if (command == "locate")
            return print(to_json(open_address({.where = name}, *values)->label) + '\n');
        // A draft in a hidden folder of the store is there only to be committed.
        const bool is_draft = path.starts_with(join(values->address(), "."));
        const std::shared_ptr<stored_value> value = stored_file::open(path, is_draft);
        const std::string where = commit_value(*values->begin(!given.has("no-sync")), name,
                                               [&](value_writer& out) { out.adopt(*value); });
        print(to_json(where) + '\n');
    } catch (...) {
        rethrow_at(command == "put" ? exit_code::not_stored : exit_code::bad_input, {command});
    }
}

/// The commands that engines use. docs/engines.md describes them.
inline void task_command(const program& self, word_list rest) {
    constexpr std::string_view commands[] = {"plan",   "run",      "publish", "put",
                                             "locate", "location", "kfp",     "kfp-v1"};
    const std::string command = rest.empty() ? "" : rest[0];
    if (!is_one_of(command, commands))
        bad_usage({"task: unknown command ", cite(command), suggest(command, commands)});
    if (command.starts_with("kfp")) return kubeflow_command(self, command, rest.subspan(1));
    arguments given(rest.subspan(1),
                    {"store", "out", "params", "no-sync", "overwrite", "force", "task", "parent"});
    if (is_one_of(command, {"put", "locate", "location"}))
        return value_command(self, command, given);
    document planned;
    if (command == "run") {
        given.expect_end();
        // So that a log is in order, and outlasts a crash.
        std::setvbuf(stdout, nullptr, _IOLBF, 0);
        planned = parse_document(read_to_end(STDIN_FILENO, "the job"));
    }
    const entry_point& entry =
        self.find(command == "run" ? planned["pipeline"].text() : given.next_word());
    if (entry.pipeline == nullptr) bad_usage({entry.name, " is a step; start it with `run`"});
    entry.pipeline->serve_task(self, entry, command, given, planned);
}

inline void dispatch(const program& self, word_list all) {
    if (all.empty()) bad_usage({"name a command\n", trim(program_help(self))});
    const std::string& command = all[0];
    const word_list rest = all.subspan(1);
    const bool asks_for_help = !is_one_of(command, {"run", "task"}) && !rest.empty() &&
                               is_one_of(rest.back(), {"--help", "-h"});
    if (asks_for_help || is_one_of(command, {"--help", "-h", "help"}))
        return print(program_help(self));
    if (command == "--version") return print(concat({self.name(), " (stepbind ", version, ")\n"}));
    if (command == "describe") return describe_command(self, rest);
    if (command == "export") return export_command(self, rest);
    if (command == "show") return show_command(self, rest);
    const program_signals handlers;
    if (command == "run") return run_command(self, rest);
    if (command == "task") return task_command(self, rest);
    for (const entry_point& one : self.entries)
        if (one.name == command)
            bad_usage({"unknown command ", cite(command), "; did you mean run ", command, "?"});
    bad_usage({"unknown command ", cite(command),
               suggest(command, name_list{"run", "describe", "export", "show"})});
}

inline int run_program(program self, int count, const char* const* given) {
    try {
        self.called_as = count > 0 ? given[0] : "";
        dispatch(self, std::vector<std::string>(given + std::min(count, 1), given + count));
        return 0;
    } catch (...) {
        const error cause = current_error();
        std::fflush(stdout);
        report({printable(cause.what()), "\n"});
        return static_cast<int>(cause.code());
    }
}

} // namespace stepbind::detail
