// Ports: the named inputs and outputs of a step.
#pragma once

#include <stepbind/core/names.hpp>

#include <initializer_list>
#include <type_traits>
#include <utility>

namespace stepbind {
namespace detail {

enum class role { input, parameter, output, field };

constexpr bool is_output(role of) { return of == role::output || of == role::field; }

constexpr std::string_view noun(role of) {
    return of == role::input ? "input" : of == role::parameter ? "parameter" : "output";
}

/// How Kubeflow passes a port's value.
enum class carrier { by_type, parameter, artifact, artifact_list };

struct port_notes {
    std::string_view doc{};
    detail::carrier carrier = carrier::by_type;
    std::string_view artifact_type{};
};

struct unset {};

/// A default or a literal is a value, or a captureless lambda that returns one.
template <class Literal>
concept deferred = std::is_empty_v<Literal> && std::is_invocable_v<const Literal&>;

template <class Literal>
constexpr decltype(auto) evaluate(const Literal& literal) {
    if constexpr (deferred<Literal>)
        return literal();
    else
        return literal;
}

template <class Literal>
using literal_type = std::remove_cvref_t<decltype(evaluate(std::declval<const Literal&>()))>;

template <role Role, fixed_string Name, class Default = unset, class Codec = unset,
          class Rule = unset>
struct port {
    static constexpr detail::role role = Role;
    static constexpr std::string_view name = Name.view();
    using default_type = Default;
    using codec_type = Codec;
    using rule_type = Rule;

    port_notes notes{};
    Default fallback{};
    Codec codec{};
    Rule rule{};

    /// Gives a parameter a default: a value, or a captureless lambda that returns it.
    template <class Value>
    constexpr port<Role, Name, Value, Codec, Rule> operator()(Value value) const {
        return {notes, value, codec, rule};
    }
    /// Saves or loads this port with `chosen`, ahead of every other codec.
    template <class Chosen>
    constexpr port<Role, Name, Default, Chosen, Rule> via(Chosen chosen) const {
        return {notes, fallback, chosen, rule};
    }
    /// Refuses a value that breaks `required`, such as `sb::between(1, 100)`.
    template <class Required>
        requires std::is_same_v<Rule, unset>
    constexpr port<Role, Name, Default, Codec, Required> check(Required required) const {
        return {notes, fallback, codec, required};
    }
    /// Describes the port in `--help` and in exported specs.
    constexpr port doc(std::string_view text) const {
        return {{text, notes.carrier, notes.artifact_type}, fallback, codec, rule};
    }
    /// Has Kubeflow pass the value inline, as a parameter.
    constexpr port as_parameter() const {
        return {{notes.doc, carrier::parameter}, fallback, codec, rule};
    }
    /// Has Kubeflow pass the value as an artifact of `type`: "Dataset", "Model", or a full title.
    constexpr port as_artifact(std::string_view type = {}) const {
        return {{notes.doc, carrier::artifact, type}, fallback, codec, rule};
    }
    /// Has Kubeflow pass a std::vector input as a list of artifacts, one for each element.
    constexpr port as_artifact_list(std::string_view type = {}) const {
        return {{notes.doc, carrier::artifact_list, type}, fallback, codec, rule};
    }
};

template <class T>
inline constexpr bool is_port = false;
template <role Role, fixed_string Name, class... Settings>
inline constexpr bool is_port<port<Role, Name, Settings...>> = true;

template <fixed_string Name, class Value>
struct argument {
    static constexpr std::string_view name = Name.view();
    using value_type = Value;
    Value value;
};

// NOLINTBEGIN(misc-unconventional-assign-operator): `arg<"x"> = 1` is a named argument.
template <fixed_string Name>
struct argument_name {
    template <class Value>
    constexpr argument<Name, Value> operator=(Value value) const {
        return {std::move(value)};
    }
    template <class Element>
    constexpr argument<Name, std::initializer_list<Element>>
    operator=(std::initializer_list<Element> list) const {
        return {list};
    }
};
// NOLINTEND(misc-unconventional-assign-operator)

} // namespace detail

/// A stored value, bound to the function's next parameter.
template <detail::fixed_string Name>
inline constexpr detail::port<detail::role::input, Name> in{};

/// A value given at launch, bound to the function's next parameter. `param<"n">(3)` has a default.
template <detail::fixed_string Name>
inline constexpr detail::port<detail::role::parameter, Name> param{};

/// The function's result, or the next element of the tuple or pair that it returns.
template <detail::fixed_string Name>
inline constexpr detail::port<detail::role::output, Name> out{};

/// The field of this name in the struct that the function returns.
template <detail::fixed_string Name>
inline constexpr detail::port<detail::role::field, Name> field{};

/// `arg<"epochs"> = 5` gives a port its value, in a pipeline or an in-process run.
template <detail::fixed_string Name>
inline constexpr detail::argument_name<Name> arg{};

} // namespace stepbind
