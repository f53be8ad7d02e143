// What a callable takes and returns, as a step sees it.
#pragma once

#include <stepbind/step/passing.hpp>

#include <boost/hana/basic_tuple.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace stepbind {

class context;
struct run_status;

namespace detail {

namespace hana = boost::hana;

/// As `std::invoke` does, whose header is slow to compile.
template <class Function, class... Arguments>
constexpr decltype(auto) call_with(Function& function, Arguments&&... arguments) {
    if constexpr (std::is_member_function_pointer_v<Function>)
        return [&]<class Object, class... Rest>(Object&& object, Rest&&... rest) -> decltype(auto) {
            return (std::forward<Object>(object).*function)(std::forward<Rest>(rest)...);
        }(std::forward<Arguments>(arguments)...);
    else
        return function(std::forward<Arguments>(arguments)...);
}

template <class Result, class... Parameters>
struct signature {
    using result = Result;
    static constexpr hana::basic_tuple<std::type_identity<Parameters>...> parameters{};
    static constexpr std::size_t parameter_count = sizeof...(Parameters);
    static constexpr bool takes_context = false;
    static constexpr bool takes_status = false;
    static constexpr bool fills_a_parameter = (passing_of<Parameters>::writes || ...);

    template <class Function>
    static constexpr bool can_call =
        std::is_member_function_pointer_v<std::remove_cvref_t<Function>> ||
        std::is_invocable_v<Function, Parameters...> ||
        std::is_invocable_v<Function, context&, Parameters...>;

    template <class... Arguments>
    static decltype(auto) call(auto& function, context& /*unused*/, Arguments&&... arguments) {
        return call_with(function, std::forward<Arguments>(arguments)...);
    }
};

template <class Result, class... Parameters>
struct signature<Result, context&, Parameters...> : signature<Result, Parameters...> {
    static constexpr bool takes_context = true;

    template <class... Arguments>
    static decltype(auto) call(auto& function, context& surroundings, Arguments&&... arguments) {
        return function(surroundings, std::forward<Arguments>(arguments)...);
    }
};

template <class T>
concept status_parameter = std::is_same_v<T, run_status> || std::is_same_v<T, const run_status&>;

template <class Result, status_parameter Status, class... Parameters>
struct signature<Result, Status, Parameters...> : signature<Result, Parameters...> {
    static constexpr bool takes_status = true;
    template <class Function>
    static constexpr bool can_call = std::is_invocable_v<Function, Status, Parameters...>;

    template <class... Arguments>
    static decltype(auto) call(auto& function, auto& surroundings, Arguments&&... arguments) {
        return function(host_of(surroundings).status(), std::forward<Arguments>(arguments)...);
    }
};

template <class Result, status_parameter Status, class... Parameters>
struct signature<Result, context&, Status, Parameters...>
    : signature<Result, Status, Parameters...> {
    static constexpr bool takes_context = true;
    template <class Function>
    static constexpr bool can_call = std::is_invocable_v<Function, context&, Status, Parameters...>;

    template <class... Arguments>
    static decltype(auto) call(auto& function, auto& surroundings, Arguments&&... arguments) {
        return function(surroundings, host_of(surroundings).status(),
                        std::forward<Arguments>(arguments)...);
    }
};

/// A member function's object counts as its first parameter.
template <class Result, class Object, class... Parameters>
struct member_signature : signature<Result, Object, Parameters...> {};

template <class Result, class Object, class... Parameters>
struct member_signature<Result, Object, context&, Parameters...>
    : signature<Result, Object, Parameters...> {
    static constexpr bool takes_context = true;

    template <class Given, class... Arguments>
    static decltype(auto) call(auto& function, context& surroundings, Given&& object,
                               Arguments&&... arguments) {
        return (std::forward<Given>(object).*function)(surroundings,
                                                       std::forward<Arguments>(arguments)...);
    }
};

// A noexcept function converts to each of these, so it needs no overloads of its own.
template <class R, class... P>
signature<R, P...> deduce_signature(R (*)(P...));
template <class R, class Object, class... P>
member_signature<R, Object&, P...> deduce_signature(R (Object::*)(P...));
template <class R, class Object, class... P>
member_signature<R, const Object&, P...> deduce_signature(R (Object::*)(P...) const);
template <class R, class Object, class... P>
member_signature<R, Object&, P...> deduce_signature(R (Object::*)(P...) &);
template <class R, class Object, class... P>
member_signature<R, const Object&, P...> deduce_signature(R (Object::*)(P...) const&);
template <class R, class Object, class... P>
member_signature<R, Object&&, P...> deduce_signature(R (Object::*)(P...) &&);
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

} // namespace detail
} // namespace stepbind
