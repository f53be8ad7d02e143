// A step whose names all come from the function itself. Needs C++26 reflection:
// g++ 16 with -std=c++26 -freflection.
#pragma once

// First, as in cli.hpp.
#include <stepbind/core/refusal.hpp>
#include <stepbind/step.hpp>

#include <meta>

namespace stepbind {
namespace detail {

/// The name of the port for a member function's object: `linear_model` for a `LinearModel`.
consteval std::string object_name(std::meta::info type) {
    const std::string_view spelled = std::meta::identifier_of(
        std::meta::has_template_arguments(type) ? std::meta::template_of(type) : type);
    std::string name;
    for (std::size_t i = 0; i < spelled.size(); ++i) {
        const bool starts_word = i > 0 && to_lower(spelled[i]) != spelled[i] &&
                                 is_alphanumeric(spelled[i - 1]) &&
                                 to_lower(spelled[i - 1]) == spelled[i - 1];
        if (starts_word) name += '_';
        name += to_lower(spelled[i]);
    }
    return name;
}

/// The names of the ports for a function's object and parameters. A context and a run's status are
/// no ports, and a parameter with no name gives an empty one.
consteval std::vector<std::string> parameter_names(std::meta::info function) {
    std::vector<std::string> names;
    if (std::meta::is_class_member(function) && !std::meta::is_static_member(function))
        names.push_back(object_name(std::meta::parent_of(function)));
    for (const std::meta::info parameter : std::meta::parameters_of(function))
        if (const std::meta::info type = std::meta::remove_cvref(std::meta::type_of(parameter));
            type != (^^context) && type != ^^run_status)
            names.emplace_back(
                std::meta::has_identifier(parameter) ? std::meta::identifier_of(parameter) : "");
    return names;
}

/// The fields that are outputs, unless the declaration names its outputs itself.
template <std::meta::info Function, class... Marks>
consteval std::vector<std::string> output_names() {
    using returned = std::remove_cvref_t<typename[:std::meta::return_type_of(Function):]>;
    using result = typename outcome<returned, type_list<>>::type;
    if constexpr (((Marks::role == port_role::output) || ...) || !record_like<result>)
        return {};
    else
        return {field_names<result>.begin(), field_names<result>.end()};
}

template <std::meta::info Entity>
inline constexpr fixed_string<std::meta::identifier_of(Entity).size() + 1> reflected_name{
    std::meta::identifier_of(Entity)};

template <std::meta::info Function, std::size_t I>
inline constexpr fixed_string<parameter_names(Function)[I].size() + 1> parameter_name{
    std::string_view(parameter_names(Function)[I])};

template <std::meta::info Function, std::size_t I>
inline constexpr fixed_string<output_names<Function>()[I].size() + 1> output_name{
    std::string_view(output_names<Function>()[I])};

/// The declaration that a pointer to a function or to a member function stands for.
template <auto Pointer>
consteval std::meta::info function_at() {
    if constexpr (std::is_pointer_v<decltype(Pointer)>)
        return std::meta::reflect_function(*Pointer);
    else
        return []<class Type, class Class>(Type Class::*) consteval {
            for (const std::meta::info member :
                 std::meta::members_of(^^Class, std::meta::access_context::unprivileged()))
                if (std::meta::is_function(member) && std::meta::has_identifier(member) &&
                    !std::meta::is_static_member(member) &&
                    std::meta::type_of(member) == std::meta::dealias(^^Type) &&
                    std::meta::extract<Type Class::*>(member) == Pointer)
                    return member;
            return ^^Class;
        }(Pointer);
}

template <std::meta::info Function, class... Marks>
consteval sentence check_reflection() {
    if constexpr (!std::meta::is_function(Function) || !std::meta::has_identifier(Function) ||
                  !(port_like<Marks> && ...)) {
        return sentence()
               << "stepbind: sb::reflect takes ^^ of a named function, and then only ports";
    } else {
        const std::string_view step = std::meta::identifier_of(Function);
        const std::vector<std::string> parameters = parameter_names(Function);
        for (std::size_t i = 0; i < parameters.size(); ++i)
            if (parameters[i].empty())
                return about("step", step) << "parameter " << i + 1
                                           << " has no name, or different names in two "
                                              "declarations; give it the same one in all";
        const std::array<checked_port, sizeof...(Marks)> marks{
            checked_port{Marks::role, Marks::name}...};
        for (const checked_port& mark : marks) {
            if (mark.role == port_role::output) continue;
            sentence why = about_port(step, mark)
                           << (mark.role == port_role::field
                                   ? "is not a field of the result, which has"
                                   : "is not a parameter of the function, which has");
            bool found = false;
            for (const std::string& name :
                 mark.role == port_role::field ? output_names<Function, Marks...>() : parameters) {
                found = found || name == mark.name;
                why << " `" << name << "`";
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
                          binds_parameter(First::role) == binds_parameter(Plain::role))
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
        std::tuple(marked(in<parameter_name<Function, Input>>, marks...))...,
        std::tuple(marked(field<output_name<Function, Field>>, marks...))..., if_output(marks)...);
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
/// A member function's object is named after its class.
template <std::meta::info Function, class... Marks>
constexpr auto reflect([[maybe_unused]] Marks... marks) {
    if constexpr (!detail::reflection_verdict<Function, Marks...>.empty())
        return detail::checked<detail::reflection_verdict<Function, Marks...>, detail::refused>();
    else
        return detail::reflected_step<Function>(
            std::make_index_sequence<detail::parameter_names(Function).size()>(),
            std::make_index_sequence<detail::output_names<Function, Marks...>().size()>(),
            marks...);
}

/// The same for a pointer to the function, which `sb::overload` gives.
template <auto Pointer, class... Marks>
    requires detail::has_signature<decltype(Pointer)>
constexpr auto reflect(Marks... marks) {
    return reflect<detail::function_at<Pointer>()>(marks...);
}

} // namespace stepbind
