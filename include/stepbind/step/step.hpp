// A step: a function with named inputs and outputs.
#pragma once

#include <stepbind/step/checks.hpp>
#include <stepbind/step/placeholders.hpp>

namespace stepbind {
namespace detail {

struct step_options {
    std::string_view doc{};
    std::string_view version{};
    std::string_view owner{}; ///< Of its version; empty for the program that it is in.
    bool cached = true;
    bool pure = false;
};

/// What `.depends_on` or `.env` has named.
struct declared_dependency {
    std::string_view name{};
    bool is_variable = false;
};

/// Code that calls a step's function refers to this. The function itself may be out of sight there,
/// behind a pointer in the step, so a reader of the executable looks for this instead.
inline char step_call_marker = 0;

constexpr void mark_step_call() {
    if (!std::is_constant_evaluated()) asm volatile("" : : "r"(&step_call_marker));
}

template <class Step>
struct typed_step;

} // namespace detail

/// The type of `sb::step<"name">(...)`. `Codecs` is a tuple of those that `with` has added, and
/// `Dependencies::value` counts what `depends_on` and `env` have named.
template <fixed_string Name, class Function, class Codecs, class Dependencies, class... Ports>
class [[nodiscard]] basic_step {
    using dependency_list = std::array<detail::declared_dependency, Dependencies::value>;

public:
    static constexpr std::string_view name = Name.view();

    detail::step_options options;

    constexpr basic_step(Function function, boost::hana::basic_tuple<Ports...> ports,
                         Codecs codecs = {}, dependency_list dependencies = {},
                         detail::step_options given = {})
        : options(given), function_(std::move(function)), ports_(std::move(ports)),
          codecs_(std::move(codecs)), dependencies_(dependencies) {}

    /// Calls the function itself.
    template <class... Arguments>
        requires std::is_invocable_v<const Function&, Arguments...>
    constexpr decltype(auto) operator()(Arguments&&... arguments) const {
        if constexpr (!std::is_empty_v<Function>) detail::mark_step_call();
        return detail::call_with(function_, std::forward<Arguments>(arguments)...);
    }
    /// Calls a copy of a function object whose call operator is not const.
    template <class... Arguments>
        requires(!std::is_invocable_v<const Function&, Arguments...> &&
                 std::is_invocable_v<Function&, Arguments...>)
    constexpr auto operator()(Arguments&&... arguments) const {
        if constexpr (!std::is_empty_v<Function>) detail::mark_step_call();
        Function copy = function_;
        return copy(std::forward<Arguments>(arguments)...);
    }

    /// A copy of this step that uses `added` for every type that they accept, ahead of its earlier
    /// codecs.
    template <class... Added>
    constexpr auto with(Added... added) const {
        auto all = boost::hana::concat(boost::hana::make_basic_tuple(added...), codecs_);
        return basic_step<Name, Function, decltype(all), Dependencies, Ports...>(
            function_, ports_, all, dependencies_, options);
    }
    /// A copy of this step, described in `--help` and in exported specs.
    constexpr basic_step doc(std::string_view text) const {
        return changed(&detail::step_options::doc, text);
    }
    /// A copy of this step, whose results a pipeline reuses across rebuilds until `text` changes.
    /// Programs share those results only if they have one file name, or give the same `owner`.
    constexpr basic_step version(std::string_view text, std::string_view owner = {}) const {
        return changed(&detail::step_options::version, text)
            .changed(&detail::step_options::owner, owner);
    }
    /// A copy of this step that every run of a pipeline runs afresh, even if it is pure.
    constexpr basic_step no_cache() const { return changed(&detail::step_options::cached, false); }
    /// A copy of this step that promises to have no effect but its outputs, and to read only what
    /// it declares. Its results are kept, and reused by any task that has the same code, parameters
    /// and inputs.
    constexpr basic_step pure() const { return changed(&detail::step_options::pure, true); }
    /// A copy of this step that runs again when one of these files or folders changes. They are
    /// looked for beside the program and in the working folder.
    template <std::convertible_to<std::string_view>... Paths>
    constexpr auto depends_on(const Paths&... paths) const {
        return depending_on(detail::declared_dependency{paths, false}...);
    }
    /// A copy of this step that runs again when one of these environment variables changes.
    template <std::convertible_to<std::string_view>... Names>
    constexpr auto env(const Names&... names) const {
        return depending_on(detail::declared_dependency{names, true}...);
    }

private:
    friend detail::typed_step<basic_step>;

    template <class Value>
    constexpr basic_step changed(Value detail::step_options::* option, Value value) const {
        basic_step copy = *this;
        copy.options.*option = value;
        return copy;
    }

    constexpr auto depending_on(std::same_as<detail::declared_dependency> auto... added) const {
        constexpr std::size_t count = Dependencies::value + sizeof...(added);
        std::array<detail::declared_dependency, count> all{};
        std::size_t next = 0;
        for (const detail::declared_dependency& one : dependencies_) all[next++] = one;
        ((all[next++] = added), ...);
        return basic_step<Name, Function, Codecs, std::integral_constant<std::size_t, count>,
                          Ports...>(function_, ports_, codecs_, all, options);
    }

    // Private, so that nothing calls a step's code without the marker.
    Function function_;
    boost::hana::basic_tuple<Ports...> ports_;
    Codecs codecs_;
    dependency_list dependencies_;
};

namespace detail {

template <fixed_string Name, class Function, class... Ports>
using new_step = basic_step<Name, Function, boost::hana::basic_tuple<>,
                            std::integral_constant<std::size_t, 0>, Ports...>;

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
                       detail::new_step<Name, Function, Ports...>> {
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
                       detail::new_step<Name, decltype(function), Ports...>> {
    if constexpr (detail::step_verdict<Name, decltype(function), Ports...>.empty()) {
        using check = detail::command_check<Name, decltype(function), Words, Ports...>;
        check::enforce(function, std::make_index_sequence<check::faults.count()>());
        return {function, boost::hana::make_basic_tuple(ports...)};
    } else {
        return {};
    }
}

} // namespace stepbind
