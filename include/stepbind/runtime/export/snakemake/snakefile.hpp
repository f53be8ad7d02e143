// A step or a pipeline as a Snakefile, with one rule for each job.
#pragma once

#include <stepbind/runtime/export/common/code_identity.hpp>
#include <stepbind/runtime/export/common/identifiers.hpp>
#include <stepbind/runtime/export/common/jobs.hpp>
#include <stepbind/runtime/export/common/yaml.hpp>
#include <stepbind/runtime/export/snakemake/config_prelude.hpp>
#include <stepbind/runtime/export/snakemake/places.hpp>
#include <stepbind/runtime/export/snakemake/prelude.hpp>
#include <stepbind/runtime/run/file_lists.hpp>
#include <stepbind/runtime/text/shell.hpp>

namespace stepbind::detail {

inline constexpr std::string_view python_keywords =
    "False None True and as assert async await break class continue def del elif else except "
    "finally for from global if import in is lambda nonlocal not or pass raise return try while "
    "with yield";

inline constexpr std::string_view attributes_of_snakemake_lists =
    "append clear copy count extend get index insert items keys pop remove reverse size "
    "size_files size_files_kb size_files_mb size_files_gb size_kb size_mb size_gb size_tempfiles "
    "size_tempfiles_mb sort temp_size_mb update";

/// One of a rule's `input`, `output`, `params` and `resources`.
class rule_section {
public:
    explicit rule_section(std::string_view title) : title_(title) {}

    /// Gives the words with which the rule's command refers to the entry.
    std::string add(std::string_view wanted, pieces expression) {
        const std::string name = names_.claim(wanted);
        append(lines_, {"        ", name, "=", concat(expression), ",\n"});
        return concat({"{", title_, ".", name, ":q}"});
    }

    std::string text() const {
        return lines_.empty() ? "" : concat({"    ", title_, ":\n", lines_});
    }

private:
    std::string_view title_;
    identifiers names_{concat({python_keywords, " ", attributes_of_snakemake_lists})};
    std::string lines_;
};

class snakefile {
public:
    snakefile(const pipeline_description& graph, const export_options& options)
        : graph_(graph), options_(options), export_digest_(export_digest_of(graph)),
          name_(rule_names_.claim(graph.name)), helper_("_stepbind_" + name_),
          splits_(graph.steps.size()) {
        refuse_last_tasks(graph, "Snakemake");
        if (const std::size_t clash = graph.find("store", false); clash < graph.ports.size())
            fail(exit_code::usage,
                 {graph.name, ": ", graph.ports[clash].label(),
                  " has the name of the store's own key in Snakemake's config; rename it"});
    }

    std::string write() && {
        std::string rules;
        // The last job's rule comes first, which makes it the target of a workflow.
        for (const exported_job& job : jobs_of(graph_))
            rules.insert(publishes(job) ? 0 : rules.size(), rule_for(job));
        return concat({heading(), "\n", snakefile_config_prelude, "\n", snakefile_prelude, "\n\n",
                       helper_, " = _StepbindExport(", ascii_quoted(options_.command), ", ",
                       ascii_quoted(graph_.name), ", ", ascii_quoted(export_digest_), ",\n    {",
                       keys(), "},\n    is_whole=workflow.snakefile == workflow.main_snakefile)\n",
                       rules});
    }

private:
    using kind = exported_job::kind;

    struct rule {
        rule_section input{"input"};
        rule_section output{"output"};
        rule_section params{"params"};
        name_list command{}; ///< Each is a line of it.
    };

    bool publishes(const exported_job& job) const {
        return graph_.is_step || job.is == kind::publish;
    }

    std::string heading() const {
        std::string text = concat({"# Exported by stepbind, from ",
                                   graph_.is_step ? "the step " : "the pipeline ", graph_.name,
                                   ".\n#\n# It reads these keys of `config`:\n"
                                   "#   store: where outputs land, by default stepbind-store\n"});
        if (graph_.find("resume", false) == graph_.ports.size())
            text += "#   resume: if true, a step that is not pure is skipped if it is up to date\n";
        for (const port_description& port : std::span(graph_.ports).first(graph_.input_count()))
            append(text,
                   {printable(
                        concat({"#   ", port.name, ": ",
                                port.role == port_role::input ? "the path of " : "",
                                port.is_secret ? "a secret, as env:NAME or file:PATH"
                                               : name_of(*port.type),
                                port.has_default ? ", by default " + to_json(*port.fallback) : "",
                                port.options.doc.empty() ? "" : "; ", port.options.doc}),
                        ""),
                    "\n"});
        return text;
    }

