// A step: a function with named inputs and outputs.
#pragma once

#include <stepbind/step/checks.hpp>
#include <stepbind/step/placeholders.hpp>

namespace stepbind {
namespace detail {

struct step_options {
    std::string_view doc{};
    std::string_view version{};
    bool cached = true;
    bool pure = false;
};

} // namespace detail

/// The type of `sb::step<"name">(...)`. `Codecs` is a tuple of those that `with` has added.
template <fixed_string Name, class Function, class Codecs, class... Ports>
struct [[nodiscard]] basic_step {
    static constexpr std::string_view name = Name.view();

    Function function;
    boost::hana::basic_tuple<Ports...> ports;
    Codecs codecs{};
    detail::step_options options{};

    /// Calls the function itself.
    template <class... Arguments>
        requires std::is_invocable_v<const Function&, Arguments...>
    constexpr decltype(auto) operator()(Arguments&&... arguments) const {
        return detail::call_with(function, std::forward<Arguments>(arguments)...);
    }
    /// Calls a copy of a function object whose call operator is not const.
    template <class... Arguments>
        requires(!std::is_invocable_v<const Function&, Arguments...> &&
                 std::is_invocable_v<Function&, Arguments...>)
    constexpr auto operator()(Arguments&&... arguments) const {
        Function copy = function;
        return copy(std::forward<Arguments>(arguments)...);
    }

    /// A copy of this step that uses `added` for every type that they accept, ahead of its earlier
    /// codecs.
    template <class... Added>
    constexpr auto with(Added... added) const {
        auto all = boost::hana::concat(boost::hana::make_basic_tuple(added...), codecs);
        return basic_step<Name, Function, decltype(all), Ports...>{function, ports, all, options};
    }
    /// A copy of this step, described in `--help` and in exported specs.
    constexpr basic_step doc(std::string_view text) const {
        return changed(&detail::step_options::doc, text);
    }
    /// A copy of this step, whose results a pipeline reuses across rebuilds until `text` changes.
    constexpr basic_step version(std::string_view text) const {
        return changed(&detail::step_options::version, text);
    }
    /// A copy of this step that every run of a pipeline runs afresh, even if it is pure.
    constexpr basic_step no_cache() const { return changed(&detail::step_options::cached, false); }
    /// A copy of this step that promises to have no effect but its outputs. Its results are kept,
    /// and reused by any task that has the same code, parameters and inputs.
    constexpr basic_step pure() const { return changed(&detail::step_options::pure, true); }

private:
    template <class Value>
    constexpr basic_step changed(Value detail::step_options::* option, Value value) const {
        basic_step copy = *this;
        copy.options.*option = value;
        return copy;
    }
};

namespace detail {

template <class T>
inline constexpr bool is_step = false;
template <fixed_string Name, class... Rest>
inline constexpr bool is_step<basic_step<Name, Rest...>> = true;

} // namespace detail

/// Any step.
template <class T>
concept step_like = detail::is_step<std::remove_cvref_t<T>>;

/// Binds `function` to `ports`: inputs and parameters to its parameters in order, outputs to its
/// result. A declaration that does not fit is one compile error.
template <fixed_string Name, class Function, class... Ports>
constexpr auto step([[maybe_unused]] Function function, [[maybe_unused]] Ports... ports)
    -> detail::checked<detail::step_verdict<Name, Function, Ports...>,
                       basic_step<Name, Function, boost::hana::basic_tuple<>, Ports...>> {
    if constexpr (detail::step_verdict<Name, Function, Ports...>.empty())
        return {std::move(function), boost::hana::make_basic_tuple(ports...)};
    else
        return {};
}

/// The same for a command, whose placeholders the compiler checks too.
template <fixed_string Name, class Signature, std::size_t Words, std::size_t Files, class... Ports>
consteval auto
step([[maybe_unused]] basic_external<detail::external_kind::command, Signature, Words, Files>
         function,
     [[maybe_unused]] Ports... ports)
    -> detail::checked<detail::step_verdict<Name, decltype(function), Ports...>,
                       basic_step<Name, decltype(function), boost::hana::basic_tuple<>, Ports...>> {
    if constexpr (detail::step_verdict<Name, decltype(function), Ports...>.empty()) {
        using check = detail::command_check<Name, decltype(function), Words, Ports...>;
        check::enforce(function, std::make_index_sequence<check::faults.count()>());
        return {function, boost::hana::make_basic_tuple(ports...)};
    } else {
        return {};
    }
}

} // namespace stepbind
