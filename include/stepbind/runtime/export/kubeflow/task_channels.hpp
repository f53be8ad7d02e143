// A pipeline's task as a component of its own.
//
// Each input is carried the way its source is, so any wire that compiles can be exported. Gathered
// handles are one input each, and so are a task's conditions and all the lists that it runs over.
#pragma once

#include <stepbind/runtime/export/kubeflow/channels.hpp>
#include <stepbind/runtime/run/graph_queries.hpp>

namespace stepbind::detail {

// Two dashes, so that no port has these names.
inline constexpr std::string_view position_input = "stepbind--position";
inline constexpr std::string_view positions_output = "stepbind--positions";
inline constexpr std::string_view status_input = "stepbind--status";

inline bool has_last_task(const pipeline_description& pipeline) {
    return std::any_of(pipeline.graph.tasks.begin(), pipeline.graph.tasks.end(),
                       [](const task_node& node) { return node.is_last; });
}

inline bool is_skipped_by_kubeflow(const pipeline_description& pipeline, std::size_t task);

inline carrier carrier_of(const pipeline_description& pipeline, const wire& from) {
    if (from.from == wire::origin::literal) return carrier::parameter;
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
        return carrier_of(pipeline, one) == carrier::parameter;
    });
}

class task_channels {
public:
    std::vector<channel> channels;
    std::vector<wire> sources;           ///< One for each input; those come first.
    std::vector<std::size_t> axes;       ///< The channel of each list that a map runs over.
    std::vector<std::size_t> conditions; ///< The channel of each condition.
    bool is_map;

    task_channels(const pipeline_description& pipeline, std::size_t task)
        : is_map(pipeline.graph.tasks[task].is_map()), pipeline_(pipeline),
          step_(pipeline.steps[task]) {
        for (const link& one : links_of(pipeline, task)) add_link(one);
        if (is_map)
            for (const wire& axis : group_of(pipeline, task)->axes) add_axis(axis);
        for (const wire& given : conditions_of(pipeline, task)) {
            conditions.push_back(channels.size());
            add({concat({"stepbind--when-", conditions.size()}), no_port}, given);
        }
        for (std::size_t i = 0; i < step_.ports.size(); ++i) {
            if (!is_output(step_.ports[i].role)) continue;
            channels.push_back(channel_of(step_, i));
            if (carrier_of(pipeline, {wire::origin::task, task, i}) != carrier::parameter)
                channels.back().carrier = carrier::artifact;
        }
    }

    /// The port that an input comes from; for a literal, one of its type.
    port_description source_port(std::size_t i) const {
        const wire& from = sources[i];
        if (from.from == wire::origin::literal) return {{.name = "literal", .type = from.type}};
        return detail::source_port(pipeline_, from);
    }

    /// The port that a channel belongs to, or else that which it comes from.
    port_description port_of(std::size_t i) const {
        return channels[i].port != no_port ? step_.ports[channels[i].port] : source_port(i);
    }

    /// Whether the task that counts a map's positions takes an input too.
    bool is_counted(std::size_t i) const {
        return channels[i].mapped || channels[i].port == no_port || is_packed(i);
    }

    /// A list of artifacts cannot enter a loop, so the counting task makes one artifact of it.
    bool is_packed(std::size_t i) const {
        return is_map && channels[i].carrier == carrier::artifact_list;
    }
    std::string packed_name(std::size_t i) const { return "stepbind--packed-" + channels[i].name; }

private:
    void add(channel made, const wire& from) {
        made.carrier = carrier_of(pipeline_, from);
        made.optional =
            from.from == wire::origin::input && pipeline_.ports[from.node].may_be_absent;
        if (made.type == nullptr) made.type = from.type;
        // ML Metadata refuses to give one artifact to a task twice, so such channels share a name.
        for (std::size_t i = 0; i < sources.size(); ++i)
            if (made.carrier != carrier::parameter && sources[i].has_source_of(from))
                made.name = channels[i].name;
        channels.push_back(std::move(made));
        sources.push_back(from);
    }

    void add_link(const link& one) {
        const port_description& port = step_.ports[one.port];
        const bool gathered = one.given.from == wire::origin::gathered;
        for (std::size_t count = 0; const wire& from : sources_of(pipeline_, one.given)) {
            const bool is_as_declared =
                from.from == wire::origin::literal && !one.mapped && !gathered;
            add({.name = gathered ? concat({port.name, "--", count++}) : std::string(port.name),
                 .port = one.port,
                 .type = is_as_declared ? port.type : from.type,
                 .gathers = one.gathers,
                 .mapped = one.mapped},
                from);
        }
    }

    /// A task of a mapped pipeline runs for each element even of the lists that it does not take.
    void add_axis(const wire& axis) {
        std::size_t i = 0;
        while (i < sources.size() && !(channels[i].mapped && sources[i].axis == axis.axis &&
                                       sources[i].each == wire::spread::by_axis))
            ++i;
        if (axis.from == wire::origin::gathered)
            fail({"Kubeflow cannot loop over a list of handles; gather them with a step first"});
        if (i == sources.size())
            add({.name = concat({"stepbind--list-", axes.size()}), .port = no_port, .mapped = true},
                axis);
        axes.push_back(i);
    }

    const pipeline_description& pipeline_;
    const step_description& step_;
};

} // namespace stepbind::detail
