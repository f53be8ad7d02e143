// Running a step, and reading and writing a store, from C++.
#pragma once

#include <stepbind/graph/describe.hpp>
#include <stepbind/graph/pipeline_like.hpp>
#include <stepbind/program/store.hpp>
#include <stepbind/step/describe.hpp>

namespace stepbind {
namespace detail {

constexpr sentence check_argument(sentence why, std::span<const checked_port> ports,
                                  std::string_view name, const schema& given) {
    const std::size_t i = find_port(ports, name, false);
    if (i == ports.size())
        return list_ports(why << "there is no input `" << name << "`; it has ", ports, false);
    const sentence fault = check_literal({.type = &given}, *ports[i].type);
    return fault.empty() ? fault
                         : why << noun(ports[i].role) << " `" << name << "` " << fault.view();
}

constexpr sentence check_bound_once(sentence why, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names)
        if (std::count(names.begin(), names.end(), name) > 1)
            return why << "input `" << name << "` is bound twice; remove one sb::arg";
    return {};
}

template <class... Arguments>
constexpr sentence check_arguments(const sentence& opening,
                                   [[maybe_unused]] std::span<const checked_port> ports) {
    return first_of({check_bound_once(opening, {Arguments::name...}),
                     check_argument(opening, ports, Arguments::name,
                                    schema_of<literal_type<typename Arguments::value_type>>)...});
}

template <class Item, class... Arguments>
inline constexpr sentence run_verdict =
    is_refused<Item> ? sentence()
                     : sentence() << "stepbind: sb::run takes a step or a pipeline; declare a "
                                     "function with sb::step first";

template <step_like Step, class... Arguments>
inline constexpr sentence run_verdict<Step, Arguments...> =
    first_of({use_verdict<Step>,
              check_arguments<Arguments...>(about("step", Step::name), typed_step<Step>::ports)});

template <class T, direction Way, class... Codecs>
inline constexpr sentence value_verdict =
    check_storable("value", schema_of<T>, codec_table<T, Codecs...>, Way);

} // namespace detail

/// Runs a step in this process: loads its inputs from `values` by name, and commits its outputs.
/// A pipeline's tasks run one after another, unless their results are up to date.
/// `sb::arg<"epochs"> = 5` gives a port its value. Throws `sb::error`; if the function threw,
/// `std::rethrow_if_nested` on that gives its own exception.
template <class Step, class... Arguments>
void run([[maybe_unused]] const Step& step, [[maybe_unused]] const store& values,
         [[maybe_unused]] const Arguments&... arguments) {
    if constexpr (detail::accepted<detail::run_verdict<Step, Arguments...>>::value &&
                  (step_like<Step> || pipeline_like<Step>)) {
        detail::mark_step_call();
        const std::array<detail::port_literal, sizeof...(Arguments)> given{detail::port_literal{
            Arguments::name, detail::keep_whole_literal(detail::evaluate(arguments.value))}...};
        if constexpr (step_like<Step>)
            detail::run_step(detail::typed_step<Step>::describe(step), *backend_of(values), given);
        else
            detail::run_pipeline_here(
                describe_graph_of(step, detail::every_task, detail::format_extras()),
                *backend_of(values), given);
    }
}

/// Stores `value` as `name`, as a step's output would be, trying `codecs` first.
template <class T, class... Codecs>
void save(const store& values, std::string_view name, const T& value, const Codecs&... codecs) {
    if constexpr (detail::accepted<
                      detail::value_verdict<T, detail::direction::save, Codecs...>>::value)
        detail::save_value(
            *backend_of(values), name, detail::ref_to(value),
            {detail::codec_table<T, Codecs...>, {&codecs...}, detail::extras_for<T, Codecs...>()});
}

/// Loads the value called `name` as a step's input would be, trying `codecs` first. A view of it,
/// or a partitioned value, is valid while `values` lives.
template <class T, class... Codecs>
T load(const store& values, std::string_view name, const Codecs&... codecs) {
    if constexpr (detail::accepted<
                      detail::value_verdict<T, detail::direction::load, Codecs...>>::value) {
        const auto copies = std::make_shared<std::tuple<Codecs...>>(codecs...);
        const auto list = [](const Codecs&... copy) { return std::vector<const void*>{&copy...}; };
        return detail::unbox<T>(
            detail::load_value(*backend_of(values), name, detail::schema_of<T>,
                               {detail::codec_table<T, Codecs...>, std::apply(list, *copies),
                                detail::extras_for<T, Codecs...>()},
                               copies));
    } else {
        __builtin_unreachable();
    }
}

} // namespace stepbind
