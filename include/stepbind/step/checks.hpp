// What makes a step's declaration wrong, and the sentence for each mistake.
#pragma once

#include <stepbind/step/argument.hpp>
#include <stepbind/step/binding.hpp>
#include <stepbind/step/checked_port.hpp>

namespace stepbind::detail {

constexpr sentence check_names(std::string_view step, std::span<const checked_port> ports) {
    if (!is_valid_name(step)) return about("step", step) << "the name is invalid; " << name_rule;
    for (std::size_t i = 0; i < ports.size(); ++i) {
        const checked_port& port = ports[i];
        if (!is_valid_name(port.name))
            return about_port(step, port) << "has an invalid name; " << name_rule;
        for (const checked_port& earlier : ports.first(i)) {
            const bool same_side = is_output(earlier.role) == is_output(port.role);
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
};

constexpr sentence check_counts(std::string_view step, std::span<const checked_port> ports,
                                arity function) {
    std::size_t inputs = 0;
    std::size_t outputs = 0;
    bool has_field = false;
    for (const checked_port& port : ports) {
        if (!is_output(port.role)) {
            if (++inputs > function.parameters)
                return about_port(step, port)
                       << "has no parameter to bind to; the function takes " << function.parameters;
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
        return about("step", step) << "parameter " << inputs + 1 << " of " << function.parameters
                                   << " has no port; add an sb::in or sb::param for it";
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
                           << "is no field of " << unqualified(qualified_name<Result>)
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

template <class Parameter>
concept mutable_reference =
    std::is_lvalue_reference_v<Parameter> && !std::is_const_v<std::remove_reference_t<Parameter>>;

template <class Bound>
constexpr sentence check_port(std::string_view step) {
    using port = typename Bound::port;
    using value = typename Bound::value_type;
    const checked_port named{port::role, port::name};
    if constexpr (!is_output(port::role)) {
        if (mutable_reference<typename Bound::parameter>)
            return about_port(step, named) << "binds to a non-const reference, whose changes would "
                                              "be lost; take it by value or const reference";
    }
    if constexpr (port::has_default) {
        if (port::role != port_role::parameter)
            return about_port(step, named) << "has a default, which only an sb::param can have";
        const schema& given = schema_of<literal_type<typename port::default_type>>;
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

template <class... Bound>
constexpr sentence check_ports([[maybe_unused]] std::string_view step,
                               const hana::basic_tuple<Bound...>&) {
    return first_of({check_port<Bound>(step)...});
}

/// Whether the ports can be bound at all: their names, their number and the fields that they take.
template <class Function, class... Ports>
constexpr sentence check_outline(std::string_view step) {
    using result = std::remove_cvref_t<typename signature_of<Function>::result>;
    const std::array<checked_port, sizeof...(Ports)> ports{
        checked_port{Ports::role, Ports::name}...};
    const arity function{signature_of<Function>::parameter_count, result_count<result>,
                         tuple_or_pair<result>};
    sentence why = first_of({check_names(step, ports), check_counts(step, ports, function)});
    if constexpr (((Ports::role == port_role::field) || ...)) {
        if (why.empty()) why = check_fields<result>(step, ports);
    }
    return why;
}

template <fixed_string Name, class Function, class... Ports>
constexpr sentence check_step() {
    if constexpr (!(port_like<Ports> && ...))
        return about("step", Name.view())
               << "only sb::in, sb::param, sb::out and sb::field can follow the function";
    else if constexpr (!has_signature<Function>)
        return about("step", Name.view()) << "the callable has no single signature; spell out its "
                                             "parameter types, without auto or overloads";
    else if constexpr (constexpr sentence why = check_outline<Function, Ports...>(Name.view());
                       !why.empty())
        return why;
    else
        return check_ports(Name.view(), binding<Function, Ports...>::ports);
}

template <fixed_string Name, class Function, class... Ports>
inline constexpr sentence step_verdict = check_step<Name, Function, Ports...>();

} // namespace stepbind::detail
