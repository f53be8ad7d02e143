// Ports: the named inputs and outputs of a step.
#pragma once

#include <stepbind/core/names.hpp>
#include <stepbind/step/read_options.hpp>

#include <type_traits>

namespace stepbind {

/// Which of `sb::in`, `sb::param`, `sb::out`, `sb::field`, `sb::out_param` and `sb::in_out` a port
/// is. Once the last two are bound, they are an ordinary output, and an input and an output.
enum class port_role { input, parameter, output, field, output_parameter, input_output };

/// Stands for a default, a codec or a rule that a port was not given.
struct unset {};

namespace detail {

constexpr bool is_output(port_role role) {
    return role != port_role::input && role != port_role::parameter;
}

constexpr bool is_input(port_role role) {
    return !is_output(role) || role == port_role::input_output;
}

constexpr bool binds_parameter(port_role role) {
    return role != port_role::output && role != port_role::field;
}

constexpr std::string_view noun(port_role role) {
    return role == port_role::parameter ? "parameter" : is_input(role) ? "input" : "output";
}

/// How Kubeflow passes a port's value.
enum class carrier { by_type, parameter, artifact, artifact_list };

/// The settings of a port that do not change its type.
struct port_options {
    std::string_view doc{};
    detail::carrier carrier = carrier::by_type;
    std::string_view artifact_type{};
};

/// What `.single()` and `.drop_unknown()` have said. The compiler checks both.
template <bool IsSingle = false, bool DropsUnknown = false>
struct port_meaning {
    static constexpr bool is_single = IsSingle;
    static constexpr bool drops_unknown = DropsUnknown;
};

} // namespace detail

/// The type of `sb::in<"x">` and the other ports. Each member returns a changed copy.
template <port_role Role, fixed_string Name, class Default = unset, class Codec = unset,
          class Rule = unset, class Reading = read_options<>,
          class Meaning = detail::port_meaning<>>
struct [[nodiscard]] basic_port {
    static constexpr port_role role = Role;
    static constexpr std::string_view name = Name.view();
    static constexpr bool has_default = !std::is_same_v<Default, unset>;
    static constexpr bool has_codec = !std::is_same_v<Codec, unset>;
    static constexpr bool has_rule = !std::is_same_v<Rule, unset>;
    using default_type = Default;
    using codec_type = Codec;
    using rule_type = Rule;
    using reading_type = Reading;
    using meaning = Meaning;

    detail::port_options options{};
    Default fallback{};
    Codec codec{};
    Rule rule{};

    /// Gives a parameter a default: a value, or a captureless lambda that returns it.
    template <class Value>
    constexpr basic_port<Role, Name, Value, Codec, Rule, Reading, Meaning>
    operator()(Value value) const {
        return {options, value, codec, rule};
    }
    /// Saves or loads this port with `chosen`, ahead of every other codec.
    template <class Chosen>
    constexpr basic_port<Role, Name, Default, Chosen, Rule, Reading, Meaning>
    via(Chosen chosen) const {
        return {options, fallback, chosen, rule};
    }
    /// Refuses a value that breaks `required`, such as `sb::between(1, 100)`.
    template <class Required>
        requires(!has_rule)
    constexpr basic_port<Role, Name, Default, Codec, Required, Reading, Meaning>
    check(Required required) const {
        return {options, fallback, codec, required};
    }
    /// Says how to read its file, as `--read` does: `.read<"encoding=cp1252", "missing=?">()`.
    template <fixed_string... Options>
    constexpr basic_port<Role, Name, Default, Codec, Rule,
                         typename Reading::template followed_by<Options...>, Meaning>
    read() const {
        return {options, fallback, codec, rule};
    }
    /// Says that the function's pointer is to one value, and not to the start of an array.
    constexpr basic_port<Role, Name, Default, Codec, Rule, Reading,
                         detail::port_meaning<true, Meaning::drops_unknown>>
    single() const {
        return {options, fallback, codec, rule};
    }
    /// Lets a value that is stored again lose the columns and keys that its type lacks.
    constexpr basic_port<Role, Name, Default, Codec, Rule, Reading,
                         detail::port_meaning<Meaning::is_single, true>>
    drop_unknown() const {
        return {options, fallback, codec, rule};
    }
    /// Describes the port in `--help` and in exported specs.
    constexpr basic_port doc(std::string_view text) const {
        return {{text, options.carrier, options.artifact_type}, fallback, codec, rule};
    }
    /// Has Kubeflow pass the value inline, as a parameter.
    constexpr basic_port as_parameter() const {
        return {{options.doc, detail::carrier::parameter}, fallback, codec, rule};
    }
    /// Has Kubeflow pass the value as an artifact of `type`: "Dataset", "Model", or a full title.
    constexpr basic_port as_artifact(std::string_view type = {}) const {
        return {{options.doc, detail::carrier::artifact, type}, fallback, codec, rule};
    }
    /// Has Kubeflow pass a std::vector input as a list of artifacts, one for each element.
    constexpr basic_port as_artifact_list(std::string_view type = {}) const {
        return {{options.doc, detail::carrier::artifact_list, type}, fallback, codec, rule};
    }
};

namespace detail {

template <class T>
inline constexpr bool is_port = false;
template <port_role Role, fixed_string Name, class... Settings>
inline constexpr bool is_port<basic_port<Role, Name, Settings...>> = true;

} // namespace detail

/// Any port.
template <class T>
concept port_like = detail::is_port<std::remove_cvref_t<T>>;

/// A stored value, bound to the function's next parameter.
template <fixed_string Name>
inline constexpr basic_port<port_role::input, Name> in{};

/// A value given at launch, bound to the function's next parameter. `param<"n">(3)` has a default.
template <fixed_string Name>
inline constexpr basic_port<port_role::parameter, Name> param{};

/// The function's result, or the next element of the tuple or pair that it returns.
template <fixed_string Name>
inline constexpr basic_port<port_role::output, Name> out{};

/// The field of this name in the struct that the function returns.
template <fixed_string Name>
inline constexpr basic_port<port_role::field, Name> field{};

/// What the function leaves in its next parameter, a non-const reference or pointer. It starts as
/// a default-constructed value.
template <fixed_string Name>
inline constexpr basic_port<port_role::output_parameter, Name> out_param{};

/// A stored value that the function changes through its next parameter: an input, and an output of
/// the same name.
template <fixed_string Name>
inline constexpr basic_port<port_role::input_output, Name> in_out{};

} // namespace stepbind
