// Finding, among the records of runs, where some content was made.
#pragma once

#include <stepbind/runtime/engine/history/history.hpp>
#include <stepbind/runtime/engine/history/sought_content.hpp>

namespace stepbind::detail {

/// A place where a run had some content.
struct sighting {
    const past_run* run;
    const task_record* task;
    std::string port;
    std::string output{};                        ///< Empty if the run did not publish it.
    std::string member{};                        ///< Its path in that output, if that is a folder.
    std::string element{};                       ///< Its title, if it is one result of a map,
    std::optional<maker_record> element_maker{}; ///< and who made that.

    std::span<const maker_record> makers() const {
        return element_maker ? std::span(&*element_maker, 1) : task->makers();
    }

    /// Whether the run made it, rather than reused it.
    bool is_fresh() const {
        return task->lineage() != nullptr
                   ? std::ranges::any_of(makers(), &maker_record::is_this_run)
                   : task->jobs_run > 0;
    }

    /// Equal for two sightings of one result.
    std::string identity() const {
        if (element_maker) return concat({element_maker->run, " ", task->name, " ", port});
        // Release 0.2.0 did not record who made a result, but its key is the same.
        const task_trace& trace = task->trace.value();
        return concat(
            {trace.lineage ? trace.lineage->results : key_parts{trace.code, trace.read}.key(), " ",
             port});
    }
};

/// Each search gives the newest run's first.
class content_search {
public:
    /// It borrows all of these.
    content_search(const history& all, std::span<const past_run> runs, sought_content& sought)
        : all_(all), runs_(runs), sought_(sought) {
        for (const past_run& run : runs)
            for (const published_record& output : run.record.published()) {
                if (output.content) sought.try_suffix(output.content->suffix);
                if (output.element_suffix) sought.try_suffix(*output.element_suffix);
            }
    }

    /// As all of an output, or of what a task made. This needs only the records.
    std::vector<sighting> as_a_whole() const {
        std::vector<sighting> found;
        for (const past_run& run : runs_) {
            for (const published_record& output : run.record.published())
                if (output.content && sought_.has_digest(output.content->digest))
                    add(found, run, output);
            for (const task_record& task : run.record.tasks)
                if (task.trace)
                    for (const auto& [port, made] : task.trace->made)
                        if (sought_.has_digest(made)) found.push_back(at_port(run, task, port));
        }
        return found;
    }

    /// As a part of a published folder, or as one result of a map.
    std::vector<sighting> as_a_part() {
        all_.bring_details(runs_);
        position_ = sought_.position();
        std::vector<sighting> found;
        for (const past_run& run : runs_) {
            const std::size_t before = found.size();
            for (const published_record& output : run.record.published())
                if (output.content && output.content->is_folder)
                    for (const std::string& member : places_in(run, output.content->digest)) {
                        sought_.try_suffix(suffix_of(inner_format_of(member), format_of(member)));
                        add(found, run, output, member);
                    }
            for (const task_record& task : run.record.tasks)
                if (task.lineage() != nullptr && task.lineage()->map_outputs)
                    add_elements(found, before, run, task);
        }
        return found;
    }

    static sighting at_port(const past_run& run, const task_record& task, const std::string& port) {
        for (const published_record& output : run.record.published())
            if (output.task == task.name && output.port == port)
                return {&run, &task, port, output.name};
        return {&run, &task, port};
    }

private:
    struct element {
        std::string port;
        std::string title;
        std::size_t maker;
    };

    static void add(std::vector<sighting>& found, const past_run& run,
                    const published_record& output, const std::string& member = {}) {
        if (const task_record* task = run.record.find_task(output.task);
            task != nullptr && task->trace)
            found.push_back({&run, task, output.port, output.name, member});
    }

    const name_list& places_in(const past_run& run, const std::string& digest) {
        static const name_list none;
        if (const auto known = places_.find(digest); known != places_.end()) return known->second;
        const std::optional<std::string> listing = read_listing(run.history(), digest);
        return listing ? places_[digest] = sought_.places_in(*listing) : none;
    }

    /// Which of a map's results has the content. If several may be the one, it has a maker only if
    /// they agree.
    std::optional<element> find_element(const past_run& run, const task_record& task) const try {
        const run_details details(run);
        const std::vector<job_trace> jobs = details.jobs_of(task.name);
        for (std::size_t i = 0; const std::string& port : task.lineage()->map_outputs.value()) {
            const std::size_t at = imprint_digits * i++;
            std::vector<std::size_t> equal;
            for (std::size_t job = 0; job < jobs.size(); ++job)
                if (at < jobs[job].imprint.size() &&
                    sought_.has_digest_starting(jobs[job].imprint.substr(at, imprint_digits)))
                    equal.push_back(job);
            if (equal.empty()) continue;
            if (position_ && std::ranges::binary_search(equal, *position_)) equal = {*position_};
            const task_list list = details.list_of(task.name);
            if (list.jobs.size() != jobs.size()) return {};
            const std::size_t maker = jobs[equal[0]].maker;
            return element{
                port,
                concat({list.title_of(equal[0]),
                        equal.size() > 1 ? concat({" or ", equal.size() - 1, " more"}) : ""}),
                std::ranges::all_of(equal,
                                    [&](std::size_t job) { return jobs[job].maker == maker; })
                    ? maker
                    : SIZE_MAX};
        }
        return {};
    } catch (const error&) {
        return {};
    }

    /// `found` has the run's other sightings from `first` on, which this makes more exact.
    void add_elements(std::vector<sighting>& found, std::size_t first, const past_run& run,
                      const task_record& task) {
        const auto [known, is_new] = elements_.try_emplace(task.lineage()->results);
        if (is_new) known->second = find_element(run, task);
        const std::optional<element>& one = known->second;
        if (!one) return;
        const auto member = std::find_if(
            found.begin() + static_cast<std::ptrdiff_t>(first), found.end(),
            [&](const sighting& other) { return other.task == &task && other.port == one->port; });
        sighting& exact =
            member != found.end() ? *member : found.emplace_back(at_port(run, task, one->port));
        if (one->maker < task.makers().size()) exact.element_maker = task.makers()[one->maker];
        exact.element = one->title;
    }

    const history& all_;
    std::span<const past_run> runs_;
    sought_content& sought_;
    std::optional<std::size_t> position_;
    std::map<std::string, name_list> places_;                ///< By the digest of a folder.
    std::map<std::string, std::optional<element>> elements_; ///< By the digest of a map's results.
};

} // namespace stepbind::detail
