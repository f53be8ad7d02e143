// The inputs of a pipeline's task as its container finds them, and each job's element of them.
#pragma once

#include <stepbind/runtime/engine/planning/map_layout.hpp>
#include <stepbind/runtime/export/kubeflow/executor.hpp>
#include <stepbind/runtime/export/kubeflow/task_channels.hpp>
#include <stepbind/runtime/run/pipeline_parameters.hpp>

namespace stepbind::detail {

class task_inputs {
public:
    const task_channels seen;

    task_inputs(const pipeline_description& pipeline, std::size_t task, const executor_input& input,
                const store_backend& placeholder_store)
        : seen(pipeline, task), pipeline_(pipeline), task_(task), input_(input),
          placeholder_store_(placeholder_store), whole_types_(mapped_types(pipeline, task)),
          wholes_(seen.sources.size()) {}

    bool is_wanted() {
        return std::all_of(seen.conditions.begin(), seen.conditions.end(), [&](std::size_t i) {
            const box answer = load(i, schema_of<std::optional<bool>>);
            return as<std::optional<bool>>(answer.get()).value_or(false);
        });
    }

    /// All that an input's channel carries.
    const port_argument& whole(std::size_t i) try {
        if (wholes_[i]) return *wholes_[i];
        const wire& from = seen.sources[i];
        channel one = seen.channels[i];
        one.gathers = from.from == wire::origin::task && pipeline_.graph.tasks[from.node].is_map()
                          ? collection::list
                          : collection::none;
        port_argument given = input_.argument(one, seen.port_of(i));
        if (from.from == wire::origin::input && one.carrier != carrier::parameter)
            expand_folder(given, pipeline_, from.node);
        if (has_fields(from) && given.is_given())
            given = settled_parameter(pipeline_, from.node, given);
        return wholes_[i].emplace(std::move(given));
    } catch (...) {
        rethrow_at(exit_code::bad_input, {label_of(i)});
    }

    /// For a map, how many elements it has. Call it before the next three.
    std::size_t count_elements() {
        std::vector<map_axis> axes;
        for (const std::size_t i : seen.axes)
            axes.push_back(axis_of(seen.port_of(i).label(), elements_of(i)));
        try {
            return layout_.emplace(*group_of(pipeline_, task_), std::move(axes)).size();
        } catch (...) {
            rethrow_at(exit_code::bad_input, {pipeline_.task_names[task_]});
        }
    }

    extents index_at(std::size_t position) const { return layout_.value().index_at(position); }
    std::string label_at(std::size_t position) const { return layout_.value().label_at(position); }

    /// The request for a task, or for the element of a map at `position`.
    request at(std::size_t position) {
        request asked = input_.to_request(pipeline_.steps[task_], seen.channels);
        asked.label = pipeline_.task_names[task_];
        asked.whole_types = whole_types_;
        for (std::size_t i = 0; const link& one : links_of(pipeline_, task_)) {
            const bool gathers = one.given.from == wire::origin::gathered;
            port_argument& given = asked.ports[one.port];
            for (const wire& from : sources_of(pipeline_, one.given)) {
                if (one.mapped && gathers)
                    given.addresses.push_back(element_address(i, position));
                else if (one.mapped)
                    given = element_of(i, position);
                else if (!gathers && from.from == wire::origin::input &&
                         (whole(i).collection != collection::none ||
                          (has_fields(from) && given.is_given())))
                    given = whole(i);
                else if (!gathers && !given.is_given() && from.from == wire::origin::input &&
                         pipeline_.ports[from.node].has_default)
                    // Kubeflow fills a default in, and drops a null.
                    given = port_argument::to(value_address::form::json, "null");
                ++i;
            }
            if (gathers) given.collection = collection::list;
        }
        return asked;
    }

private:
    /// Whether it is a parameter of the pipeline, whose default may differ from the step's.
    bool has_fields(const wire& from) const {
        return from.from == wire::origin::input &&
               pipeline_.ports[from.node].role == port_role::parameter &&
               has_nested_fields(*from.type);
    }

    std::string label_of(std::size_t i) const {
        return concat({pipeline_.task_names[task_], ": ", seen.port_of(i).label()});
    }

    box load(std::size_t i, const schema& type) {
        const port_argument& given = whole(i);
        try {
            keepalive kept;
            return loader(file_formats, seen.port_of(i).codecs, kept)
                .load(type, *open_argument(given, placeholder_store_));
        } catch (...) {
            rethrow_at(exit_code::bad_input, {label_of(i)});
        }
    }

    /// The parts of an input. Nothing if it is a parameter, or a list that is stored as one file.
    std::optional<partition> parts_of(std::size_t i) {
        const port_argument& given = whole(i);
        try {
            return parts_to_map(*open_argument(given, placeholder_store_), *seen.sources[i].type);
        } catch (...) {
            rethrow_at(exit_code::bad_input, {label_of(i)});
        }
    }

    element_list elements_of(std::size_t i) {
        const port_argument& all = whole(i);
        try {
            digester digests(placeholder_store_, pipeline_.name, digest_trust::only_own);
            return split_argument(all, seen.port_of(i), *seen.sources[i].type, placeholder_store_,
                                  digests);
        } catch (...) {
            rethrow_at(exit_code::bad_input, {label_of(i)});
        }
    }

    port_argument element_of(std::size_t i, std::size_t position) {
        const wire& from = seen.sources[i];
        const port_argument& all = whole(i);
        const bool is_skipped = all.is_inline() && all.addresses[0].where == "null";
        if (from.each == wire::spread::whole || is_skipped) return all;
        for (std::size_t axis = 0; axis < seen.axes.size(); ++axis)
            if (from.each == wire::spread::by_axis &&
                seen.sources[seen.axes[axis]].axis == from.axis) {
                position = layout_.value().at(position)[axis];
                break;
            }
        if (all.collection == collection::none) return {all.addresses, collection::none, position};
        if (position >= all.addresses.size())
            fail(exit_code::bad_input, {label_of(i), ": it has no element ", position});
        return {{all.addresses[position]}};
    }

    /// An element as one of several values that a port gathers.
    value_address element_address(std::size_t i, std::size_t position) {
        const port_argument own = element_of(i, position);
        value_address at =
            own.is_given() ? own.addresses[0] : value_address{value_address::form::json, "null"};
        at.index = {};
        if (!own.position) return at;
        if (const std::optional<partition> all = own.is_inline() ? std::nullopt : parts_of(i)) {
            at.child = all->parts.at(*own.position).file;
            at.format = {};
            return at;
        }
        const document list = to_document(load(i, *seen.sources[i].type).ref());
        return {value_address::form::json, to_json(list.items().at(*own.position))};
    }

    const pipeline_description& pipeline_;
    std::size_t task_;
    const executor_input& input_;
    const store_backend& placeholder_store_;
    std::vector<const schema*> whole_types_;
    std::vector<std::optional<port_argument>> wholes_;
    std::optional<map_layout> layout_;
};

} // namespace stepbind::detail
