// The graph that a pipeline's lambda fills.
#pragma once

#include <stepbind/graph/handles.hpp>
#include <stepbind/graph/pipeline_like.hpp>
#include <stepbind/step/describe.hpp>

namespace stepbind {

/// Collects a pipeline's inputs, tasks and outputs.
class graph {
public:
    /// A stored value that the pipeline takes. A `std::optional` may be absent.
    template <class T>
    constexpr handle input(std::string_view name) {
        return declare(detail::checked_port_of<detail::owner_of<T>>(port_role::input, name), {});
    }
    /// A value given at launch.
    template <class T>
    constexpr handle param(std::string_view name) {
        return declare(parameter_port<T>(name, false), {});
    }
    /// The same with a default: a literal, or a captureless lambda that returns it.
    template <class T, class Default>
    constexpr handle param(std::string_view name, Default fallback) {
        const detail::checked_port port = parameter_port<T>(name, true);
        const detail::wire given = literal_wire(fallback);
        if (const detail::sentence why = detail::check_literal(given, *port.type);
            !why.empty() && !skims())
            wiring_.refuse(detail::sentence() << "parameter `" << name << "` " << why.view());
        const handle declared = declare(port, given);
        if (records() && !wiring_.scope->nested)
            require_one_default(recording_->ports[declared.wire_.node],
                                recording_->literals[given.node]);
        return declared;
    }

    /// Adds a step or a pipeline as a task. Each argument is `sb::arg<"port"> = value`, where the
    /// value is a handle, a literal, or several handles that gather into a std::vector.
    template <class Item, class... Arguments>
    constexpr task add(detail::task_name name, const Item& item, const Arguments&... arguments) {
        return add_as(detail::task_form::single, name, item, arguments...);
    }

    /// Runs a step or a pipeline once for each part or element of the arguments that are a
    /// partitioned value, or a list, of their port's type; the others are shared. Its outputs feed
    /// a std::vector, another map or, if made from parts, an `sb::partitioned`. Lists of files are
    /// paired by their names.
    template <class Item, class... Arguments>
    constexpr task map(detail::task_name name, const Item& item, const Arguments&... arguments) {
        return add_as(detail::task_form::map, name, item, arguments...);
    }

    /// Like `map`, for every combination of those arguments' elements. The last varies fastest.
    template <class Item, class... Arguments>
    constexpr task cross(detail::task_name name, const Item& item, const Arguments&... arguments) {
        return add_as(detail::task_form::cross, name, item, arguments...);
    }

    /// Adds a step that runs after all other tasks, whatever became of them. Its function may take
    /// an `sb::run_status`. A task's output fits only an optional port of it.
    template <class Step, class... Arguments>
    constexpr task finally(detail::task_name name, const Step& step,
                           const Arguments&... arguments) {
        return add_as(detail::task_form::last, name, step, arguments...);
    }

    /// Makes `value` land in the store as `name`.
    constexpr void output(std::string_view name, const handle& value) {
        if (!skims()) wiring_.publish(name, value.wire_);
    }

private:
    friend detail::graph_access;
    template <fixed_string, class...>
    friend struct basic_pipeline;
    friend class detail::name_wiring;

    /// `recording` is filled at run time. With `only`, it gets just that task's step.
    constexpr graph(detail::wiring& wiring, detail::pipeline_recording* recording, std::size_t only)
        : wiring_(wiring), recording_(recording), only_(only) {
        wiring.skims = only != detail::every_task;
    }

    constexpr bool skims() const { return wiring_.skims; }
    constexpr bool records() const { return !std::is_constant_evaluated() && !skims(); }

    template <class T>
    constexpr detail::checked_port parameter_port(std::string_view name, bool has_default) {
        if (!detail::is_plain(detail::schema_of<detail::owner_of<T>>))
            wiring_.refuse(detail::sentence()
                           << "parameter `" << name
                           << "` must be plain data that JSON can spell; make it a g.input");
        return detail::checked_port_of<detail::owner_of<T>>(port_role::parameter, name,
                                                            has_default);
    }

    constexpr handle declare(const detail::checked_port& port, const detail::wire& fallback) {
        if (skims()) return {};
        const detail::wire given = wiring_.declare(port, fallback);
        if (!records() || wiring_.scope->nested) return handle(given);
        if (given.node == recording_->ports.size()) record_input(port, fallback);
        return handle(given, recording_);
    }

    static void require_one_default(const detail::port_description& port,
                                    const detail::kept_literal& fallback) {
        if (!port.has_default || !detail::same_literal(port.fallback, fallback))
            detail::fail(exit_code::usage,
                         {port.label(), " is declared twice, with different defaults"});
    }

    void record_input(const detail::checked_port& port, const detail::wire& fallback) {
        detail::port_description& added =
            recording_->ports.emplace_back(detail::port_description{port});
        added.codecs.entries = port.entries;
        if (fallback.from == detail::wire::origin::literal)
            added.fallback = recording_->literals[fallback.node];
    }

