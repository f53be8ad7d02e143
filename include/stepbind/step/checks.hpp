// What makes a step's declaration wrong, and the sentence for each mistake.
#pragma once

#include <stepbind/step/argument.hpp>
#include <stepbind/step/binding.hpp>
#include <stepbind/step/checked_port.hpp>
#include <stepbind/step/external.hpp>

namespace stepbind::detail {

constexpr sentence check_names(std::string_view step, std::span<const checked_port> ports) {
    if (!is_valid_name(step)) return about("step", step) << "the name is invalid; " << name_rule;
    for (std::size_t i = 0; i < ports.size(); ++i) {
        const checked_port& port = ports[i];
        if (!is_valid_name(port.name))
            return about_port(step, port) << "has an invalid name; " << name_rule;
        for (const checked_port& earlier : ports.first(i)) {
            const bool same_side = (is_output(earlier.role) && is_output(port.role)) ||
                                   (is_input(earlier.role) && is_input(port.role));
            if (earlier.name == port.name) {
                if (same_side)
                    return about_port(step, port)
                           << "is declared twice; give each port its own name";
            } else if (folded_hash(earlier.name) == folded_hash(port.name)) {
                return about_port(step, port) << "collides with `" << earlier.name
                                              << "` once case, - and _ are folded; rename one";
            }
        }
    }
    return {};
}

struct arity {
    std::size_t parameters;
    std::size_t results;
    bool spreads;
    bool fills_a_parameter;
};

constexpr sentence check_counts(std::string_view step, std::span<const checked_port> ports,
                                arity function) {
    std::size_t inputs = 0;
    std::size_t outputs = 0;
    bool has_field = false;
    std::size_t declared = 0;
    for (const checked_port& port : ports) declared += binds_parameter(port.role) ? 1U : 0U;
    for (const checked_port& port : ports) {
        if (binds_parameter(port.role)) {
            if (++inputs > function.parameters)
                return about_port(step, port)
                       << "has no parameter to bind to; the function takes " << function.parameters;
        } else if (function.fills_a_parameter && port.role == port_role::output &&
                   outputs == function.results && declared < function.parameters) {
            return about_port(step, port) << "has no value in the result; to take it from a "
                                             "parameter, use sb::out_param in that one's place";
        } else if (function.results == 0 && !function.spreads) {
            return about_port(step, port) << "has no value; the function returns void";
        } else if (port.role == port_role::field) {
            has_field = true;
        } else if (++outputs > function.results) {
            if (function.spreads)
                return about_port(step, port)
                       << "has no value; the function returns a tuple of " << function.results;
            return about_port(step, port) << "has no value; the function returns a single value, "
                                             "so return a std::tuple or use sb::field";
        }
    }
    if (inputs < function.parameters)
        return about("step", step)
               << "parameter " << inputs + 1 << " of " << function.parameters
               << " has no port; add an sb::in"
               << (function.fills_a_parameter ? ", sb::param or sb::out_param" : " or sb::param")
               << " for it";
    if (has_field || outputs == function.results) return {};
    if (!function.spreads)
        return about("step", step) << "the result has no output and would be lost; add an sb::out";
    return about("step", step) << "element " << outputs + 1 << " of " << function.results
                               << " in the result has no output and would be lost; add an sb::out";
}

template <class Result>
constexpr sentence check_fields(std::string_view step, std::span<const checked_port> ports) {
    for (const checked_port& port : ports) {
        if (port.role != port_role::field) continue;
        if constexpr (!record_like<Result>) {
            return about_port(step, port)
                   << "is an sb::field, but the function returns no struct; use sb::out";
        } else if (find_field<Result>(port.name) == field_count<Result>) {
            sentence why = about_port(step, port)
                           << "is not a field of " << unqualified(qualified_name<Result>)
                           << ", which has";
            for (const std::string_view name : field_names<Result>) why << " `" << name << "`";
            return why;
        }
    }
    return {};
}

template <class Rule, class T>
constexpr bool rule_applies() {
    if constexpr (is_instance<T, std::optional>)
        return rule_for<Rule, typename T::value_type>;
    else
        return rule_for<Rule, T>;
}

constexpr sentence changes_would_be_lost(std::string_view step, const checked_port& port,
                                         std::string_view what) {
    return about_port(step, port) << "binds to " << what << ", whose changes would be lost; use "
                                  << "sb::out_param or sb::in_out, or make the parameter const";
}

/// Whether a port suits how the function takes it. Whether a pointer has a codec is known only once
/// the step is used, so pointer_checks.hpp has the rest.
template <class Bound>
constexpr sentence check_argument_form(std::string_view step, bool is_object) {
    using port = typename Bound::port;
    using parameter = std::remove_cvref_t<typename Bound::parameter>;
    const checked_port named{port::role, port::name};
    const bool is_pointer =
        std::is_pointer_v<parameter> && !mutable_reference<typename Bound::parameter>;
    if constexpr (!is_output(port::role)) {
        if (!Bound::passing::writes || is_pointer ||
            (is_object && port::role == port_role::parameter))
            return {};
        if (is_object)
            return about_port(step, named) << "is the object of a non-const member function, whose "
                                              "changes would be lost; use sb::in_out";
        return changes_would_be_lost(step, named, "a non-const reference");
    } else {
        const bool is_handle = is_pointer && !std::is_const_v<std::remove_pointer_t<parameter>>;
        if (!Bound::passing::writes && !(is_handle && port::role == port_role::input_output))
            return about_port(step, named)
                   << "binds to "
                   << (is_object ? "the object of a const member function" : "a parameter")
                   << " that the function cannot change; use sb::in"
                   << (is_object ? "" : ", or take a non-const reference or pointer");
        if (is_pointer && std::is_same_v<parameter, char*> && Bound::passing::writes)
            return about_port(step, named)
                   << "binds to a char*, a buffer of unknown size; call the "
                      "function from a lambda that returns a std::string";
        if (port::role == port_role::output_parameter &&
            !std::is_default_constructible_v<typename Bound::value_type>)
            return about_port(step, named) << "has no default constructor to make it with; use "
                                              "sb::in_out, or return the value";
        return {};
    }
}

template <class Bound>
constexpr sentence check_port(std::string_view step) {
    using port = typename Bound::port;
    using value = typename Bound::value_type;
    const checked_port named{port::role, port::name};
    if constexpr (port::has_default) {
        if (port::role != port_role::parameter)
            return about_port(step, named) << "has a default, which only an sb::param can have";
        const schema& given = schema_of<literal_type<typename port::default_type>>;
        if (!is_saveable(given))
            return about_port(step, named)
                   << "has a default, which needs a to_json for " << spelled(given).view()
                   << "; add one, or drop the default";
        if (!is_right_kind(given, schema_of<value>))
            return about_port(step, named)
                   << "has a default of type " << spelled(given).view() << "; give one of type "
                   << spelled(schema_of<value>).view();
    }
    if constexpr (port::has_rule) {
        if (!rule_applies<typename port::rule_type, value>())
            return about_port(step, named)
                   << "has a rule that cannot check " << spelled(schema_of<value>).view()
                   << "; a rule needs describe() and check(value)";
    }
    return {};
}

template <class Function, class... Arguments, class... Bound>
constexpr sentence check_ports([[maybe_unused]] std::string_view step,
                               const hana::basic_tuple<Arguments...>&,
                               const hana::basic_tuple<Bound...>&) {
    [[maybe_unused]] bool is_object = std::is_member_function_pointer_v<Function>;
    return first_of({check_argument_form<Arguments>(step, std::exchange(is_object, false))...,
                     check_port<Bound>(step)...});
}

/// Whether the ports can be bound at all: their names, their number and the fields that they take.
template <class Function, class... Ports>
constexpr sentence check_outline(std::string_view step) {
    using result = typename outcome_of<Function, type_list<>, Ports...>::type;
    const std::array<checked_port, sizeof...(Ports)> ports{
        checked_port{Ports::role, Ports::name}...};
    const arity function{signature_of<Function>::parameter_count, result_count<result>,
                         tuple_or_pair<result>, signature_of<Function>::fills_a_parameter};
    sentence why = first_of({check_names(step, ports), check_counts(step, ports, function)});
    if constexpr (((Ports::role == port_role::field) || ...)) {
        if (why.empty()) why = check_fields<result>(step, ports);
    }
    return why;
}

template <class Function>
constexpr sentence check_external([[maybe_unused]] std::string_view step) {
    if constexpr (is_external<Function>) {
        constexpr bool is_python = Function::kind == external_kind::python;
        if (signature_of<Function>::fills_a_parameter)
            return about("step", step) << "another process cannot change a parameter; make it "
                                          "const, and return the outputs";
        if (Function::takes_context)
            return about("step", step)
                   << "another process has no sb::context; remove it"
                   << (is_python ? ", and use stepbind.scratch() in Python" : "");
        if (signature_of<Function>::takes_status && !is_python)
            return about("step", step) << "a command takes no sb::run_status; use sb::python";
    }
    return {};
}

template <fixed_string Name, class Function, class... Ports>
constexpr sentence check_step() {
    if constexpr (!(port_like<Ports> && ...))
        return about("step", Name.view())
               << "only ports, such as sb::in, sb::param and sb::out, can follow the function";
    else if constexpr (!has_signature<Function>)
        return about("step", Name.view()) << "the callable has no single signature; spell out its "
                                             "parameter types, without auto or overloads";
    else if constexpr (constexpr sentence why =
                           first_of({check_external<Function>(Name.view()),
                                     check_outline<Function, Ports...>(Name.view())});
                       !why.empty())
        return why;
    else
        return check_ports<Function>(Name.view(),
                                     binding<Function, type_list<>, Ports...>::arguments,
                                     binding<Function, type_list<>, Ports...>::ports);
}

template <fixed_string Name, class Function, class... Ports>
inline constexpr sentence step_verdict = check_step<Name, Function, Ports...>();

} // namespace stepbind::detail
