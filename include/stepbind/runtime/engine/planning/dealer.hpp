// Making the jobs of a map, and dealing each its elements.
#pragma once

#include <stepbind/runtime/engine/planning/map_layout.hpp>
#include <stepbind/runtime/engine/planning/task_plan.hpp>
#include <stepbind/runtime/engine/planning/wire_values.hpp>

namespace stepbind::detail {

class dealer {
public:
    dealer(wire_values& wires, task_plan& plan)
        : wires_(wires), plan_(plan), step_(wires.pipeline.steps[plan.task]),
          group_(*group_of(wires.pipeline, plan.task)),
          task_(wires.pipeline.task_names[plan.task]) {}

    void deal() {
        for (const link& one : links_of(wires_.pipeline, plan_.task))
            if (one.mapped)
                for (const wire& from : sources_of(wires_.pipeline, one.given)) {
                    columns_.push_back(column_of(step_.ports[one.port], from));
                    plan_.mapped_ports.push_back(one.port);
                }
        const std::size_t dealt = columns_.size();
        for (const wire& axis : group_.axes) add_axis(axis);
        const map_layout layout = lay_out();
        plan_.jobs.resize(layout.size());
        for (std::size_t i = 0; i < plan_.jobs.size(); ++i) {
            const extents chosen = layout.at(i);
            plan_.jobs[i].index = layout.index_at(i);
            plan_.jobs[i].label = numbered(layout.label_at(i));
            for (const column& one : std::span(columns_).first(dealt))
                give(plan_.jobs[i], one.elements.at(one.is_shared              ? 0
                                                    : one.axis < chosen.size() ? chosen[one.axis]
                                                                               : i));
        }
    }

private:
    /// The elements of one wire.
    struct column {
        std::string label;
        std::vector<element> elements{};
        std::size_t axis = SIZE_MAX; ///< Its place among the group's axes, if it is one.
        bool is_shared = false;      ///< It has one element, which every job gets.
    };

    column column_of(const port_description& port, const wire& from) {
        column made{group_.is_pipeline ? source_port(wires_.pipeline, from).label() : port.label()};
        made.is_shared = from.each == wire::share::whole || wires_.is_missing(from);
        if (made.is_shared) {
            const port_argument whole = wires_.resolve(from, collection::none);
            made.elements = {{whole.is_given() ? whole.addresses.at(0)
                                               : value_address{value_address::form::json, "null"}}};
            return made;
        }
        made.elements = wires_.elements_of(plan_.task, port, from);
        for (std::size_t i = 0; i < group_.axes.size(); ++i)
            if (from.each == wire::share::by_axis && group_.axes[i].axis == from.axis)
                made.axis = i;
        return made;
    }

    /// A task of a mapped pipeline runs for each element even of the axes that it does not take.
    void add_axis(const wire& axis) {
        std::size_t found = 0;
        while (found < columns_.size() && columns_[found].axis != axes_.size()) ++found;
        if (found == columns_.size())
            columns_.push_back(column_of({{.name = "elements", .type = axis.type}}, axis));
        axes_.push_back(found);
    }

    map_layout lay_out() const try {
        std::vector<map_axis> axes;
        for (const std::size_t i : axes_) {
            axes.push_back(axis_of(columns_[i].label, columns_[i].elements));
        }
        return {group_, std::move(axes)};
    } catch (...) {
        rethrow_at(exit_code::bad_input, {task_});
    }

    std::string numbered(const std::string& label) {
        const std::size_t uses = label.empty() ? 0 : ++label_uses_[label];
        return uses > 1 ? concat({label, "#", uses}) : label;
    }

    static void give(planned_job& one, const element& item) {
        if (one.location.empty()) one.location = item.address.location;
        one.elements.push_back(item);
    }

    wire_values& wires_;
    task_plan& plan_;
    const step_description& step_;
    const map_group& group_;
    const std::string& task_;
    std::vector<column> columns_;   ///< Those that are dealt out, and then any other axes.
    std::vector<std::size_t> axes_; ///< The column of each.
    std::map<std::string, std::size_t> label_uses_;
};

} // namespace stepbind::detail