    template <class Literal>
    constexpr detail::wire literal_wire(const Literal& value) {
        const detail::schema& type = detail::schema_of<detail::literal_type<Literal>>;
        detail::wire given{detail::wire::origin::literal, literal_count_++, 0, &type, &type};
        if constexpr (std::is_integral_v<Literal> && !std::is_same_v<Literal, bool>) {
            given.is_known_integer = true;
            given.negative = std::cmp_less(+value, 0);
            given.magnitude = given.negative ? 0 - static_cast<std::uint64_t>(value)
                                             : static_cast<std::uint64_t>(value);
        }
        if (records())
            recording_->literals.push_back(detail::keep_whole_literal(detail::evaluate(value)));
        return given;
    }

    template <class Value>
    constexpr detail::wire to_wire(const Value& value) {
        if (skims()) return {};
        if constexpr (std::is_same_v<Value, handle>) {
            return value.wire_;
        } else if constexpr (requires {
                                 { *value.begin() } -> std::convertible_to<const handle&>;
                             }) {
            std::vector<detail::wire> wires;
            for (const handle& one : value) wires.push_back(one.wire_);
            return wiring_.gather(std::move(wires));
        } else {
            return literal_wire(value);
        }
    }

    template <class Item, class... Arguments>
    constexpr task add_as(detail::task_form form, const detail::task_name& name, const Item& item,
                          const Arguments&... arguments) {
        const std::array<detail::named_wire, sizeof...(Arguments)> given{
            detail::named_wire{Arguments::name, to_wire(arguments.value)}...};
        return add_item(name, &item, given, form);
    }

    /// `item` is null in the compiler when only its type is at hand.
    template <class Item>
    constexpr task add_item(const detail::task_name& name, [[maybe_unused]] const Item* item,
                            [[maybe_unused]] std::span<const detail::named_wire> given,
                            [[maybe_unused]] detail::task_form form) {
        task made(wiring_, name);
        made.range_.first = wiring_.graph.tasks.size();
        made.form_ = form;
        if constexpr (detail::is_refused<Item>) {
            wiring_.silenced = true;
        } else if constexpr (pipeline_like<Item>) {
            if (form == detail::task_form::last)
                wiring_.refuse(name, detail::sentence()
                                         << "g.finally takes a step, not a pipeline; "
                                            "add each of its steps");
            nest(made, item, given, form);
        } else if constexpr (!step_like<Item>) {
            wiring_.refuse(name,
                           detail::sentence()
                               << "it is neither a step nor a pipeline; declare it with sb::step");
        } else if constexpr (!detail::typed_step<Item>::verdict.empty()) {
            if (wiring_.fault.empty()) wiring_.fault = detail::typed_step<Item>::verdict;
        } else {
            if (detail::typed_step<Item>::takes_status && form != detail::task_form::last)
                wiring_.refuse(name, detail::sentence() << "its function takes an sb::run_status; "
                                                           "add it with g.finally");
            if (!skims()) wiring_.add_task(name, detail::typed_step<Item>::ports, given, form);
            if (records() || (skims() && skimmed_++ == only_)) record_step(name, *item, form);
        }
        made.range_.end = wiring_.graph.tasks.size();
        return made;
    }

    template <class Pipeline>
    constexpr void nest(task& made, const Pipeline* pipeline,
                        std::span<const detail::named_wire> given, detail::task_form form) {
        const bool is_mapped = detail::is_map(form) && !skims();
        if (!skims()) wiring_.claim_name(made.name_);
        if (is_mapped) wiring_.open_map(made.name_, form, true);
        detail::wiring_scope inner{
            made.name_, made.name_.hash(wiring_.scope->hash), true, given, {}, {}, wiring_.scope,
            is_mapped};
        wiring_.scope = &inner;
        Pipeline::wire_up(*this, pipeline);
        wiring_.scope = inner.outer;
        if (!skims()) wiring_.check_arguments(made.name_, inner.declared, given);
        if (is_mapped) wiring_.close_map(made.name_, made.range_.first, inner.outputs);
        made.is_pipeline_ = true;
        made.outputs_ = wiring_.nested_outputs.size();
        wiring_.nested_outputs.push_back(std::move(inner.outputs));
    }

    /// The step is copied, since it may be a temporary such as `train.with(codec)`.
    template <class Step>
    void record_step(const detail::task_name& name, const Step& step, detail::task_form form) {
        const auto copy = std::make_shared<const Step>(step);
        recording_->step_copies.push_back(copy);
        detail::step_description& described =
            recording_->steps.emplace_back(detail::typed_step<Step>::describe_task(*copy));
        described.options.pure = described.options.pure || all_pure_;
        described.options.cached = described.options.cached && form != detail::task_form::last;
        described.origin = detail::typed_step<Step>::origin_of(step);
        recording_->task_names.push_back(full_name(name, *wiring_.scope));
    }

    static std::string full_name(const detail::task_name& name, const detail::wiring_scope& scope) {
        detail::sentence text;
        return detail::concat({scope.nested ? full_name(scope.name, *scope.outer) + "." : "",
                               name.spell(text).view()});
    }

    detail::wiring& wiring_;
    detail::pipeline_recording* recording_;
    std::size_t only_;
    std::size_t skimmed_ = 0;
    std::size_t literal_count_ = 0;
    bool all_pure_ = false; ///< Whether the tasks being added are inside a pure pipeline.
};

} // namespace stepbind