    /// How the Snakefile is to read each port's `--config` flag.
    std::string keys() const {
        const auto needs_exact_json = [](const schema& type) {
            return type.kind == detail::kind::json || type.kind == detail::kind::variant ||
                   (type.kind == detail::kind::optional &&
                    type.element->kind == detail::kind::text);
        };
        std::string entries;
        for (const port_description& port : std::span(graph_.ports).first(graph_.input_count()))
            append_item(entries,
                        {ascii_quoted(port.name), ": ",
                         port.role == port_role::input                             ? R"("paths")"
                         : without_optional(*port.type).kind == detail::kind::text ? R"("text")"
                         : any_nested(*port.type, needs_exact_json)                ? R"("exact")"
                                                                                   : "None"});
        return entries;
    }

    std::string rule_for(const exported_job& job) {
        const std::string name =
            publishes(job)
                ? name_
                : rule_names_.claim(concat({graph_.name, "_", graph_.task_names[job.task],
                                            job.is == kind::split ? "_split" : ""}));
        rule made;
        start_command(made, job);
        add_inputs(made, job);
        add_request(made, job, name);
        add_outputs(made, job);
        if (job.is == kind::split) splits_[job.task] = name;

        const std::string_view doc = publishes(job)     ? graph_.doc
                                     : job.calls_step() ? graph_.steps[job.task].doc
                                                        : "";
        std::string text =
            concat({"\n\n", job.is == kind::split ? "checkpoint " : "rule ", name, ":\n"});
        if (!doc.empty()) append(text, {"    ", ascii_quoted(doc), "\n"});
        append(text, {made.input.text(), made.output.text(), made.params.text(),
                      job.calls_step() ? resources(graph_.graph.tasks[job.task].options) : "",
                      "    shell:\n"});
        for (const std::string& line : made.command)
            append(text, {"        ", ascii_quoted(line), "\n"});
        return text;
    }

    void start_command(rule& made, const exported_job& job) const {
        std::string line;
        // Only a cluster holds a job to its `runtime`.
        if (const std::uint64_t seconds =
                job.calls_step() ? seconds_allowed(graph_.graph.tasks[job.task].options) : 0)
            line = concat({"timeout --foreground --verbose --kill-after 10 ", seconds, " "});
        std::string call = shell_word(options_.command) + " task snakemake";
        for (const std::string& word : options_.read_words) append(call, {" ", shell_word(word)});
        for (const char c : call) line.append(contains("{}", c) ? 2 : 1, c);
        append(line, {" ", graph_.name, " ", export_digest_});
        for (const std::string& word : words_for(graph_, job)) append(line, {" ", word});
        made.command = {line, " --store " + made.params.add("store", {helper_, ".store"})};
        made.params.add("code", {helper_, ".code"});
        if (job.calls_step() && !is_reusable_by_engine(graph_.steps[job.task]))
            made.params.add("run",
                            {helper_, graph_.steps[job.task].options.cached ? ".run" : ".always"});
    }

    static std::string_view reader_of_value(const port_description& port) {
        if (port.is_secret) return ".secret(";
        const bool is_path =
            port.role == port_role::parameter && without_optional(*port.type).is_path;
        return is_path ? ".named_path(" : ".value(";
    }

    void add_inputs(rule& made, const exported_job& job) const {
        std::set<std::size_t> earlier =
            job.starts_task() ? ordered_before(graph_, job.task) : std::set<std::size_t>();
        for (std::size_t task = 0; job.is == kind::publish && task < graph_.steps.size(); ++task)
            earlier.insert(task);
        for (const wire& from : wires_of(graph_, job)) {
            if (from.from == wire::origin::task) {
                earlier.insert(from.node);
                continue;
            }
            const port_description& port = graph_.ports[from.node];
            const std::string key = ascii_quoted(port.name);
            const bool is_input = port.role == port_role::input;
            made.command.push_back(concat(
                {" --value ", port.name, "=",
                 made.params.add(port.name,
                                 {helper_, reader_of_value(port), key,
                                  !is_input && port.is_required() ? ", required=True)" : ")"})}));
            if (!is_input) continue;
            const std::string_view format = saved_format(*port.type, port.entries);
            const std::string usual =
                concat({", ", ascii_quoted(concat({port.name, suffix_of("", format)}))});
            append(made.command.back(),
                   {" --input ", port.name, " ",
                    made.input.add(port.name,
                                   {helper_, ".input(", key, port.is_required() ? usual : "",
                                    takes_pattern(graph_, from.node) ? ", is_list=True)" : ")"})});
        }
        for (const std::size_t task : earlier) {
            const std::string place = results_place(graph_, task);
            made.input.add(graph_.task_names[task],
                           {splits_[task].empty()
                                ? stored(place)
                                : concat({helper_, ".results(", ascii_quoted(splits_[task]), ", ",
                                          ascii_quoted(place), ")"})});
        }
        if (job.is != kind::share) return;
        made.input.add("shares", {stored(shares_place(graph_, job.task))});
        made.command.emplace_back(" --share {wildcards.share}");
    }

