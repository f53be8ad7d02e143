// What `why` found, as text.
#pragma once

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

} // namespace stepbind::detail
