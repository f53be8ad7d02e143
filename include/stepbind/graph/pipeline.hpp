// A pipeline, in either form, and its check at compile time.
#pragma once

#include <stepbind/graph/graph.hpp>

namespace stepbind {
namespace detail {

struct graph_access {
    static constexpr std::size_t every_task = graph::every_task;

    static constexpr wire wire_of(const handle& value) { return value.wire_; }

    /// Runs a pipeline's wiring. `pipeline` and `info` are null in the compiler.
    template <class Pipeline>
    static constexpr sentence run_wiring(const Pipeline* pipeline, pipeline_description* info,
                                         graph_data& data, std::size_t only = every_task) {
        wiring_scope outermost{task_name(Pipeline::name)};
        wiring wires(Pipeline::name, outermost);
        graph made(wires, info, only);
        Pipeline::wire_up(made, pipeline);
        data = std::move(wires.graph);
        data.inputs = std::move(outermost.declared);
        data.outputs = std::move(outermost.outputs);
        return wires.silenced ? sentence() : wires.fault;
    }

    template <class Pipeline>
    static pipeline_description describe(const Pipeline& pipeline, std::size_t only = every_task) {
        pipeline_description info{{Pipeline::name, pipeline.description}};
        run_wiring(&pipeline, &info, info.graph, only);
        for (const named_wire& output : info.graph.outputs) {
            port_description& port =
                info.ports.emplace_back(info.steps[output.given.node].ports[output.given.port]);
            port.name = output.name;
            port.role = role::output;
        }
        return info;
    }

    /// Wires steps and pipelines by equal names.
    class by_name {
    public:
        constexpr explicit by_name(graph& target) : graph_(target) {}

        template <class Item>
        constexpr void add(const Item* item) {
            if constexpr (is_step<Item> || pipeline_like<Item>) {
                const task_name name(Item::name, std::source_location());
                std::vector<checked_port> ports;
                if (!graph_.skims()) list_ports_of(item, ports);
                std::vector<named_wire> given;
                for (std::size_t i = 0; i < ports.size(); ++i)
                    if (!is_output(ports[i].role))
                        given.push_back({ports[i].name, source_for(item, ports, i)});
                const task made = graph_.place(name, item, given, false);
                for (const checked_port& port : ports)
                    if (is_output(port.role))
                        note_output(name, ports, port, wire_of(made.output(port.name)));
            } else {
                graph_.place(task_name("unnamed", std::source_location()), item, {}, false);
            }
        }

        constexpr void finish() {
            for (const named_wire& output : latest_)
                graph_.wiring_.publish(output.name, output.given);
        }

    private:
        template <class Item>
        static constexpr void list_ports_of([[maybe_unused]] const Item* item,
                                            std::vector<checked_port>& ports) {
            if constexpr (is_step<Item>) {
                for (const checked_port& port : typed_step<Item>::ports) ports.push_back(port);
            } else {
                graph_data data;
                if (std::is_constant_evaluated())
                    run_wiring(item, nullptr, data);
                else
                    data = graph_of(*item);
                ports.swap(data.inputs);
                for (const named_wire& output : data.outputs)
                    ports.push_back({role::output, output.name});
            }
        }

        template <class Pipeline>
        static graph_data graph_of(const Pipeline& pipeline) {
            return describe(pipeline).graph;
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
                declared[position].type->element->id == ports[i].type->id)
                declared[position] = ports[i];
            const checked_port facts = is_new ? ports[i] : declared[position];
            const wire given = wire_of(graph_.declare(facts, {}));
            if (!is_new && !ports[i].has_default && !ports[i].may_be_absent)
                declared[position].has_default = false;
            if (graph_.records() && !graph_.wiring_.scope->nested)
                merge_port(graph_.info_->ports[position], declared[position], *item, i, is_new);
            return given;
        }

        /// A parameter keeps a default only if every step that takes it has the same one.
        template <class Item>
        static void merge_port(port_description& merged, const checked_port& facts,
                               const Item& item, std::size_t i, bool is_new) {
            port_description its;
            if constexpr (is_step<Item>)
                its = typed_step<Item>::describe(item).ports[i];
            else
                its = describe(item).ports[i];
            const bool agrees =
                its.has_default && (is_new || (merged.has_default &&
                                               to_json(merged.fallback) == to_json(its.fallback)));
            static_cast<checked_port&>(merged) = facts;
            merged.has_default = agrees;
            merged.fallback = agrees ? its.fallback : document();
            if (merged.notes.doc.empty()) merged.notes = its.notes;
            if (merged.allowed.empty()) merged.allowed = its.allowed;
        }

        constexpr void note_output(const task_name& name, std::span<const checked_port> ports,
                                   const checked_port& port, const wire& given) {
            wiring& wires = graph_.wiring_;
            if (find_port(wires.scope->declared, port.name, false) < wires.scope->declared.size())
                wires.refuse(name, port,
                             sentence() << "is read before any step makes it, so it is the "
                                           "pipeline's input; reorder the steps or rename it");
            for (named_wire& earlier : latest_) {
                if (earlier.name != port.name) continue;
                if (find_port(ports, port.name, false) == ports.size())
                    wires.refuse(
                        name, port,
                        sentence()
                            << "would replace an earlier step's without reading it; rename one");
                earlier.given = given;
                return;
            }
            latest_.push_back({port.name, given});
        }

        graph& graph_;
        std::vector<named_wire> latest_;
    };
};

template <class Item>
concept wiring_lambda =
    !is_step<Item> && !pipeline_like<Item> && std::is_invocable_v<const Item&, graph&>;

template <class... Items>
concept wired_by_lambda = sizeof...(Items) == 1 && (wiring_lambda<Items> && ...);

template <fixed_string Name, class... Items>
struct bound_pipeline {
    using is_pipeline = void;
    static constexpr std::string_view name = Name.view();

    hana::basic_tuple<Items...> items;
    std::string_view description{};

    /// This pipeline, described in `--help` and in exported specs.
    constexpr bound_pipeline doc(std::string_view text) const { return {items, text}; }

    static constexpr void wire_up(graph& target, [[maybe_unused]] const bound_pipeline* self) {
        if constexpr (wired_by_lambda<Items...>) {
            (Items()(target), ...);
        } else {
            graph_access::by_name wires(target);
            if (std::is_constant_evaluated())
                (wires.add(static_cast<const Items*>(nullptr)), ...);
            else
                hana::for_each(self->items, [&](const auto& item) { wires.add(&item); });
            wires.finish();
        }
    }
};

template <fixed_string Name, class... Items>
inline constexpr sentence pipeline_verdict = [] {
    if constexpr (wired_by_lambda<Items...> && !(std::is_default_constructible_v<Items> && ...)) {
        return about("pipeline", Name.view())
               << "the lambda captures something; declare its steps constexpr at namespace scope";
    } else {
        graph_data data;
        return graph_access::run_wiring<bound_pipeline<Name, Items...>>(nullptr, nullptr, data);
    }
}();

} // namespace detail

/// Steps, wired by equal names, or one captureless lambda that takes `sb::graph&` and wires them by
/// handles. A wire that does not fit is one compile error.
template <detail::fixed_string Name, class... Items>
constexpr auto pipeline([[maybe_unused]] Items... items)
    -> detail::checked<detail::pipeline_verdict<Name, Items...>,
                       detail::bound_pipeline<Name, Items...>> {
    if constexpr (detail::pipeline_verdict<Name, Items...>.empty())
        return {boost::hana::make_basic_tuple(items...)};
    else
        return {};
}

} // namespace stepbind
