// What a callable takes and returns, as a step sees it.
#pragma once

#include <stepbind/core/type_list.hpp>

#include <boost/hana/basic_tuple.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace stepbind {

class context;

template <class T>
class tensor;

namespace detail {

namespace hana = boost::hana;

template <class Result, class... Parameters>
struct signature {
    using result = Result;
    static constexpr hana::basic_tuple<std::type_identity<Parameters>...> parameters{};
    static constexpr std::size_t parameter_count = sizeof...(Parameters);
    static constexpr bool takes_context = false;

    template <class Function>
    static constexpr bool can_call = std::is_invocable_v<Function, Parameters...> ||
                                     std::is_invocable_v<Function, context&, Parameters...>;
};

template <class Result, class... Parameters>
struct signature<Result, context&, Parameters...> : signature<Result, Parameters...> {
    static constexpr bool takes_context = true;
};

// A noexcept function converts to each of these, so it needs no overloads of its own.
template <class R, class... P>
signature<R, P...> deduce_signature(R (*)(P...));
template <class R, class Object, class... P>
signature<R, P...> deduce_call(R (Object::*)(P...));
template <class R, class Object, class... P>
signature<R, P...> deduce_call(R (Object::*)(P...) const);
template <class R, class Object, class... P>
signature<R, P...> deduce_call(R (Object::*)(P...) &);
template <class R, class Object, class... P>
signature<R, P...> deduce_call(R (Object::*)(P...) const&);
template <class Object>
auto deduce_signature(const Object&) -> decltype(deduce_call(&Object::operator()));

template <class Function>
using signature_of = decltype(deduce_signature(std::declval<Function>()));

template <class Function>
concept has_signature = requires { typename signature_of<Function>; };

/// The type that owns what a parameter of type `T` sees. It differs from `T` only for views.
template <class T>
struct owner {
    using type = T;
};
template <class T>
using owner_of = typename owner<std::remove_cvref_t<T>>::type;

template <>
struct owner<std::string_view> {
    using type = std::string;
};
template <class T>
    requires std::is_arithmetic_v<T> || requires(T complex) { complex.imag(); }
struct owner<std::span<const T>> {
    using type = tensor<T>;
};
template <class T>
struct owner<std::optional<T>> {
    using type = std::optional<owner_of<T>>;
};

/// How many outputs a result fills.
template <class Result>
inline constexpr std::size_t result_count = std::is_void_v<Result> ? 0 : 1;
template <tuple_or_pair Result>
inline constexpr std::size_t result_count<Result> = std::tuple_size_v<Result>;

} // namespace detail
} // namespace stepbind
