// A pipeline's task as a component of its own, and what its container does.
//
// Each input is carried the way its source is, so any wire that compiles can be exported. Gathered
// handles are one input each. A map is a loop over positions, which a small task counts first.
#pragma once

#include <stepbind/core/on_demand.hpp>
#include <stepbind/runtime/engine/graph_queries.hpp>
#include <stepbind/runtime/export/kubeflow/executor.hpp>

namespace stepbind::detail {

// Two dashes, so that no port has these names.
inline constexpr std::string_view position_input = "stepbind--position";
inline constexpr std::string_view positions_output = "stepbind--positions";

inline carrier carrier_of(const pipeline_description& pipeline, const wire& from) {
    if (from.from == wire::origin::literal) return carrier::parameter;
    if (from.many != collection::none) return carrier::artifact_list;
    if (from.from == wire::origin::task)
        return carrier_of(pipeline.steps[from.node].ports[from.port]);
    // The back end keeps only the last artifact of a list that enters a pipeline or a loop.
    const carrier own = carrier_of(pipeline.ports[from.node]);
    return own == carrier::artifact_list ? carrier::artifact : own;
}

struct task_channels {
    std::vector<channel> channels;
    std::vector<wire> sources; ///< One for each input; those come first.
    bool is_map;

    task_channels(const pipeline_description& pipeline, std::size_t task)
        : is_map(pipeline.graph.tasks[task].many != collection::none) {
        const step_description& step = pipeline.steps[task];
        for (const link& one : links_of(pipeline, task)) {
            const bool gathered = one.given.from == wire::origin::gathered;
            for (std::size_t count = 0; const wire& from : sources_of(pipeline, one.given)) {
                const carrier by = carrier_of(pipeline, from);
                const port_description& port = step.ports[one.port];
                channel made{
                    gathered ? concat({port.name, "--", count++}) : std::string(port.name),
                    one.port,
                    by,
                    from.from == wire::origin::literal && !one.mapped ? port.type : from.type,
                    from.from == wire::origin::input && pipeline.ports[from.node].may_be_absent,
                    one.gathers,
                    one.mapped};

                channels.push_back(std::move(made));
                sources.push_back(from);
            }
        }
        for (std::size_t i = 0; i < step.ports.size(); ++i) {
            if (!is_output(step.ports[i].role)) continue;
            channels.push_back(channel_of(step, i));
            // Only an artifact can say which position it came from.
            if (is_map) channels.back().carrier = carrier::artifact;
        }
    }
};

/// The grid index of each part or element that a mapped input has.
template <class = on_demand>
std::vector<extents> mapped_indices(const port_argument& given, const port_description& port,
                                    const wire& from, const store_backend& values) {
    std::vector<extents> indices;
    if (given.is_inline())
        return std::vector<extents>(parse_document(given.addresses[0].where).items().size());

    const std::shared_ptr<stored_value> value = open_argument(given, values);
    if (const std::optional<partition> whole = parts_to_map(*value, *from.type)) {
        for (const part& one : whole->parts) indices.push_back(one.index);
        return indices;
    }
    keepalive kept;
    const box list = loader(file_formats, port.codecs, kept).load(*from.type, *value);
    return std::vector<extents>(list.ref().count());
}

/// Runs a task in its container. For a map with no position given, counts the positions instead.
template <class = on_demand>
void execute_task(const pipeline_description& pipeline, std::size_t task, std::string_view text,
                  const store_backend& unused) {
    const executor_input input(text);
    const step_description& step = pipeline.steps[task];
    task_channels seen(pipeline, task);
    const bool counts = seen.is_map && !input.parameter(position_input);
    if (counts) std::erase_if(seen.channels, [](const channel& one) { return !one.mapped; });
    request asked = input.to_request(step, seen.channels);
    asked.label = pipeline.task_names[task];
    const std::vector<const schema*> whole_types = mapped_types(pipeline, task);
    asked.whole_types = whole_types;
    for (const link& one : links_of(pipeline, task))
        if (one.given.from == wire::origin::gathered)
            asked.ports[one.port].collection = collection::list;

    std::optional<std::vector<extents>> indices;
    const std::size_t position =
        counts || !seen.is_map ? 0 : input.parameter(position_input).natural();
    for (const link& one : links_of(pipeline, task)) {
        if (!one.mapped) continue;
        port_argument& given = asked.ports[one.port];
        try {
            const std::vector<extents> its =
                mapped_indices(given, step.ports[one.port], one.given, unused);
            if (indices && its.size() != indices->size())
                fail({"it has ", its.size(), " parts or elements, where another input has ",
                      indices->size()});
            if (!counts && position >= its.size()) fail({"it has no part ", position});
            if (indices && !its.empty() && !its[0].empty() && !indices->at(0).empty() &&
                its != *indices)
                fail({"its parts are on another grid than another input's"});
            if (!indices || (!its.empty() && !its[0].empty())) indices = its;
        } catch (...) {
            rethrow_at(exit_code::bad_input, {asked.label, ": ", step.ports[one.port].label()});
        }
        if (!counts) given = {given.addresses, collection::none, position};
    }
    if (counts) {
        document positions(document::form::list);
        for (std::size_t i = 0; indices && i < indices->size(); ++i) positions.push(i);
        document whole;
        input.add_parameter(whole, positions_output, positions);
        return input.finish(whole);
    }
    const document placement =
        indices ? document::object({{position_key, position},
                                    {index_key, to_json(to_document(indices->at(position)))}})
                : document();
    input.write_output(step, seen.channels, serve(step, asked, unused), placement);
}

} // namespace stepbind::detail