    void add_request(rule& made, const exported_job& job, const std::string& name) const {
        std::string parameters;
        std::string inputs;
        std::string outputs;
        for (const wire& from : wires_of(graph_, job))
            if (const port_description& port = source_port(graph_, from);
                !is_output(port.role) && !port.is_secret)
                append_item(port.role == port_role::input ? inputs : parameters,
                            {ascii_quoted(port.name)});
        for (const named_wire& output : graph_.graph.outputs)
            if (publishes(job)) append_item(outputs, {ascii_quoted(output.name)});
        const auto argument = [](std::string_view keyword, const std::string& keys) {
            return keys.empty() ? keys : concat({", ", keyword, "=[", keys, "]"});
        };
        made.input.add("request", {helper_, ".request(", ascii_quoted(name),
                                   argument("parameters", parameters), argument("inputs", inputs),
                                   argument("outputs", outputs), ")"});
        if (!inputs.empty()) made.params.add("inputs", {helper_, ".inputs"});
        if (!outputs.empty()) made.params.add("replaced", {helper_, ".replacement(", outputs, ")"});
    }

    void add_outputs(rule& made, const exported_job& job) const {
        if (!publishes(job)) {
            const std::string place = job.is == kind::split ? shares_place(graph_, job.task)
                                                            : results_place(graph_, job.task);
            made.output.add(
                "folder", {"directory(",
                           stored(job.is == kind::share ? place + "/{share,[0-9]+}" : place), ")"});
            return;
        }
        for (std::size_t i = graph_.input_count(); i < graph_.ports.size(); ++i) {
            const std::string_view name = graph_.ports[i].name;
            const std::string place = output_place(graph_, i);
            const bool is_a_folder = is_folder_format(format_of(place));
            made.command.push_back(
                concat({" --output ", name, " ",
                        made.output.add(name, {is_a_folder ? "directory(" : "", helper_, ".output(",
                                               ascii_quoted(name), ", ", ascii_quoted(place),
                                               is_a_folder ? "))" : ")"})}));
        }
    }

    static std::string resources(const task_options& asked) {
        rule_section amounts("resources");
        // On a cluster, two processes of Snakemake's share the job's memory and time.
        constexpr std::uint64_t own_megabytes = 300;
        constexpr std::uint64_t own_minutes = 1;
        if (asked.memory > 0)
            amounts.add("mem_mb", {divided_rounding_up(asked.memory, 1'000'000) + own_megabytes});
        if (asked.gpus > 0) {
            amounts.add("gpu", {asked.gpus});
            amounts.add("nodes", {1});
        }
        if (const std::uint64_t seconds = seconds_allowed(asked))
            amounts.add("runtime", {divided_rounding_up(seconds, 60) + own_minutes});
        std::string text = amounts.text();
        if (asked.cpus > 0)
            append(text,
                   {"    threads: ", static_cast<std::uint64_t>(std::ceil(asked.cpus)), "\n"});
        if (asked.retries > 0) append(text, {"    retries: ", asked.retries, "\n"});
        return text;
    }

    std::string stored(const std::string& place) const {
        return concat({helper_, ".stored(", ascii_quoted(place), ")"});
    }

    const pipeline_description& graph_;
    const export_options& options_;
    std::string export_digest_;
    identifiers rule_names_{python_keywords};
    std::string name_;
    std::string helper_; ///< The variable that holds the export's `_StepbindExport`.
    name_list splits_;   ///< For each task that is a map, its checkpoint.
};

} // namespace stepbind::detail
