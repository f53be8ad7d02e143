// Making the jobs of a map, and dealing each its elements.
#pragma once

#include <stepbind/runtime/engine/task_plan.hpp>
#include <stepbind/runtime/engine/wire_values.hpp>

namespace stepbind::detail {

template <class = on_demand>
class dealer {
public:
    dealer(wire_values<>& wires, task_plan& plan)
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
        plan_.jobs.resize(count_jobs());
        for (std::size_t axis = 1; axis < axes_.size() && !group_.is_crossed; ++axis)
            warn_of_shifted_names(columns_[axes_[0]], columns_[axes_[axis]]);
        for (std::size_t i = 0; i < plan_.jobs.size(); ++i) {
            const extents chosen =
                group_.is_crossed ? combination_at(i, sizes_) : extents(sizes_.size(), i);
            place(plan_.jobs[i], chosen);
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
        column made{group_.is_pipeline ? "an input of its pipeline" : port.label()};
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
        sizes_.push_back(columns_[found].elements.size());
    }

    std::size_t count_jobs() const {
        for (std::size_t i = 0; i < axes_.size() && !group_.is_crossed; ++i)
            if (sizes_[i] != sizes_[0])
                fail(exit_code::bad_input,
                     {task_, ": ", columns_[axes_[i]].label, " has ", sizes_[i],
                      " parts or elements, where another input has ", sizes_[0]});
        try {
            const std::size_t count = group_.is_crossed ? volume(sizes_) : sizes_.at(0);
            check_part_count(count);
            return count;
        } catch (...) {
            rethrow_at(exit_code::bad_input, {task_});
        }
    }

    /// Lists are paired by position. A name that both have, at different positions, is usually a
    /// slip. It is not refused, since a step may compare each frame with the next.
    void warn_of_shifted_names(const column& first, const column& second) const {
        const auto stem_in = [](const std::string& label) {
            return label.substr(0, label.size() - file_name_of(label).size() +
                                       short_stem_of(label).size());
        };
        std::map<std::string, std::size_t> positions;
        for (std::size_t i = 0; i < second.elements.size(); ++i)
            if (const std::string& label = second.elements[i].address.label; !label.empty())
                positions[stem_in(label)] = i;
        for (std::size_t i = 0; i < first.elements.size(); ++i) {
            const std::string& label = first.elements[i].address.label;
            const std::string& partner = second.elements[i].address.label;
            const auto namesake = positions.find(stem_in(label));
            if (namesake == positions.end() || stem_in(partner) == stem_in(label)) continue;
            return report({task_, ": warning: a map pairs its lists by position, so ", cite(label),
                           " is paired with ", cite(partner), ", not with ",
                           cite(second.elements[namesake->second].address.label), "\n"});
        }
    }

    /// Gives a job its label, and the index of its parts.
    void place(planned_job& one, const extents& chosen) {
        std::string labels;
        bool has_label = false;
        for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
            const column& from = columns_[axes_[axis]];
            const value_address& at = from.elements[chosen[axis]].address;
            if (group_.is_crossed)
                append(labels,
                       {axis > 0 ? "," : "", at.label.empty() ? concat({chosen[axis]}) : at.label});
            else if (!has_label)
                labels = at.label;
            has_label = has_label || !at.label.empty();
            if (group_.is_crossed || at.index.empty()) continue;
            if (one.index.empty()) one.index = at.index;
            if (at.index != one.index)
                fail(exit_code::bad_input,
                     {task_, ": ", from.label, " has part ", spell_extents(at.index),
                      " where another input has part ", spell_extents(one.index)});
        }
        if (!has_label) return;
        labels = printable(labels, "");
        const std::size_t uses = ++label_uses_[labels];
        one.label = uses > 1 ? concat({labels, "#", uses}) : labels;
    }

    static void give(planned_job& one, const element& item) {
        if (one.location.empty()) one.location = item.address.location;
        one.elements.push_back(item);
    }

    wire_values<>& wires_;
    task_plan& plan_;
    const step_description& step_;
    const map_group& group_;
    const std::string& task_;
    std::vector<column> columns_;   ///< Those that are dealt out, and then any other axes.
    std::vector<std::size_t> axes_; ///< The column of each.
    extents sizes_;
    std::map<std::string, std::size_t> label_uses_;
};

} // namespace stepbind::detail
