// The answer to `why`: which run made some content, and from what. docs/history.md describes its
// JSON.
#pragma once

#include <stepbind/runtime/engine/history/sightings.hpp>
#include <stepbind/runtime/records/checkout.hpp>

namespace stepbind::detail {

struct making {
    std::optional<std::string> run{}; ///< Null if that run has no record here, or never finished.
    std::optional<std::string> commit{};
};

/// A task that the content comes from.
struct traced_task {
    std::string name{};
    std::string step{};
    std::vector<making> made_in{};
    std::map<std::string, name_list> from{};
    name_list depends_on{};
};

struct other_sighting {
    std::string run{};
    name_list tags{};
    std::string task{};
    std::string port{};
    bool is_same_result = false; ///< Otherwise the same bytes were made another time.
};

struct provenance;

struct traced_input {
    std::string name{};
    std::string where{};
    std::vector<provenance> made_by; ///< One, if an earlier run had an output with its content.
};

struct provenance {
    std::string run{};
    std::string pipeline{};
    std::chrono::sys_seconds started{};
    name_list tags{};
    std::string task{};
    std::string port{};
    std::optional<std::string> output{};
    std::optional<std::string> member{};
    std::optional<std::string> element{};
    bool was_reused = false; ///< Whether the run only reused it, from one that has no record.
    name_list commits{};
    document parameters{};
    std::optional<launch_record> launch{};
    std::vector<traced_task> tasks{};
    std::vector<traced_input> inputs{};
    std::vector<other_sighting> also{};
};

class provenance_search {
public:
    explicit provenance_search(const history& all) : all_(all), runs_(all.runs()) {
        for (const past_run& run : runs_)
            for (const task_record& task : run.record.tasks)
                for (const maker_record& maker : task.makers())
                    if (maker.is_this_run) by_maker_[maker.run] = &run;
    }

    /// Fails with exit 3 if no run made such content. `results` is what a store's note says that
    /// it was published from, if anything does.
    provenance trace_content(stored_value& value, digester& digests,
                             const std::optional<std::string>& results = {}) {
        sought_content sought(value, digests);
        content_search search(all_, runs_, sought);
        const auto keep_noted = [&](std::vector<sighting> found) {
            std::erase_if(found, [&](const sighting& one) {
                return results && one.run->results_of(*one.task) != *results;
            });
            return found;
        };
        std::vector<sighting> found = keep_noted(search.as_a_whole());
        if (found.empty()) found = keep_noted(search.as_a_part());
        if (!found.empty()) return explain(found);
        if (results) {
            const std::vector<sighting> savers = with_results(*results);
            if (savers.empty())
                fail(exit_code::bad_input,
                     {"the run that saved it has no record in ", all_.where()});
            fail(exit_code::bad_input,
                 {"it has been edited since run ", savers[0].run->id(), " saved it"});
        }
        for (const past_run& run : runs_)
            for (const auto& [name, digest] :
                 run.record.trace ? run.record.trace->inputs : digests_by_name())
                if (sought.has_digest(digest))
                    fail(exit_code::bad_input, {"no recorded run made it; run ", run.id(),
                                                " was given it as the input `", name, "`"});
        fail(exit_code::bad_input,
             {"no run in ", all_.where(), " made a ", value.is_folder() ? "folder" : "file",
              " with this content; ",
              "a copy that was saved again, even with other line endings, has other content"});
    }

    /// For an output that was restored from a run which recorded no content for it. Nothing for any
    /// other.
    std::optional<provenance> trace_restored(const std::string& name, const std::string& results) {
        std::vector<sighting> found = with_results(results);
        std::erase_if(found, [&](const sighting& one) {
            return one.output != name ||
                   std::ranges::any_of(one.run->record.published(),
                                       [&](const published_record& output) {
                                           return output.name == name && output.content;
                                       });
        });
        return found.empty() ? std::nullopt : std::optional(explain(found));
    }

private:
    std::vector<sighting> with_results(const std::string& results) const {
        std::vector<sighting> found;
        for (const past_run& run : runs_)
            for (const task_record& task : run.record.tasks)
                if (task.trace && run.results_of(task) == results)
                    for (const auto& [port, made] : task.trace->made)
                        found.push_back(content_search::at_port(run, task, port));
        return found;
    }

