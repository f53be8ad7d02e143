// A pipeline, in either form, and its check at compile time.
#pragma once

#include <stepbind/graph/access.hpp>
#include <stepbind/graph/name_wiring.hpp>

namespace stepbind {
namespace detail {

template <class Item>
concept wiring_lambda =
    !step_like<Item> && !pipeline_like<Item> && std::is_invocable_v<const Item&, graph&>;

template <class... Items>
concept wired_by_lambda = sizeof...(Items) == 1 && (wiring_lambda<Items> && ...);

struct pipeline_options {
    std::string_view doc{};
    bool pure = false;
};

} // namespace detail

/// The type of `sb::pipeline<"name">(...)`.
template <fixed_string Name, class... Items>
struct [[nodiscard]] basic_pipeline {
    static constexpr std::string_view name = Name.view();

    boost::hana::basic_tuple<Items...> items;
    detail::pipeline_options options{};

    /// A copy of this pipeline, described in `--help` and in exported specs.
    constexpr basic_pipeline doc(std::string_view text) const {
        return {items, {text, options.pure}};
    }
    /// A copy of this pipeline in which every step is pure, those of nested pipelines too.
    constexpr basic_pipeline pure() const { return {items, {options.doc, true}}; }

    /// Adds its tasks to `target`. `self` is null in the compiler.
    static constexpr void wire_up(graph& target, [[maybe_unused]] const basic_pipeline* self) {
        const bool inside_pure = target.all_pure_;
        if (!std::is_constant_evaluated() && self->options.pure) target.all_pure_ = true;
        if constexpr (detail::wired_by_lambda<Items...>) {
            (Items()(target), ...);
        } else {
            detail::name_wiring wires(target);
            if (std::is_constant_evaluated())
                (wires.add(static_cast<const Items*>(nullptr)), ...);
            else
                boost::hana::for_each(self->items, [&](const auto& item) { wires.add(&item); });
            wires.finish();
        }
        target.all_pure_ = inside_pure;
    }
};

namespace detail {

template <fixed_string Name, class... Items>
inline constexpr sentence pipeline_verdict = [] {
    if constexpr (wired_by_lambda<Items...> && !(std::is_default_constructible_v<Items> && ...)) {
        return about("pipeline", Name.view())
               << "the lambda captures something; declare its steps constexpr at namespace scope";
    } else {
        graph_data data;
        return graph_access::run_wiring<basic_pipeline<Name, Items...>>(nullptr, nullptr, data);
    }
}();

} // namespace detail

/// Steps, wired by equal names, or one captureless lambda that takes `sb::graph&` and wires them by
/// handles. A wire that does not fit is one compile error.
template <fixed_string Name, class... Items>
constexpr auto pipeline([[maybe_unused]] Items... items)
    -> detail::checked<detail::pipeline_verdict<Name, Items...>, basic_pipeline<Name, Items...>> {
    if constexpr (detail::pipeline_verdict<Name, Items...>.empty())
        return {boost::hana::make_basic_tuple(items...)};
    else
        return {};
}

} // namespace stepbind
