// A step whose names all come from the function itself. Needs C++26 reflection:
// g++ 16 with -std=c++26 -freflection.
#pragma once

// First, as in stepbind.hpp.
#include <stepbind/core/refusal.hpp>
#include <stepbind/step.hpp>

#include <meta>

namespace stepbind {
namespace detail {

template <std::meta::info Entity>
inline constexpr fixed_string<std::meta::identifier_of(Entity).size() + 1> reflected_name{
    std::meta::identifier_of(Entity)};

/// The parameters that are ports: all but a leading `sb::context&`.
consteval std::vector<std::meta::info> port_parameters(std::meta::info function) {
    std::vector<std::meta::info> parameters = std::meta::parameters_of(function);
    if (!parameters.empty() && std::meta::dealias(std::meta::type_of(parameters[0])) == ^^context&)
        parameters.erase(parameters.begin());
    return parameters;
}

/// The fields that are outputs, unless the declaration names its outputs itself.
template <std::meta::info Function, class... Marks>
consteval std::vector<std::meta::info> output_fields() {
    using result = std::remove_cvref_t<typename[:std::meta::return_type_of(Function):]>;
    if constexpr (std::is_void_v<result> || ((Marks::role == port_role::output) || ...))
        return {};
    else if constexpr (!record_like<result>)
        return {};
    else
        return std::meta::nonstatic_data_members_of(^^result,
                                                    std::meta::access_context::unchecked());
}

template <std::meta::info Function, class... Marks>
consteval sentence check_reflection() {
    if constexpr (!std::meta::is_function(Function) || !std::meta::has_identifier(Function) ||
                  !(port_like<Marks> && ...)) {
        return sentence()
               << "stepbind: sb::reflect takes ^^ of a named function, and then only ports";
    } else {
        const std::string_view step = std::meta::identifier_of(Function);
        const std::vector<std::meta::info> parameters = port_parameters(Function);
        for (std::size_t i = 0; i < parameters.size(); ++i)
            if (!std::meta::has_identifier(parameters[i]))
                return about("step", step) << "parameter " << i + 1
                                           << " has no name, or different names in two "
                                              "declarations; give it the same one in all";
        const std::array<checked_port, sizeof...(Marks)> marks{
            checked_port{Marks::role, Marks::name}...};
        for (const checked_port& mark : marks) {
            if (mark.role == port_role::output) continue;
            sentence why =
                about_port(step, mark)
                << (mark.role == port_role::field ? "is no field of the result, which has"
                                                  : "is no parameter of the function, which has");
            bool found = false;
            for (const std::meta::info entity :
                 mark.role == port_role::field ? output_fields<Function, Marks...>() : parameters) {
                found = found || std::meta::identifier_of(entity) == mark.name;
                why << " `" << std::meta::identifier_of(entity) << "`";
            }
            if (!found) return why;
        }
        return check_names(step, marks);
    }
}

template <std::meta::info Function, class... Marks>
inline constexpr sentence reflection_verdict = check_reflection<Function, Marks...>();

/// The mark that stands for `plain`, or `plain` itself.
template <class Plain, class... Marks>
constexpr auto marked(Plain plain, [[maybe_unused]] Marks... marks) {
    if constexpr (sizeof...(Marks) == 0)
        return plain;
    else
        return [&]<class First, class... Rest>([[maybe_unused]] First first,
                                               [[maybe_unused]] Rest... rest) {
            if constexpr (First::name == Plain::name &&
                          is_output(First::role) == is_output(Plain::role))
                return first;
            else
                return marked(plain, rest...);
        }(marks...);
}

template <class Mark>
constexpr auto if_output([[maybe_unused]] Mark mark) {
    if constexpr (Mark::role == port_role::output)
        return std::tuple(mark);
    else
        return std::tuple();
}

template <std::meta::info Function, class... Marks, std::size_t... Input, std::size_t... Field>
constexpr auto reflected_step(std::index_sequence<Input...>, std::index_sequence<Field...>,
                              Marks... marks) {
    const auto ports = std::tuple_cat(
        std::tuple(marked(in<reflected_name<port_parameters(Function)[Input]>>, marks...))...,
        std::tuple(
            marked(field<reflected_name<output_fields<Function, Marks...>()[Field]>>, marks...))...,
        if_output(marks)...);
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return step<reflected_name<Function>>(&[:Function:], std::get<I>(ports)...);
    }(std::make_index_sequence<std::tuple_size_v<decltype(ports)>>());
}

} // namespace detail

/// `sb::reflect<^^train>()` is the step `train`, with an input for each of the function's
/// parameters and an output for each field of the struct that it returns.
///
/// `marks` are ports, in any order, that replace those of their names: `sb::param<"epochs">(10)`
/// makes that one a parameter with a default. Any `sb::out` takes the result instead of its fields.
template <std::meta::info Function, class... Marks>
constexpr auto reflect([[maybe_unused]] Marks... marks) {
    if constexpr (!detail::reflection_verdict<Function, Marks...>.empty())
        return detail::checked<detail::reflection_verdict<Function, Marks...>, detail::refused>();
    else
        return detail::reflected_step<Function>(
            std::make_index_sequence<detail::port_parameters(Function).size()>(),
            std::make_index_sequence<detail::output_fields<Function, Marks...>().size()>(),
            marks...);
}

} // namespace stepbind
