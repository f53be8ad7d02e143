// What makes a step's declaration wrong, and the sentence for each mistake.
#pragma once

#include <stepbind/step/binding.hpp>
#include <stepbind/types/schema_of.hpp>
#include <stepbind/types/schema_queries.hpp>

namespace stepbind::detail {

constexpr sentence about_port(std::string_view step, port_label port) {
    return about("step", step) << noun(port.role) << " `" << port.name << "` ";
}

constexpr sentence check_names(std::string_view step, std::span<const port_label> ports) {
    if (!is_valid_name(step)) return about("step", step) << "the name is invalid; " << name_rule;
    for (std::size_t i = 0; i < ports.size(); ++i) {
        const port_label port = ports[i];
        if (!is_valid_name(port.name))
            return about_port(step, port) << "has an invalid name; " << name_rule;
        for (const port_label& earlier : ports.first(i)) {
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

struct function_facts {
    std::size_t parameters;
    std::size_t results;
    bool spreads;
};

constexpr sentence check_counts(std::string_view step, std::span<const port_label> ports,
                                function_facts function) {
    std::size_t inputs = 0;
    std::size_t outputs = 0;
    bool has_field = false;
    for (const port_label& port : ports) {
        if (!is_output(port.role)) {
            if (++inputs > function.parameters)
                return about_port(step, port)
                       << "has no parameter to bind to; the function takes " << function.parameters;
        } else if (function.results == 0 && !function.spreads) {
            return about_port(step, port) << "has no value; the function returns void";
        } else if (port.role == role::field) {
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
constexpr sentence check_field(std::string_view step, port_label port) {
    if constexpr (!record_like<Result>) {
        return about_port(step, port)
               << "is an sb::field, but the function returns no struct; use sb::out";
    } else {
        if (find_field<Result>(port.name) < field_count<Result>) return {};
        sentence why = about_port(step, port)
                       << "is no field of " << unqualified(qualified_name<Result>) << ", which has";
        for (const std::string_view name : field_names<Result>) why << " `" << name << "`";
        return why;
    }
}

template <class Rule, class T>
constexpr bool rule_applies() {
    if constexpr (is_instance<T, std::optional>)
        return rule_for<Rule, typename T::value_type>;
    else
        return rule_for<Rule, T>;
}

template <class Port, class Value>
constexpr sentence check_settings(std::string_view step) {
    constexpr port_label port{Port::role, Port::name};
    if constexpr (!std::is_same_v<typename Port::default_type, unset>) {
        if (port.role != role::parameter)
            return about_port(step, port) << "has a default, which only an sb::param can have";
        const schema& given = schema_of<literal_type<typename Port::default_type>>;
        if (!is_right_kind(given, schema_of<Value>))
            return about_port(step, port)
                   << "has a default of type " << spelled(given).view() << "; give one of type "
                   << spelled(schema_of<Value>).view();
    }
    if constexpr (!std::is_same_v<typename Port::rule_type, unset>) {
        if (!rule_applies<typename Port::rule_type, Value>())
            return about_port(step, port)
                   << "has a rule that cannot check " << spelled(schema_of<Value>).view()
                   << "; a rule needs describe() and check(value)";
    }
    return {};
}

template <class Parameter>
concept mutable_reference =
    std::is_lvalue_reference_v<Parameter> && !std::is_const_v<std::remove_reference_t<Parameter>>;

template <class Binding, std::size_t I>
constexpr sentence check_port(std::string_view step) {
    constexpr port_label port = Binding::labels[I];
    if constexpr (!is_output(port.role)) {
        if (mutable_reference<typename Binding::parameters::template at<Binding::rank(I)>>)
            return about_port(step, port) << "binds to a non-const reference, whose changes would "
                                             "be lost; take it by value or const reference";
    }
    if constexpr (port.role == role::field &&
                  !check_field<typename Binding::result>("", port).empty())
        return check_field<typename Binding::result>(step, port);
    else
        return check_settings<typename Binding::template port_at<I>,
                              typename Binding::template value_at<I>>(step);
}

constexpr sentence first_of(std::initializer_list<sentence> verdicts) {
    for (const sentence& verdict : verdicts)
        if (!verdict.empty()) return verdict;
    return {};
}

template <fixed_string Name, class Function, class... Ports>
constexpr sentence check_step() {
    if constexpr (!(is_port<Ports> && ...)) {
        return about("step", Name.view())
               << "only sb::in, sb::param, sb::out and sb::field can follow the function";
    } else if constexpr (!has_signature<Function>) {
        return about("step", Name.view()) << "the callable has no single signature; spell out its "
                                             "parameter types, without auto or overloads";
    } else {
        using bound = binding_of<Function, Ports...>;
        constexpr function_facts function{bound::parameters::size, bound::results::size,
                                          tuple_or_pair<typename bound::result>};
        constexpr sentence outline = first_of({check_names(Name.view(), bound::labels),
                                               check_counts(Name.view(), bound::labels, function)});
        if constexpr (!outline.empty())
            return outline;
        else
            return []<std::size_t... I>(std::index_sequence<I...>) {
                return first_of({check_port<bound, I>(Name.view())...});
            }(std::index_sequence_for<Ports...>());
    }
}

template <fixed_string Name, class Function, class... Ports>
inline constexpr sentence step_verdict = check_step<Name, Function, Ports...>();

} // namespace stepbind::detail
