// A whole command-line program from its steps and pipelines.
#pragma once

#include <stepbind/graph/describe.hpp>
#include <stepbind/graph/pipeline_like.hpp>
#include <stepbind/program/entry_point.hpp>
#include <stepbind/program/store.hpp>

namespace stepbind {
namespace detail {

template <class T>
concept store_kind = std::is_base_of_v<store, T> && requires { T::scheme; };

template <class Item>
constexpr std::string_view entry_name() {
    if constexpr (step_like<Item> || pipeline_like<Item>)
        return Item::name;
    else
        return {};
}

constexpr sentence check_entries(std::span<const std::string_view> names, bool all_known) {
    if (!all_known)
        return sentence() << "stepbind: run_cli takes steps and pipelines; declare a function with "
                             "sb::step first";
    for (std::size_t i = 0; i < names.size(); ++i)
        for (std::size_t j = 0; j < i; ++j)
            if (!names[i].empty() && names[i] == names[j])
                return sentence() << "stepbind: run_cli is given two steps or pipelines called `"
                                  << names[i] << "`; rename one";
    return {};
}

template <class... Items>
inline constexpr sentence program_verdict =
    first_of({check_entries(std::array<std::string_view, sizeof...(Items)>{entry_name<Items>()...},
                            ((step_like<Items> || pipeline_like<Items> || store_kind<Items> ||
                              is_opt_in_format<Items> || is_refused<Items>) &&
                             ...)),
              use_verdict<Items>...});

/// Writes `item` at the one of the two places that is for its kind, and advances that.
template <class Item>
void add_item([[maybe_unused]] const Item& item, [[maybe_unused]] entry_point*& entries,
              [[maybe_unused]] store_scheme*& schemes,
              [[maybe_unused]] const format_extras& extras) {
    if constexpr (step_like<Item> || pipeline_like<Item>) {
        *entries++ = {Item::name,
                      item.options.doc,
                      step_like<Item>,
                      &item,
                      sizeof(Item),
                      [](const void* object, std::size_t only_task, const format_extras& given) {
                          return describe_graph_of(as<Item>(object), only_task, given);
                      },
                      extras};
    } else if constexpr (store_kind<Item>) {
        *schemes++ = {Item::scheme, [](const std::string& rest) { return backend_of(Item(rest)); }};
    }
}

} // namespace detail

/// Does what the command line asks of `items`, and returns the exit code. An item is a step, a
/// pipeline, a kind of store such as `sb::vineyard_store{}`, or a format such as `sb::gzip{}`.
// Kept out of `main`, whose code is part of every step's identity.
template <class... Items>
[[gnu::noinline]] int run_cli(int argc, const char* const* argv,
                              [[maybe_unused]] const Items&... items) {
    detail::entry_point entries[sizeof...(Items) + 1];
    detail::store_scheme schemes[sizeof...(Items) + 1];
    detail::entry_point* entries_end = entries;
    detail::store_scheme* schemes_end = schemes;
    [[maybe_unused]] const detail::format_extras extras = detail::extras_of<Items...>();
    if constexpr (detail::accepted<detail::program_verdict<Items...>>::value)
        (detail::add_item(items, entries_end, schemes_end, extras), ...);
    const detail::engine_tables* engine = nullptr;
    if constexpr ((pipeline_like<Items> || ...)) engine = &detail::pipeline_engine();
    return detail::run_program(
        {{entries, entries_end}, {schemes, schemes_end}, engine, &detail::step_call_marker}, argc,
        argv);
}

} // namespace stepbind
