// A job is one process's worth of a pipeline: a task, or one part of a map. It travels to that
// process as JSON, which engines pass on without looking inside.
#pragma once

#include <stepbind/program/entry_point.hpp>
#include <stepbind/runtime/cache/receipt.hpp>
#include <stepbind/runtime/engine/graph_queries.hpp>
#include <stepbind/runtime/run/serve.hpp>

namespace stepbind::detail {

inline constexpr unsigned job_version = 2;

struct job {
    unsigned version = job_version;
    std::string pipeline{};
    std::size_t task = 0;
    std::string name{}; ///< `train`, or `scale[3]` for a part.
    std::string key{};  ///< The prefix of its values' keys.
    bool durable = true;
    std::vector<port_argument> ports{};
    job_signature signature{};
    extents index{};        ///< Of its part.
    std::string location{}; ///< Where its part lives.
    std::string reason{};   ///< Why it has to run; empty if its stored result stands.
};

template <class = on_demand>
job parse_job(std::string_view text) {
    try {
        auto planned = parse_json_as<job>(text);
        if (planned.version != job_version) fail({"it has version ", planned.version});
        return planned;
    } catch (...) {
        rethrow_at(exit_code::usage,
                   {"the job is malformed, or was planned by another version of stepbind"});
    }
}

template <class = on_demand>
void require_own_job(bool fits) {
    if (!fits) fail(exit_code::usage, {"the job was planned by another program"});
}

template <class = on_demand>
void stage_receipt(const job& planned, const step_description& step, transaction& changes,
                   std::span<const saved_output> saved) {
    receipt made{planned.signature};
    auto& outputs = made.outputs.emplace();
    for (std::size_t i = 0; i < step.ports.size(); ++i)
        if (is_output(step.ports[i].role))
            outputs[std::string(step.ports[i].name)] = {saved[i].staged.open()->fingerprint(),
                                                        saved[i].shape, saved[i].staged.location};
    const std::unique_ptr<value_writer> out = changes.create();
    write_receipt(made, *out);
    changes.assign(receipt_key(planned.key), out->close());
}

/// Runs a job of the pipeline `entry` in this process, and commits its outputs with a receipt.
template <class = on_demand>
void run_job(const entry_point& entry, const job& planned, const store_backend& values) {
    // Only this task's step is described, so that a job costs the same in a pipeline of any size.
    const pipeline_description one_task = entry.graph(planned.task);
    require_own_job(planned.task != every_task && one_task.steps.size() == 1 &&
                    one_task.steps[0].ports.size() == planned.ports.size());
    const step_description& step = one_task.steps[0];
    request asked{
        .ports = planned.ports, .durable = planned.durable, .label = printable(planned.name)};
    std::vector<const schema*> whole_types;
    for (std::size_t i = 0; i < asked.ports.size(); ++i) {
        require_own_job(!is_output(step.ports[i].role) || asked.ports[i].addresses.size() == 1);
        if (!asked.ports[i].position) continue;
        whole_types = mapped_types(entry.graph(), planned.task);
        require_own_job(whole_types[i] != nullptr);
    }
    asked.whole_types = whole_types;
    asked.add_receipt = [&](transaction& changes, std::span<const saved_output> saved) {
        stage_receipt(planned, step, changes, saved);
    };
    serve(step, asked, values);
}

} // namespace stepbind::detail
