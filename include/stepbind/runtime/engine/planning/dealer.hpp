// The jobs of a map, and the elements that each one gets.
#pragma once

#include <stepbind/runtime/engine/planning/map_layout.hpp>
#include <stepbind/runtime/engine/planning/titles.hpp>
#include <stepbind/runtime/engine/planning/wire_values.hpp>

namespace stepbind::detail {

class dealt_map {
public:
    /// The port that each of a job's elements is for. One that gathers several is here for each.
    std::vector<std::size_t> ports;

    dealt_map(wire_values& wires, std::size_t task) {
        const map_group& group = *group_of(wires.pipeline, task);
        for (const link& one : links_of(wires.pipeline, task))
            if (one.mapped)
                for (const wire& from : sources_of(wires.pipeline, one.given)) {
                    columns_.push_back(
                        column_of(wires, task, wires.pipeline.steps[task].ports[one.port], from));
                    ports.push_back(one.port);
                }
        std::vector<map_axis> axes;
        for (const wire& axis : group.axes) {
            // Count this axis even if the task does not read it, as in a mapped pipeline.
            const auto found = std::ranges::find(columns_, axes.size(), &column::axis);
            const column& its =
                found != columns_.end()
                    ? *found
                    : columns_.emplace_back(
                          column_of(wires, task, {{.name = "elements", .type = axis.type}}, axis));
            axes.push_back(axis_of(its.label, its.elements));
        }
        try {
            layout_.emplace(group, std::move(axes));
        } catch (...) {
            rethrow_at(exit_code::bad_input, {wires.pipeline.task_names[task]});
        }
    }

    /// Each has its index and its label, and no key yet.
    std::vector<listed_job> jobs() const {
        std::vector<listed_job> all(layout_->size());
        std::map<std::string, std::size_t> uses;
        for (std::size_t i = 0; listed_job & one : all) {
            one.index = layout_->index_at(i);
            one.label = layout_->label_at(i++);
            if (const std::size_t used = one.label.empty() ? 0 : ++uses[one.label]; used > 1)
                append(one.label, {"#", used});
        }
        return all;
    }

    /// What each element of each list is called. Empty unless it is a cross.
    std::vector<name_list> titles(const map_group& group, const redactor& hidden) const {
        std::vector<name_list> all;
        for (std::size_t i = 0; group.is_crossed && i < group.axes.size(); ++i)
            if (const auto its = std::ranges::find(columns_, i, &column::axis);
                its != columns_.end())
                all.push_back(titles_of(group.arguments[group.axes[i].axis], *group.axes[i].type,
                                        its->elements, hidden));
        return all.size() == group.axes.size() ? all : std::vector<name_list>();
    }

    /// `which` is a place in `ports`.
    element element_at(std::size_t job, std::size_t which) const {
        return columns_[which].elements.at(position_of(job, which));
    }

    /// Gives an address to each of a job's elements that has none, since it is inside one file.
    void write_elements(std::size_t job, function_ref<value_address(const element&)> write) {
        for (std::size_t which = 0; which < ports.size(); ++which) {
            if (columns_[which].elements.stored.empty()) continue;
            element& item = columns_[which].elements.stored.at(position_of(job, which));
            if (item.write) item.address = write(item);
            item.write = {};
        }
    }

    /// Frees the lists that were loaded to be written.
    void stop_writing() {
        for (column& one : columns_)
            for (element& item : one.elements.stored) item.write = {};
    }

private:
    /// The elements of one wire.
    struct column {
        std::string label;
        element_list elements{};
        std::size_t axis = SIZE_MAX; ///< Its place among the group's axes, if it is one.
        bool is_shared = false;      ///< It has one element, which every job gets.
    };

    static column column_of(wire_values& wires, std::size_t task, const port_description& port,
                            const wire& from) {
        const map_group& group = *group_of(wires.pipeline, task);
        column made{group.is_pipeline && from.from != wire::origin::literal
                        ? source_port(wires.pipeline, from).label()
                        : port.label()};
        made.is_shared = from.each == wire::spread::whole || wires.is_missing(from);
        if (made.is_shared) {
            const wire_value whole = wires.resolve(from, collection::none);
            made.elements.stored = {{whole.is_given()
                                         ? whole.at(0)
                                         : value_address{value_address::form::json, "null"}}};
            return made;
        }
        made.elements = wires.elements_of(task, port, from);
        for (std::size_t i = 0; i < group.axes.size(); ++i)
            if (from.each == wire::spread::by_axis && group.axes[i].axis == from.axis)
                made.axis = i;
        return made;
    }

    std::size_t position_of(std::size_t job, std::size_t which) const {
        const column& one = columns_[which];
        return one.is_shared ? 0 : one.axis != SIZE_MAX ? layout_->at(job).at(one.axis) : job;
    }

    std::vector<column> columns_; ///< Those that are dealt out, and then any other axes.
    std::optional<map_layout> layout_;
};

} // namespace stepbind::detail
