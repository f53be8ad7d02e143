// The heart of a step: which parameter, or which part of the result, each port stands for, and the
// call that joins them. It assumes a declaration that checks.hpp has accepted.
#pragma once

#include <stepbind/step/port.hpp>
#include <stepbind/step/signature.hpp>
#include <stepbind/types/schema_of.hpp>

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/concat.hpp>
#include <boost/hana/partition.hpp>
#include <boost/hana/zip_with.hpp>

namespace stepbind::detail {

/// A port, and its position in the declaration.
template <class Port, std::size_t Position>
struct declared_port {
    using port = Port;
    static constexpr std::size_t position = Position;
};

/// A port that supplies the function's `Index`th parameter.
template <class Declared, class Parameter, std::size_t Index>
struct bound_input : Declared {
    using parameter = Parameter;
    using value_type = owner_of<Parameter>;

    static value_type&& take(const box* inputs) {
        return std::move(as<value_type>(inputs[Index].get()));
    }
};

/// The `Index`th output: a field of the result, an element of it, or all of it.
template <class Declared, class Result, std::size_t Index>
struct bound_output : Declared {
    static const auto& select(const Result& result) {
        if constexpr (Declared::port::role == port_role::field)
            return field_at<find_field<Result>(Declared::port::name)>(result);
        else if constexpr (tuple_or_pair<Result>)
            return std::get<Index>(result);
        else
            return result;
    }

    using value_type = std::remove_cvref_t<decltype(select(std::declval<Result>()))>;
};

/// Gets the address of each output while the function's result lives.
using result_receiver = function_ref<void(std::span<const void* const>)>;

/// The constants 0, 1, 2 and so on, one for each element of `sequence`.
template <class... Elements>
constexpr auto indices_of(const hana::basic_tuple<Elements...>& /*sequence*/) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
        return hana::make_basic_tuple(hana::size_c<I>...);
    }(std::index_sequence_for<Elements...>());
}

inline constexpr auto declare = []<class Port, class Position>(std::type_identity<Port>, Position) {
    return declared_port<Port, Position::value>();
};

inline constexpr auto is_input = []<class Declared>(Declared) {
    return hana::bool_c<!is_output(Declared::port::role)>;
};

inline constexpr auto bind_input = []<class Declared, class Parameter, class Index>(
                                       Declared, std::type_identity<Parameter>, Index) {
    return bound_input<Declared, Parameter, Index::value>();
};

template <class Result>
inline constexpr auto bind_output = []<class Declared, class Index>(Declared, Index) {
    return bound_output<Declared, Result, Index::value>();
};

template <has_signature Function, class... Ports>
class binding {
    using signature = signature_of<Function>;
    using result = std::remove_cvref_t<typename signature::result>;

    static constexpr hana::basic_tuple<std::type_identity<Ports>...> types{};
    static constexpr auto sides =
        hana::partition(hana::zip_with(declare, types, indices_of(types)), is_input);
    static constexpr auto inputs = hana::zip_with(
        bind_input, hana::first(sides), signature::parameters, indices_of(hana::first(sides)));
    static constexpr auto outputs =
        hana::zip_with(bind_output<result>, hana::second(sides), indices_of(hana::second(sides)));

public:
    /// The inputs in the order of the parameters, and then the outputs.
    static constexpr auto ports = hana::concat(inputs, outputs);

    static void call(auto& function, context& surroundings, const box* values,
                     result_receiver receive) {
        const auto invoke = [&](auto... input) -> decltype(auto) {
            if constexpr (signature::takes_context)
                return function(surroundings, input.take(values)...);
            else
                return function(input.take(values)...);
        };
        if constexpr (std::is_void_v<result>) {
            hana::unpack(inputs, invoke);
            receive({});
        } else {
            const result& returned = hana::unpack(inputs, invoke);
            hana::unpack(outputs, [&](auto... output) {
                receive(std::array<const void*, sizeof...(output)>{
                    std::addressof(output.select(returned))...});
            });
        }
    }
};

} // namespace stepbind::detail
