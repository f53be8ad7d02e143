// A borrowed callable: what plain code takes where a template would take a lambda.
#pragma once

#include <type_traits>
#include <utility>

namespace stepbind::detail {

template <class Signature>
class function_ref;

template <class Result, class... Arguments>
class function_ref<Result(Arguments...)> {
public:
    template <class Callable>
        requires(!std::is_same_v<Callable, function_ref>)
    function_ref(const Callable& callable) : callable_(&callable), call_(call<Callable>) {}

    Result operator()(Arguments... arguments) const { return call_(callable_, arguments...); }

private:
    template <class Callable>
    static Result call(const void* callable, Arguments... arguments) {
        return (*static_cast<const Callable*>(callable))(arguments...);
    }

    const void* callable_;
    Result (*call_)(const void*, Arguments...);
};

} // namespace stepbind::detail
