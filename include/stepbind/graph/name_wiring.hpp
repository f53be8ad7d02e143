// Wiring steps and pipelines by equal names.
#pragma once

#include <stepbind/core/edit_distance.hpp>
#include <stepbind/graph/access.hpp>

namespace stepbind::detail {

class name_wiring {
public:
    constexpr explicit name_wiring(graph& target) : graph_(target) {}

    template <class Item>
    constexpr void add(const Item* item) {
        if constexpr (step_like<Item> || pipeline_like<Item>) {
            const task_name name(Item::name, task_name::source_line{0});
            std::vector<checked_port> ports;
            if (!graph_.skims()) list_ports_of(item, ports);
            std::vector<named_wire> given;
            for (std::size_t i = 0; i < ports.size(); ++i) {
                if (is_output(ports[i].role)) continue;
                if (std::is_constant_evaluated()) check_spelling(name, ports, ports[i]);
                given.push_back({ports[i].name, source_for(item, ports, i)});
            }
            const task made = graph_.add_item(name, item, given, task_form::single);
            for (const checked_port& port : ports)
                if (is_output(port.role))
                    note_output(name, ports, port, made.output(port.name).wire_);
        } else {
            graph_.add_item(task_name("unnamed", task_name::source_line{0}), item, {},
                            task_form::single);
        }
    }

    constexpr void finish() {
        for (const named_wire& output : latest_) graph_.wiring_.publish(output.name, output.given);
    }

private:
    template <class Item>
    static constexpr void list_ports_of([[maybe_unused]] const Item* item,
                                        std::vector<checked_port>& ports) {
        if constexpr (step_like<Item>) {
            for (const checked_port& port : typed_step<Item>::ports) ports.push_back(port);
        } else {
            graph_data data;
            if (std::is_constant_evaluated())
                graph_access::run_wiring(item, nullptr, data);
            else
                data = graph_of(*item);
            ports.swap(data.inputs);
            for (const named_wire& output : data.outputs)
                ports.push_back({port_role::output, output.name});
        }
    }

    template <class Pipeline>
    static graph_data graph_of(const Pipeline& pipeline) {
        return graph_access::record(pipeline).graph;
    }

    /// `x_min`, `min_x` and `day1` are no slips for `y_min`, `min_y` and `day2`.
    static constexpr bool is_slip(std::string_view one, std::string_view other) {
        if (folded_hash(one) == folded_hash(other)) return true;
        const std::size_t size = std::min(one.size(), other.size());
        if (size < 3 || edit_distance(one, other) > 1) return false;
        if (one.size() != other.size()) return true;
        if (one.substr(1) == other.substr(1)) return false;
        return one.back() == other.back() || (is_letter(one.back()) && is_letter(one[size - 2]));
    }

    /// A misspelt port that needs a value fails at launch. Any other would just go without.
    constexpr void check_spelling(const task_name& name, std::span<const checked_port> ports,
                                  const checked_port& port) {
        if (port.is_required()) return;
        for (const named_wire& output : latest_)
            if (output.name == port.name) return;
        for (const named_wire& output : latest_)
            if (find_port(ports, output.name, false) == ports.size() &&
                fit_whole(output.given, port).fits && is_slip(port.name, output.name))
                graph_.wiring_.refuse(
                    name, port,
                    sentence() << "is made by no step, and looks like the output `" << output.name
                               << "`; give both that name, or if they differ, "
                                  "wire the steps by handles");
    }

    template <class Item>
    constexpr wire source_for(const Item* item, std::span<const checked_port> ports,
                              std::size_t i) {
        for (const named_wire& output : latest_)
            if (output.name == ports[i].name) return output.given;
        std::vector<checked_port>& declared = graph_.wiring_.scope->declared;
        const std::size_t position = find_port(declared, ports[i].name, false);
        const bool is_new = position == declared.size();
        // The pipeline needs a value if any of its steps does.
        if (!is_new && declared[position].may_be_absent &&
            same_type(*declared[position].type->element, *ports[i].type))
            declared[position] = ports[i];
        const checked_port facts = is_new ? ports[i] : declared[position];
        const wire given = graph_.declare(facts, {}).wire_;
        if (!is_new && !ports[i].has_default && !ports[i].may_be_absent)
            declared[position].has_default = false;
        if (graph_.records() && !graph_.wiring_.scope->nested)
            merge_port(graph_.recording_->ports[position], declared[position], *item, i, is_new);
        return given;
    }

    /// A parameter keeps a default only if every step that takes it has the same one.
    template <class Item>
    static void merge_port(port_description& merged, const checked_port& facts, const Item& item,
                           std::size_t i, bool is_new) {
        port_description its;
        if constexpr (step_like<Item>)
            its = typed_step<Item>::describe(item).ports[i];
        else
            its = graph_access::record(item).ports[i];
        const bool agrees =
            its.has_default &&
            (is_new || (merged.has_default && same_literal(merged.fallback, its.fallback)));
        static_cast<checked_port&>(merged) = facts;
        merged.has_default = agrees;
        merged.fallback = agrees ? its.fallback : nullptr;
        if (merged.options.doc.empty()) merged.options.doc = its.options.doc;
        if (merged.options.carrier == carrier::by_type) {
            merged.options.carrier = its.options.carrier;
            merged.options.artifact_type = its.options.artifact_type;
        }
        if (merged.allowed.empty()) merged.allowed = its.allowed;
    }

    constexpr void note_output(const task_name& name, std::span<const checked_port> ports,
                               const checked_port& port, const wire& given) {
        wiring& wires = graph_.wiring_;
        if (find_port(wires.scope->declared, port.name, false) < wires.scope->declared.size())
            wires.refuse(
                name, port,
                sentence()
                    << "is read before any step makes it, so it is the "
                       "pipeline's input; reorder the steps or rename it, or wire them by handles");
        for (named_wire& earlier : latest_) {
            if (earlier.name != port.name) continue;
            if (find_port(ports, port.name, false) == ports.size())
                wires.refuse(
                    name, port,
                    sentence() << "would replace an earlier step's without reading it; rename one");
            earlier.given = given;
            return;
        }
        latest_.push_back({port.name, given});
    }

    graph& graph_;
    std::vector<named_wire> latest_;
};

} // namespace stepbind::detail
