// Giving the outputs of an earlier run their names again.
#pragma once

#include <stepbind/runtime/cache/cache.hpp>
#include <stepbind/runtime/engine/publishing/recording.hpp>

namespace stepbind::detail {

class restoration {
public:
    restoration(const pipeline_description& pipeline, const past_run& run,
                const store_backend& values, const result_store& cache)
        : pipeline_(pipeline), run_(run), values_(values), cache_(cache),
          digests_(values, pipeline.name, digest_trust::all) {}

    /// All of them together, or fails with exit 3 and changes nothing.
    std::vector<saved_output> restore(bool durable) {
        const run_record& record = run_.record;
        if (!record.trace)
            fail(exit_code::bad_input, {"release 0.1.0 recorded it, and kept no earlier results"});
        if (!record.has_outputs())
            fail(exit_code::bad_input,
                 {"it published nothing; its outcome is ", cite(record.outcome)});
        lists_ = read_run_lists(run_);
        std::vector<wire_value> sources(pipeline_.ports.size());
        for (const published_record& output : record.trace->published) {
            try {
                const std::size_t i = pipeline_.find(output.name, true);
                if (i == sources.size() || type_of_port(pipeline_, i) != output.type)
                    fail({"it was a ", output.type, ", and ", pipeline_.name,
                          " has no such output now"});
                sources[i] =
                    find_output(output, collected_as(pipeline_.ports[i], pipeline_.published(i)));
            } catch (...) {
                rethrow_at(exit_code::bad_input, {"output ", cite(output.name)});
            }
        }
        request asked = request_by_name(pipeline_);
        asked.durable = durable;
        std::vector<saved_output> saved =
            publication(pipeline_, asked, std::move(sources), values_, digests_).publish();
        digests_.remembered.save();
        return saved;
    }

private:
    wire_value find_output(const published_record& output, collection many) {
        const task_record* task = run_.record.find_task(output.task);
        if (task != nullptr && task->outcome == "skipped")
            return port_argument::to(value_address::form::json, "null");
        if (task == nullptr || !task->trace || !task->trace->made.contains(output.port) ||
            !is_store_name(output.task) || !lists_.contains(output.task))
            fail({"the run's record is damaged"});
        const auto list = std::make_shared<task_list>(lists_.at(output.task));
        list->is_map = many != collection::none;
        list->read_results(values_);
        for (listed_job& one : list->jobs)
            if (one.result &&
                !is_intact({list->packs[one.pack], one.slot, one.result}, output.port))
                one.result = {};
        if (!list->is_complete()) find_by_key(*list, output, task->trace->code);
        if (!list->is_complete())
            fail({"its result is no longer kept: its step is not pure, or the cache's copy was "
                  "dropped or edited"});
        if (list->digest_of(output.port) != task->trace->made.at(output.port))
            fail({"a later run on the same inputs gave another result, which replaced it"});
        wire_value found(list, output.port);
        found.collection = many;
        found.has_indices = many == collection::parts;
        return found;
    }

    /// For results that are not where the run left them, or that release 0.2.0 made.
    void find_by_key(task_list& list, const published_record& output, std::string_view code) {
        const auto take = [&](std::size_t job, const found_result& found) {
            if (!is_intact(found, output.port)) return false;
            list.place(list.jobs[job], found.pack, found.slot);
            list.jobs[job].result = found.result;
            return true;
        };
        const task_list latest = read_latest(values_, join(pipeline_.name, output.task)).list;
        std::multimap<std::string_view, const listed_job*> by_key;
        for (const listed_job& one : latest.jobs)
            if (one.result) by_key.emplace(one.key.view(), &one);
        cache_search search(cache_, values_);
        for (std::size_t job = 0; job < list.jobs.size(); ++job) {
            if (list.jobs[job].result || list.jobs[job].is_gap) continue;
            // Equal elements take the results for their key in turn.
            const auto here = by_key.lower_bound(list.jobs[job].key.view());
            const listed_job* kept = here != by_key.end() && here->second->key == list.jobs[job].key
                                         ? by_key.extract(here).mapped()
                                         : nullptr;
            if (kept == nullptr || !take(job, {latest.packs[kept->pack], kept->slot, kept->result}))
                search.want(list.jobs[job].key, job);
        }
        search.run(code, take);
    }

    bool is_intact(const found_result& made, const std::string& port) try {
        if (const value_address at = made.address_of(port); !at.packed)
            open_unchanged(at, values_, digests_);
        return true;
    } catch (const error&) {
        return false;
    }

    const pipeline_description& pipeline_;
    const past_run& run_;
    const store_backend& values_;
    const result_store& cache_;
    digester digests_;
    lists_by_task lists_;
};

} // namespace stepbind::detail
