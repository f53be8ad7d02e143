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
    const box list =
        loader(file_formats, port.codecs, kept, port.label() + ": ").load(*from.type, *value);
    return std::vector<extents>(list.ref().count());
}

/// The elements of a map, as its container finds them in a request for the whole lists.
template <class = on_demand>
class mapped_request {
public:
    mapped_request(const pipeline_description& pipeline, std::size_t task, const request& whole,
                   const store_backend& unused)
        : whole_(whole), is_crossed_(group_of(pipeline, task)->is_crossed) {
        for (const wire& axis : group_of(pipeline, task)->axes)
            for (const link& one : links_of(pipeline, task)) {
                if (!one.mapped || one.given.axis != axis.axis) continue;
                const port_description& port = pipeline.steps[task].ports[one.port];
                try {
                    add_axis(one.port,
                             mapped_indices(whole.ports[one.port], port, one.given, unused));
                } catch (...) {
                    rethrow_at(exit_code::bad_input, {whole.label, ": ", port.label()});
                }
            }
    }

    std::size_t size() const { return is_crossed_ ? volume(sizes_) : sizes_.at(0); }
    extents index_at(std::size_t position) const {
        return is_crossed_ ? extents() : indices_.at(position);
    }

    request at(std::size_t position) const {
        if (position >= size())
            fail(exit_code::bad_input, {whole_.label, ": it has no part ", position});
        const extents chosen =
            is_crossed_ ? combination_at(position, sizes_) : extents(sizes_.size(), position);
        request asked = whole_;
        for (std::size_t axis = 0; axis < ports_.size(); ++axis)
            asked.ports[ports_[axis]] = {whole_.ports[ports_[axis]].addresses, collection::none,
                                         chosen[axis]};
        return asked;
    }

private:
    void add_axis(std::size_t port, const std::vector<extents>& its) {
        const bool has_grid = !its.empty() && !its[0].empty();
        if (!is_crossed_ && !sizes_.empty() && its.size() != sizes_[0])
            fail(
                {"it has ", its.size(), " parts or elements, where another input has ", sizes_[0]});
        if (!is_crossed_ && !sizes_.empty() && has_grid && !indices_[0].empty() && its != indices_)
            fail({"its parts are on another grid than another input's"});
        if (sizes_.empty() || has_grid) indices_ = its;
        ports_.push_back(port);
        sizes_.push_back(its.size());
    }

    const request& whole_;
    bool is_crossed_;
    std::vector<std::size_t> ports_; ///< Of each axis.
    extents sizes_;
    std::vector<extents> indices_;
};

/// Runs the elements from `first` on. Each output is a folder, with a file for each of them.
template <class = on_demand>
std::vector<document> execute_batch(const step_description& step, const mapped_request<>& elements,
                                    std::size_t first, std::size_t count,
                                    const store_backend& unused) {
    std::vector<document> members(step.ports.size(), document::form::list);
    for (std::size_t position = first;
         position == first || position < std::min(first + count, elements.size()); ++position) {
        request asked = elements.at(position);
        for (std::size_t i = 0; i < step.ports.size(); ++i)
            if (is_output(step.ports[i].role))
                append(asked.ports[i].addresses[0].where, {"/", position - first});
        const std::vector<saved_output> saved = serve(step, asked, unused);
        for (std::size_t i = 0; i < saved.size(); ++i)
            members[i].push(
                document::object({{"format", saved[i].format},
                                  {"index", to_document(elements.index_at(position))}}));
    }
    return members;
}

/// Runs a task in its container. For a map, a position is that of an element or of a batch; with
/// none given, it counts the positions instead.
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
    if (!seen.is_map) return input.write_output(step, seen.channels, serve(step, asked, unused));

    const mapped_request<> elements(pipeline, task, asked, unused);
    const std::size_t batch = std::min(pipeline.graph.tasks[task].options.batch, limits::parts);
    if (counts) {
        document positions(document::form::list);
        for (std::size_t i = 0; i * batch < elements.size(); ++i) positions.push(i);
        document whole;
        input.add_parameter(whole, positions_output, positions);
        return input.finish(whole);
    }
    const std::size_t position =
        std::min<std::size_t>(input.parameter(position_input).natural(), UINT32_MAX);
    document placement = document::object({{position_key, position}});
    if (batch > 1)
        return input.write_output(step, seen.channels, std::vector<saved_output>(step.ports.size()),
                                  placement,
                                  execute_batch(step, elements, position * batch, batch, unused));
    const std::vector<saved_output> saved = serve(step, elements.at(position), unused);
    placement.add(index_key, to_json(to_document(elements.index_at(position))));
    input.write_output(step, seen.channels, saved, placement);
}

} // namespace stepbind::detail