    /// The run that made the newest sighting's result, or else the first that is known to have had
    /// it.
    sighting origin_among(std::span<const sighting> found) const {
        const std::string identity = found[0].identity();
        sighting oldest = found[0];
        for (const sighting& one : found) {
            if (one.identity() != identity) continue;
            if (one.is_fresh()) return one;
            if (one.run != oldest.run) oldest = one;
        }
        // Its maker may have published it in another form, or not at all.
        const auto maker =
            oldest.makers().size() == 1 ? by_maker_.find(oldest.makers()[0].run) : by_maker_.end();
        if (maker == by_maker_.end()) return oldest;
        for (const task_record& task : maker->second->record.tasks) {
            sighting moved = content_search::at_port(*maker->second, task, oldest.port);
            if (oldest.element_maker)
                moved.element_maker = {maker->first, oldest.element_maker->commit, true};
            moved.element = oldest.element;
            moved.member = moved.output.empty() ? "" : oldest.member;
            if (task.trace && moved.identity() == identity) return moved;
        }
        return oldest;
    }

    static std::optional<std::string> unless_empty(const std::string& text) {
        return text.empty() ? std::nullopt : std::optional(printable(text));
    }

    provenance explain(std::span<const sighting> found) {
        const sighting origin = origin_among(found);
        const run_record& record = origin.run->record;
        provenance answer{origin.run->id(),
                          record.pipeline,
                          record.started,
                          origin.run->tags,
                          origin.task->name,
                          origin.port,
                          unless_empty(origin.output),
                          unless_empty(origin.member),
                          unless_empty(origin.element),
                          !origin.is_fresh(),
                          {},
                          record.parameters,
                          record.launch};
        for (const maker_record& maker : origin.makers())
            if (!maker.commit.empty()) answer.commits.push_back(maker.commit);
        answer.commits = sorted_set(std::move(answer.commits));
        const std::string identity = origin.identity();
        std::set<const past_run*> seen{origin.run};
        for (const sighting& one : found)
            if (seen.insert(one.run).second)
                answer.also.push_back({one.run->id(), one.run->tags, one.task->name, one.port,
                                       one.identity() == identity});
        add_chain(answer, origin);
        return answer;
    }

    void add_chain(provenance& answer, const sighting& origin) {
        const run_record& record = origin.run->record;
        std::set<std::string> seen{origin.task->name};
        std::set<std::string> inputs;
        std::vector<const task_record*> chain{origin.task};
        for (std::size_t i = 0; i < chain.size(); ++i) {
            const task_record& task = *chain[i];
            traced_task& traced =
                answer.tasks.emplace_back(traced_task{task.name, task.trace.value().step});
            for (const maker_record& maker : i == 0 ? origin.makers() : task.makers()) {
                const auto run = by_maker_.find(maker.run);
                traced.made_in.push_back(
                    {unless_empty(run != by_maker_.end() ? run->second->id() : ""),
                     unless_empty(maker.commit)});
            }
            if (task.lineage() == nullptr) { // Release 0.2.0 did not record which task read what.
                for (const auto& [name, where] : record.inputs) inputs.insert(name);
                continue;
            }
            traced.from = task.lineage()->from;
            traced.depends_on = task.lineage()->depends_on;
            for (const auto& [port, sources] : traced.from)
                for (const std::string& source : sources) {
                    if (record.inputs.contains(source)) inputs.insert(source);
                    const task_record* const earlier = record.find_task(task_in_source(source));
                    if (earlier != nullptr && earlier->trace && seen.insert(earlier->name).second)
                        chain.push_back(earlier);
                }
        }
        for (const std::string& name : inputs)
            answer.inputs.push_back({name, record.inputs.at(name), follow(*origin.run, name)});
    }

    /// The latest earlier run that published the content of one of a run's inputs.
    std::vector<provenance> follow(const past_run& reader, const std::string& input) {
        constexpr std::size_t most_runs = 50; // A pipeline may read its own last output for ever.
        const digests_by_name& digests = reader.record.trace.value().inputs;
        if (!digests.contains(input)) return {};
        sought_content sought(digests.at(input));
        const auto earlier =
            std::span(runs_).subspan(static_cast<std::size_t>(&reader - runs_.data()) + 1);
        std::vector<sighting> found = content_search(all_, earlier, sought).as_a_whole();
        const digests_by_name noted =
            reader.record.trace.value().input_results.value_or(digests_by_name());
        std::erase_if(found, [&](const sighting& one) {
            return one.output.empty() ||
                   (noted.contains(input) && noted.at(input) != one.run->results_of(*one.task));
        });
        if (found.empty() || ++explained_ > most_runs) return {};
        return {explain(found)};
    }

    const history& all_;
    std::vector<past_run> runs_;
    std::map<std::string, const past_run*> by_maker_;
    std::size_t explained_ = 0;
};

} // namespace stepbind::detail
