// `why`: the run, the task and the inputs that made a file or a value.
#pragma once

#include <stepbind/runtime/cli/pipelines/history/opening.hpp>
#include <stepbind/runtime/cli/pipelines/history/text.hpp>
#include <stepbind/runtime/engine/history/provenance.hpp>

namespace stepbind::detail {

inline std::string spell_run(std::string_view id, const name_list& tags) {
    std::string all;
    for (const std::string& tag : tags) append_item(all, {tag});
    return concat({"run ", id, all.empty() ? "" : " (", all, all.empty() ? "" : ")"});
}

class provenance_text {
public:
    std::string text;

    void add(const provenance& made, const std::string& subject, const std::string& indent = {}) {
        const auto line = [&](pieces words) {
            append(text, {indent, printable(concat(words), ""), "\n"});
        };
        line({subject, made.was_reused ? " was reused by " : " was made by ",
              spell_run(made.run, made.tags), " of ", made.pipeline, ", started ",
              iso_8601(load_moment(ref_to(made.started)))});
        line({"  as: ", made.member ? *made.member + " in " : "",
              made.output ? "output `" + *made.output + "`, from " : "", made.task,
              made.element ? "[" + *made.element + "]" : "", "/", made.port});
        for (const std::string& commit : made.commits) line({"  commit: ", commit});
        for (const document& value : made.parameters.items())
            line({"  parameter ", value.key(), ": ", to_json(value)});
        if (made.launch)
            for (const auto& [what, value] : facts_of(*made.launch))
                line({"  ", what, ": ", value});
        for (const traced_task& task : made.tasks) {
            line({"  task ", task.name, spell_makings(task, made.run)});
            for (const auto& [port, sources] : task.from)
                line({"    ", port, ": ", spell_sources(sources, made)});
            for (const std::string& name : task.depends_on) line({"    depends on ", name});
        }
        for (const traced_input& input : made.inputs) {
            line({"  input ", input.name, ": ", input.where});
            for (const provenance& earlier : input.made_by)
                add(earlier, "its content", indent + "    ");
        }
        for (const bool is_same_result : {true, false})
            if (const std::string runs = spell_others(made.also, is_same_result); !runs.empty())
                line({is_same_result ? "  also in: " : "  the same bytes came of other work in: ",
                      runs});
    }

private:
    static std::string spell_makings(const traced_task& task, const std::string& own_run) {
        constexpr std::size_t most = 5;
        std::string all;
        for (std::size_t i = 0; i < task.made_in.size() && i < most; ++i) {
            const making& one = task.made_in[i];
            append_item(all, {one.run == own_run ? "this run"
                              : one.run          ? "run " + *one.run
                                                 : "a run that has no record",
                              one.commit ? " at " + short_commit(*one.commit) : ""});
        }
        if (task.made_in.size() > most) append(all, {" and ", task.made_in.size() - most, " more"});
        return all.empty() ? all : ", which ran in " + all;
    }

    static std::string spell_sources(const name_list& sources, const provenance& made) {
        std::string all;
        for (const std::string& source : sources) {
            const bool is_input = std::ranges::count(made.inputs, source, &traced_input::name) > 0;
            append_item(all, {source.starts_with('=')          ? source.substr(1)
                              : made.parameters.has(source)    ? to_json(made.parameters[source])
                              : is_input                       ? "input " + source
                              : task_in_source(source).empty() ? "not given"
                                                               : source});
        }
        return all;
    }

    /// Tagged runs come first, since people know those.
    static std::string spell_others(std::span<const other_sighting> others, bool is_same_result) {
        constexpr std::size_t most = 5;
        std::string all;
        std::size_t count = 0;
        for (const bool is_tagged : {true, false})
            for (const other_sighting& one : others)
                if (one.is_same_result == is_same_result && one.tags.empty() != is_tagged &&
                    count++ < most)
                    append_item(all, {spell_run(one.run, one.tags)});
        return count > most ? concat({all, " and ", count - most, " more"}) : all;
    }
};

/// The name of the store's value that `path` is, or is inside; empty if there is none.
inline std::string value_around(const store_backend& values, const std::string& path) {
    if (!values.keeps_files()) return {};
    const std::string root = real_path(values.address());
    std::string inside = real_path(path);
    if (inside == root || !is_within(inside, root)) return {};
    while (parent_of(inside) != root) inside = parent_of(inside);
    const std::string_view file = file_name_of(inside);
    std::string name(file.substr(0, file.find('.')));
    for (const std::string& stored :
         is_valid_name(name) ? values.files_in_the_way(name, false) : name_list())
        if (file_name_of(stored) == file) return name;
    return {};
}

inline provenance trace_named(const history& all, const std::string& wanted) {
    const store_backend& values = all.values;
    std::shared_ptr<stored_value> value =
        is_store_name(wanted) ? find_any_value(values, wanted) : nullptr;
    std::string name = value != nullptr ? wanted : "";
    bool is_whole = true;
    if (exists(wanted)) {
        if (const std::optional<file_status> status = status_of(wanted);
            !status || !is_file_or_folder(*status))
            fail({"it is neither a file nor a folder"});
        name = value_around(values, wanted);
        if (value != nullptr && name != wanted)
            bad_usage({"that is both a path and a value of the store; give ./", printable(wanted),
                       " or ", value->label});
        value = stored_file::open(wanted);
        is_whole = parent_of(real_path(wanted)) == real_path(values.address());
    }
    if (value == nullptr) fail({"there is no such file, and ", not_in_store(values, wanted)});

    std::optional<std::string> results;
    if (contains(name, '/')) {
        const task_list latest =
            read_latest(values, name.substr(0, name.find('/', name.find('/') + 1))).list;
        if (!latest.code_parts.empty()) results = latest.digest_of_results();
    } else if (!name.empty()) {
        results = values.results_under(name);
    }
    if (results && results->empty())
        fail({"it is no pipeline's output: a lone step or another program saved it last"});
    tracer runs(all);
    if (results && is_whole && !contains(name, '/') &&
        !values.publisher_of(name).value_or("").empty())
        if (std::optional<provenance> restored = runs.trace_restored(name, *results))
            return std::move(*restored);
    digester digests(values, "why", digest_trust::only_own);
    return runs.trace_content(*value, digests, results);
}

inline void why_command(const program& self, word_list rest) {
    arguments given(rest, listing_options);
    const std::string wanted = given.next_word();
    given.expect_end();
    if (wanted.empty()) bad_usage({"why: name a file, a folder or a value"});
    const opened_history opened(self, given);
    provenance answer;
    try {
        answer = trace_named(opened.all, wanted);
    } catch (...) {
        rethrow_at(exit_code::bad_input, {"why ", printable(wanted)});
    }
    if (given.has("json")) return print(json_of(answer, 2) + '\n');
    provenance_text lines;
    lines.add(answer, wanted);
    print(lines.text);
}

inline std::string why_usage() {
    return "why PATH-OR-VALUE [--store DIR] [--cache DIR] [--remote REMOTE] [--json]";
}

inline choices why_choices(const program&, word_list operands) {
    choices all = choices_of(listing_options);
    if (operands.empty()) all.emplace_back();
    return all;
}

} // namespace stepbind::detail
