// The heart of a step: which parameter, or which part of the result, each port stands for, and the
// call that joins them. It assumes a declaration that checks.hpp has accepted.
#pragma once

#include <stepbind/step/result.hpp>
#include <stepbind/step/signature.hpp>
#include <stepbind/types/schema_of.hpp>

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/concat.hpp>
#include <boost/hana/filter.hpp>
#include <boost/hana/transform.hpp>

namespace stepbind::detail {

/// A port, and its position in the declaration.
template <class Port, std::size_t Position>
struct declared_port {
    using port = Port;
    static constexpr std::size_t position = Position;
};

/// A port that supplies a parameter of the function. Its value is in the `Slot`th box.
template <class Declared, class Parameter, class Passing, std::size_t Slot>
struct bound_argument : Declared {
    static constexpr port_role role =
        Declared::port::role == port_role::parameter ? port_role::parameter : port_role::input;
    using parameter = Parameter;
    using passing = Passing;
    using value_type = typename Passing::value_type;

    /// A parameter that takes the value itself has it moved in.
    static constexpr bool is_read_only =
        !Passing::writes && (std::is_lvalue_reference_v<Parameter> ||
                             !std::is_same_v<std::remove_cvref_t<Parameter>, value_type> ||
                             (std::is_scalar_v<value_type> && !std::is_reference_v<Parameter>));

    static value_type& value_in(const box* values) { return as<value_type>(values[Slot].get()); }

    static decltype(auto) take(box* values) {
        if constexpr (Declared::port::role == port_role::output_parameter)
            values[Slot] = box(schema_of<value_type>);
        if constexpr (std::is_same_v<Passing, detail::passing<const char*>>)
            if (contains(value_in(values), '\0'))
                fail(role == port_role::input ? exit_code::bad_input : exit_code::usage,
                     {noun(role), " `", Declared::port::name,
                      "`: the text holds a zero byte, at which a const char* would end"});
        return Passing::pass(value_in(values));
    }
};

/// An output that the function leaves in a parameter.
template <class Argument>
struct changed_argument : Argument {
    static constexpr port_role role = port_role::output;
    static const auto& select(const auto& /*result*/, const box* values) {
        return Argument::value_in(values);
    }
};

/// An output that is a field of the result, its `Index`th element, or all of it.
template <class Declared, class Result, std::size_t Index>
struct bound_result : Declared {
    static constexpr port_role role = Declared::port::role;
    static const auto& select(const Result& result, const box* /*values*/) {
        if constexpr (role == port_role::field)
            return field_at<find_field<Result>(Declared::port::name)>(result);
        else if constexpr (tuple_or_pair<Result>)
            return std::get<Index>(result);
        else
            return result;
    }

    using value_type = std::remove_cvref_t<decltype(select(std::declval<Result>(), nullptr))>;
};

/// Gets the address of each output while the function's result lives.
using result_receiver = function_ref<void(std::span<const void* const>)>;

template <bool (*Test)(port_role)>
inline constexpr auto has_role =
    []<class Declared>(Declared) { return hana::bool_c<Test(Declared::port::role)>; };

/// A pointer or a view that has a codec of its own is loaded as it is, as a C library's handle is.
template <class Parameter, class Port, class... Codecs>
constexpr auto choose_passing() {
    using usual = passing_of<Parameter>;
    if constexpr (!mutable_reference<Parameter> && Port::role != port_role::output_parameter &&
                  !std::is_same_v<typename usual::value_type, owner_of<Parameter>>)
        return std::conditional_t<
            has_named_codec<owner_of<Parameter>, typename Port::codec_type, Codecs...>,
            passing_as_is<std::remove_cvref_t<Parameter>>, usual>();
    else
        return usual();
}

template <class Function, class Codecs, class... Ports>
using outcome_of =
    outcome<std::remove_cvref_t<typename signature_of<Function>::result>, Codecs, Ports...>;

template <class Function, class Codecs, class... Ports>
class binding;

template <class Function, class... Codecs, class... Ports>
class binding<Function, type_list<Codecs...>, Ports...> {
    using signature = signature_of<Function>;
    using returned = outcome_of<Function, type_list<Codecs...>, Ports...>;

    static constexpr auto declared = []<std::size_t... I>(std::index_sequence<I...>) {
        return hana::make_basic_tuple(declared_port<Ports, I>()...);
    }(std::index_sequence_for<Ports...>());

    /// How many of the ports before `position` pass `test`.
    static constexpr std::size_t count(bool (*test)(port_role), std::size_t position) {
        const std::array<port_role, sizeof...(Ports)> roles{Ports::role...};
        std::size_t passed = 0;
        for (std::size_t i = 0; i < position; ++i) passed += test(roles[i]) ? 1U : 0U;
        return passed;
    }

    static constexpr auto bind_argument = []<class Declared>(Declared) {
        constexpr std::size_t at = Declared::position;
        using parameter =
            typename std::remove_cvref_t<decltype(hana::at_c<count(binds_parameter, at)>(
                signature::parameters))>::type;
        constexpr std::size_t slot = is_input(Declared::port::role)
                                         ? count(is_input, at)
                                         : count(is_input, sizeof...(Ports)) + count(is_output, at);
        return bound_argument<
            Declared, parameter,
            decltype(choose_passing<parameter, typename Declared::port, Codecs...>()), slot>();
    };

    static constexpr auto bind_output = []<class Declared>(Declared port) {
        constexpr std::size_t at = Declared::position;
        if constexpr (binds_parameter(Declared::port::role))
            return changed_argument<decltype(bind_argument(port))>();
        else
            return bound_result<Declared, typename returned::type,
                                at - count(binds_parameter, at)>();
    };

    static constexpr auto outputs =
        hana::transform(hana::filter(declared, has_role<is_output>), bind_output);

public:
    /// What supplies each of the function's parameters.
    static constexpr auto arguments =
        hana::transform(hana::filter(declared, has_role<binds_parameter>), bind_argument);

    /// The inputs in the order of the parameters, and then the outputs as they were declared.
    static constexpr auto ports = hana::concat(
        hana::transform(hana::filter(declared, has_role<is_input>), bind_argument), outputs);

    /// `values` has a box for each of `ports`. `raise` throws for a result that holds an error.
    static void call(auto& function, context& surroundings, box* values, result_receiver receive,
                     [[maybe_unused]] auto raise) {
        const auto invoke = [&](auto... argument) -> decltype(auto) {
            return signature::call(function, surroundings, argument.take(values)...);
        };
        const auto deliver = [&](const auto& result) {
            hana::unpack(outputs, [&](auto... output) {
                receive(std::array<const void*, sizeof...(output)>{
                    std::addressof(output.select(result, values))...});
            });
        };
        if constexpr (std::is_void_v<typename signature::result>) {
            hana::unpack(arguments, invoke);
            deliver(unset());
        } else if constexpr (!returned::may_fail) {
            deliver(hana::unpack(arguments, invoke));
        } else {
            const auto& result = hana::unpack(arguments, invoke);
            if (!result.has_value()) raise(result);
            if constexpr (std::is_void_v<typename returned::type>)
                deliver(unset());
            else
                deliver(result.value());
        }
    }
};

} // namespace stepbind::detail
