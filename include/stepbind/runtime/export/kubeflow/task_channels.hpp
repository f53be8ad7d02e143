// A pipeline's task as a component of its own.
//
// It has one input for each wire that it reads, carried the way its source is, so any wire that
// compiles can be exported. Literals stay in the program.
#pragma once

#include <stepbind/runtime/export/common/jobs.hpp>
#include <stepbind/runtime/export/kubeflow/channels.hpp>

namespace stepbind::detail {

// Two dashes, so that no port has these names.
inline constexpr std::string_view position_input = "stepbind--position";
inline constexpr std::string_view shares_artifact = "stepbind--shares";
inline constexpr std::string_view status_input = "stepbind--status";
/// kfp.local finds the items of a loop only under the name that the SDK would give them.
inline constexpr std::string_view positions_output = "Output";

inline bool has_last_task(const pipeline_description& pipeline) {
    return std::any_of(pipeline.graph.tasks.begin(), pipeline.graph.tasks.end(),
                       [](const task_node& node) { return node.is_last; });
}

inline bool is_skipped_by_kubeflow(const pipeline_description& pipeline, std::size_t task);

inline carrier carrier_of(const pipeline_description& pipeline, const wire& from) {
    if (from.from == wire::origin::input) {
        // The back end keeps only the last artifact of a list that enters a pipeline or a loop.
        const carrier own = carrier_of(pipeline.ports[from.node]);
        return own == carrier::artifact_list ? carrier::artifact : own;
    }
    // Only an artifact can say which position it came from, or that its task was skipped.
    if (pipeline.graph.tasks[from.node].is_map()) return carrier::artifact_list;
    if (may_be_skipped(pipeline, from) && !is_skipped_by_kubeflow(pipeline, from.node))
        return carrier::artifact;
    return carrier_of(source_port(pipeline, from));
}

/// Kubeflow leaves out all that follows a skipped task, and then never counts the run as complete.
/// Where either would matter, the task starts anyway and skips its own work.
inline bool is_skipped_by_kubeflow(const pipeline_description& pipeline, std::size_t task) {
    const std::vector<wire> conditions = conditions_of(pipeline, task);
    if (conditions.empty() || pipeline.graph.tasks[task].is_map() || has_last_task(pipeline))
        return false;
    std::set<std::size_t> following{task};
    for (std::size_t later = task + 1; later < pipeline.steps.size(); ++later) {
        const std::set<std::size_t> upstream = upstream_of(pipeline, later);
        if (std::find_first_of(upstream.begin(), upstream.end(), following.begin(),
                               following.end()) == upstream.end())
            continue;
        following.insert(later);
        const std::vector<wire> its = conditions_of(pipeline, later);
        for (const wire& needed : conditions)
            if (std::none_of(its.begin(), its.end(),
                             [&](const wire& one) { return one.has_source_of(needed); }))
                return false;
    }
    return std::all_of(conditions.begin(), conditions.end(), [&](const wire& one) {
        if (one.from == wire::origin::literal) return false;
        // kfp.local takes a condition's name apart at these.
        const std::string_view name = source_port(pipeline, one).name;
        return carrier_of(pipeline, one) == carrier::parameter && name.find("--") == name.npos &&
               name.find("-Output") == name.npos;
    });
}

inline channel output_channel_of(const pipeline_description& pipeline, std::size_t task,
                                 std::size_t port) {
    channel made = channel_of(pipeline.steps[task], port);
    if (carrier_of(pipeline, {wire::origin::task, task, port}) != carrier::parameter)
        made.carrier = carrier::artifact;
    return made;
}

struct task_input {
    wire from;
    channel via;            ///< Its port is that of the wire's source.
    bool is_dealt = false;  ///< In a map, the task that counts the elements reads it.
    bool is_shared = false; ///< Each call of the step reads all of it.

    /// The counting task hands on every other input. A list of artifacts or an absent value cannot
    /// enter a loop, and kfp.local puts the loop's item in the place of an upstream parameter.
    bool enters_loop() const { return is_shared && via.carrier == carrier::artifact; }
    bool is_counted() const { return is_dealt || !enters_loop(); }
};

class task_inputs {
public:
    std::vector<task_input> all;

    task_inputs(const pipeline_description& pipeline, std::size_t task) : pipeline_(pipeline) {
        const bool checks_conditions = !is_skipped_by_kubeflow(pipeline, task);
        for (const wire_use& use : wire_uses_of(pipeline, task))
            if (is_handed_over(use.from) &&
                (checks_conditions || use.is != wire_use::kind::condition))
                add(use);
    }

    /// Null for a condition that Kubeflow checks.
    const task_input* find(const wire& from) const {
        const auto found = std::ranges::find_if(
            all, [&](const task_input& one) { return one.from.has_source_of(from); });
        return found != all.end() ? &*found : nullptr;
    }

private:
    std::string name_for(const wire_use& use) const {
        if (use.is == wire_use::kind::axis) return concat({"stepbind--list-", all.size()});
        if (use.is == wire_use::kind::condition)
            return concat({"stepbind--when-", use.place.value() + 1});
        return use.place ? concat({use.port, "--", *use.place}) : std::string(use.port);
    }

    /// Each wire once, since ML Metadata refuses to give one artifact to a task twice.
    void add(const wire_use& use) {
        const wire& from = use.from;
        const bool is_from_task = from.from == wire::origin::task;
        const port_description& port = source_port(pipeline_, from);
        const task_input* const known = find(from);
        task_input& input =
            known != nullptr
                ? all[static_cast<std::size_t>(known - all.data())]
                : all.emplace_back(task_input{
                      from,
                      {name_for(use), is_from_task ? from.port : from.node,
                       carrier_of(pipeline_, from), port.type, !is_from_task && port.may_be_absent,
                       is_from_task ? pipeline_.graph.tasks[from.node].many : collection::none}});
        (use.is == wire_use::kind::shared ? input.is_shared : input.is_dealt) = true;
    }

    const pipeline_description& pipeline_;
};

} // namespace stepbind::detail
