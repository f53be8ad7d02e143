// The typed layer: from a step's declaration to its plain description.
#pragma once

#include <stepbind/step/codec_checks.hpp>
#include <stepbind/step/codecs.hpp>
#include <stepbind/step/format_choice.hpp>
#include <stepbind/step/pointer_checks.hpp>
#include <stepbind/step/returned_error.hpp>
#include <stepbind/step/runtime_api.hpp>

#include <boost/hana/for_each.hpp>

namespace stepbind::detail {

template <class Value, class Port>
void describe_port(port_description& described, const Port& port) {
    described.options = port.options;
    described.codecs = {described.entries, {&port.codec}, extras_for<Value>()};
    described.read_options = Port::reading_type::extras().reading.options;
    described.codecs.extras.reading.options = described.read_options;
    described.is_stored_again = Port::role == port_role::input_output;
    described.drops_unknown = Port::meaning::drops_unknown;
    if constexpr (Port::has_default) {
        using fallback = typename Port::default_type;
        described.fallback = keep_literal(ref_to(evaluate(port.fallback)));
        if constexpr (has_nested_fields(schema_of<Value>) &&
                      requires { Value(evaluate(port.fallback)); }) {
            described.declared_default = &port.fallback;
            described.make_default = [](const void* erased) {
                return box(schema_of<Value>, new Value(evaluate(as<fallback>(erased))));
            };
        }
    }
    if constexpr (Port::has_rule) {
        described.allowed = port.rule.describe();
        described.rule = &port.rule;
        described.check = [](const void* erased, const void* object) -> std::string {
            const auto& rule = as<typename Port::rule_type>(erased);
            const Value& value = as<Value>(object);
            if constexpr (is_instance<Value, std::optional>)
                return value ? std::string(rule.check(*value)) : std::string();
            else
                return std::string(rule.check(value));
        };
    }
}

/// Adds what a port's declaration holds that its description does not spell out.
template <class Port>
void add_origin(step_origin& origin, const Port& port) {
    using fallback = typename Port::default_type;
    origin.add_data(port.codec);
    if constexpr (!is_fully_described<typename Port::rule_type>) origin.add_data(port.rule);
    if constexpr (deferred<fallback>)
        origin.defaults.push_back(reinterpret_cast<const void*>(&evaluate<fallback>));
    else if constexpr (Port::has_default)
        if constexpr (has_nested_fields(schema_of<fallback>)) origin.add_data(port.fallback);
}

template <fixed_string Name, class Function, class... Codecs, class Dependencies, class... Ports>
struct typed_step<
    basic_step<Name, Function, hana::basic_tuple<Codecs...>, Dependencies, Ports...>> {
    using step_type =
        basic_step<Name, Function, hana::basic_tuple<Codecs...>, Dependencies, Ports...>;
    using bound = binding<Function, type_list<Codecs...>, Ports...>;
    static constexpr bool takes_status = signature_of<Function>::takes_status;
    static constexpr bool may_checkpoint = [] {
        if constexpr (is_external<Function>)
            return Function::kind == external_kind::python;
        else
            return signature_of<Function>::takes_context;
    }();

    template <class... Bound>
    static constexpr std::array<checked_port, sizeof...(Bound)>
    list_ports(const hana::basic_tuple<Bound...>&) {
        return {checked_port_of<typename Bound::value_type, typename Bound::port::codec_type,
                                Codecs...>(Bound::role, Bound::port::name,
                                           Bound::port::has_default)...};
    }
    static constexpr auto ports = list_ports(bound::ports);

    template <class... Bound>
    static constexpr sentence check(const hana::basic_tuple<Bound...>&) {
        [[maybe_unused]] std::size_t next = 0;
        sentence why =
            first_of({check_pointers<Bound...>(Name.view()),
                      check_reading<Bound, is_external<Function>>(Name.view())...,
                      check_own_json_choice<typename Ports::codec_type..., Codecs...>(Name.view()),
                      check_codecs(Name.view(), ports[next++], Bound::port::has_codec)...});
        for (const checked_port& port : ports)
            if (is_external<Function> && why.empty()) why = check_way_back(Name.view(), port);
        return why;
    }
    static constexpr sentence verdict = check(bound::ports);

    /// The description borrows `step`. A pipeline's task gets its origin from the pipeline.
    static step_description describe_task(const step_type& step) {
        step_description described{{Name.view(), step.options.doc}, step.options, &step};
        if constexpr (is_external<Function>) {
            described.files.assign(step.function_.files.begin(), step.function_.files.end());
            described.external = {
                &call_external,
                Function::kind,
                step.function_.words,
                step.function_.stdin_name,
                step.function_.stdout_name,
                tuple_or_pair<typename outcome_of<Function, type_list<Codecs...>, Ports...>::type>,
                takes_status};
        } else {
            described.call = &call;
        }
        if constexpr (may_checkpoint) described.checkpoints = &stored_checkpoints();
        for (const declared_dependency& one : step.dependencies_)
            (one.is_variable ? described.variables : described.files).push_back(one.name);
        hana::for_each(bound::ports, [&]<class Bound>(const Bound&) {
            port_description& port =
                described.ports.emplace_back(port_description{ports[described.ports.size()]});
            describe_port<typename Bound::value_type>(port,
                                                      hana::at_c<Bound::position>(step.ports_));
            if constexpr (!is_output(Bound::role) && !is_external<Function>)
                port.is_read_only = Bound::is_read_only;
            hana::for_each(step.codecs_,
                           [&](const auto& added) { port.codecs.objects.push_back(&added); });
        });
        described.add_extras(extras_of<Codecs...>());
        return described;
    }

    /// For a lone step, whose code needs an identity only for its checkpoints.
    static step_description describe(const step_type& step) {
        step_description described = describe_task(step);
        if constexpr (may_checkpoint) described.origin = origin_of(step);
        return described;
    }

    static step_origin origin_of(const step_type& step) {
        constexpr bool holds_data = !(std::is_empty_v<Function> || std::is_pointer_v<Function>) ||
                                    !(std::is_empty_v<Codecs> && ...) ||
                                    !(std::is_empty_v<typename Ports::codec_type> && ...);
        step_origin origin{.holder = holds_data ? &step : nullptr,
                           .has_own_copy = !std::is_trivially_copy_constructible_v<step_type>};
        if constexpr (std::is_pointer_v<Function>)
            origin.function = reinterpret_cast<const void*>(step.function_);
        else if constexpr (!is_external<Function>)
            origin.add_data(step.function_);
        hana::for_each(step.codecs_, [&](const auto& codec) { origin.add_data(codec); });
        hana::for_each(step.ports_, [&](const auto& port) { add_origin(origin, port); });
        return origin;
    }

    static void call(const void* step, context& surroundings, box* values,
                     result_receiver receive) {
        // A call operator that is not const gets a copy, which must outlive any reference that it
        // returns.
        constexpr bool is_const = signature_of<Function>::template can_call<const Function&>;
        std::conditional_t<is_const, const Function&, Function> function =
            as<step_type>(step).function_;
        bound::call(function, surroundings, values, receive,
                    [](const auto& result) { raise_error_of(result); });
    }
};

/// Why `T` cannot be run; empty if it can, or if it was refused already.
template <class T>
inline constexpr sentence use_verdict = [] {
    if constexpr (step_like<T>)
        return typed_step<T>::verdict;
    else
        return sentence();
}();

} // namespace stepbind::detail
