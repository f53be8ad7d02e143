// Giving the outputs of an earlier run their names again.
#pragma once

#include <stepbind/runtime/cache/store_cache.hpp>
#include <stepbind/runtime/engine/publishing/recording.hpp>

namespace stepbind::detail {

class restoration {
public:
    restoration(const pipeline_description& pipeline, const past_run& run,
                const store_backend& values, const result_cache& cache)
        : pipeline_(pipeline), run_(run), values_(values), cache_(cache),
          digests_(values, pipeline.name, digest_trust::all) {}

    /// All of them together, or fails with exit 3 and changes nothing.
    std::vector<saved_output> restore(bool durable) {
        const run_record& record = run_.record;
        if (!record.trace)
            fail(exit_code::bad_input, {"release 0.1.0 recorded it, and kept no earlier results"});
        if (record.outcome != "done")
            fail(exit_code::bad_input,
                 {"it published nothing; its outcome is ", cite(record.outcome)});
        std::vector<port_argument> sources(pipeline_.ports.size());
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
        digests_.known.save();
        return saved;
    }

private:
    port_argument find_output(const published_record& output, collection many) {
        const task_record* task = run_.record.find_task(output.task);
        if (task != nullptr && task->outcome == "skipped")
            return port_argument::to(value_address::form::json, "null");
        if (task == nullptr || !task->trace || !task->trace->made.contains(output.port) ||
            !is_valid_key(output.task))
            fail({"the run's record is damaged"});
        const task_trace& trace = *task->trace;
        std::map<std::string, placed_result> standing;
        for (placed_result& one : standing_results(
                 values_, values_.keys_under(concat({pipeline_.name, "/", output.task, "/"}))))
            standing[one.result.signature.key()] = std::move(one);

        port_argument found{.collection = many};
        for (const std::string& key : trace.keys) {
            const auto here = standing.find(key);
            std::optional<value_address> at =
                here != standing.end() ? intact(here->second, output.port, many) : std::nullopt;
            if (const std::optional<placed_result> kept =
                    !at && is_digest(key) ? cache_.find(key) : std::nullopt)
                at = intact(*kept, output.port, many);
            if (!at)
                fail({"its result is no longer kept: its step is not pure, or the cache's copy was "
                      "dropped or edited"});
            if (many == collection::parts && found.addresses.size() < trace.indices.size())
                at->index = trace.indices[found.addresses.size()];
            at->label = trace.labels && found.addresses.size() < trace.labels->size()
                            ? trace.labels->at(found.addresses.size())
                            : "";
            found.addresses.push_back(std::move(*at));
        }
        if (digest_of_output(found.addresses, many != collection::none) !=
            trace.made.at(output.port))
            fail({"a later run on the same inputs gave another result, which replaced it"});
        return found;
    }

    std::optional<value_address> intact(const placed_result& made, const std::string& port,
                                        collection many) try {
        value_address at =
            many != collection::none ? made.element_address(port) : made.address_of(port);
        open_unchanged(at, values_, digests_);
        return at;
    } catch (const error&) {
        return {};
    }

    const pipeline_description& pipeline_;
    const past_run& run_;
    const store_backend& values_;
    const result_cache& cache_;
    digester digests_;
};

} // namespace stepbind::detail
