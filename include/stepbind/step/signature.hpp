// What a callable takes and returns, as a step sees it.
#pragma once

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

template <class... Types>
struct type_list {
    static constexpr std::size_t size = sizeof...(Types);
    template <std::size_t I>
    using at = std::tuple_element_t<I, std::tuple<Types...>>;
};

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template<Arguments...>, Template> = true;

template <class Result, class... Parameters>
struct signature {
    using result = Result;
    using parameters = type_list<Parameters...>;
    static constexpr bool takes_context = false;
};

template <class Result, class... Parameters>
struct signature<Result, context&, Parameters...> {
    using result = Result;
    using parameters = type_list<Parameters...>;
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

/// The values that a result spreads into.
template <class Result>
struct spread {
    using type = type_list<Result>;
};
template <>
struct spread<void> {
    using type = type_list<>;
};
template <class... Elements>
struct spread<std::tuple<Elements...>> {
    using type = type_list<std::remove_cvref_t<Elements>...>;
};
template <class First, class Second>
struct spread<std::pair<First, Second>> : spread<std::tuple<First, Second>> {};

template <class T>
concept tuple_or_pair = is_instance<T, std::tuple> || is_instance<T, std::pair>;

} // namespace detail
} // namespace stepbind
