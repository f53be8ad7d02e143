// A step: a function with named inputs and outputs.
#pragma once

#include <stepbind/step/checks.hpp>

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>

namespace stepbind {
namespace detail {

struct step_notes {
    std::string_view doc{};
    std::string_view version{};
    bool cached = true;
};

template <fixed_string Name, class Function, class Scope, class... Ports>
struct bound_step;

template <fixed_string Name, class Function, class... Scope, class... Ports>
struct bound_step<Name, Function, type_list<Scope...>, Ports...> {
    static constexpr std::string_view name = Name.view();
    using binding = binding_of<Function, Ports...>;
    using scope_types = type_list<Scope...>;

    Function function;
    hana::basic_tuple<Ports...> ports;
    hana::basic_tuple<Scope...> scope{};
    step_notes notes{};

    /// Calls the function itself.
    template <class... Arguments>
        requires std::is_invocable_v<const Function&, Arguments...>
    constexpr decltype(auto) operator()(Arguments&&... arguments) const {
        return function(std::forward<Arguments>(arguments)...);
    }
    /// Calls a copy of a function object whose call operator is not const.
    template <class... Arguments>
        requires(!std::is_invocable_v<const Function&, Arguments...> &&
                 std::is_invocable_v<Function&, Arguments...>)
    constexpr auto operator()(Arguments&&... arguments) const {
        Function copy = function;
        return copy(std::forward<Arguments>(arguments)...);
    }

    /// This step, using `codecs` for every type that they accept, ahead of its earlier ones.
    template <class... Codecs>
    constexpr auto with(Codecs... codecs) const {
        return hana::unpack(scope, [&](const Scope&... earlier) {
            return bound_step<Name, Function, type_list<Codecs..., Scope...>, Ports...>{
                function, ports, hana::make_basic_tuple(codecs..., earlier...), notes};
        });
    }
    /// This step, described in `--help` and in exported specs.
    constexpr bound_step doc(std::string_view text) const {
        return {function, ports, scope, {text, notes.version, notes.cached}};
    }
    /// This step, whose results a pipeline reuses across rebuilds until `text` changes.
    constexpr bound_step version(std::string_view text) const {
        return {function, ports, scope, {notes.doc, text, notes.cached}};
    }
    /// This step, run afresh by every run of a pipeline.
    constexpr bound_step no_cache() const {
        return {function, ports, scope, {notes.doc, notes.version, false}};
    }
};

template <class T>
inline constexpr bool is_step = false;
template <fixed_string Name, class... Rest>
inline constexpr bool is_step<bound_step<Name, Rest...>> = true;

} // namespace detail

/// Binds `function` to `ports`: inputs and parameters to its parameters in order, outputs to its
/// result. A declaration that does not fit is one compile error.
template <detail::fixed_string Name, class Function, class... Ports>
constexpr auto step([[maybe_unused]] Function function, [[maybe_unused]] Ports... ports)
    -> detail::checked<detail::step_verdict<Name, Function, Ports...>,
                       detail::bound_step<Name, Function, detail::type_list<>, Ports...>> {
    if constexpr (detail::step_verdict<Name, Function, Ports...>.empty())
        return {std::move(function), boost::hana::make_basic_tuple(ports...)};
    else
        return {};
}

} // namespace stepbind
