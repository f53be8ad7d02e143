// Failing a step with the error that its function returned.
#pragma once

#include <stepbind/step/format_choice.hpp>
#include <stepbind/step/runtime_api.hpp>

#include <sstream>

namespace stepbind::detail {

template <class Error>
std::string message_of(const Error& failure) {
    if constexpr (requires { std::string(failure.message()); }) {
        return std::string(failure.message());
    } else if constexpr (requires { std::string(failure.what()); }) {
        return std::string(failure.what());
    } else if constexpr (std::is_convertible_v<const Error&, std::string_view>) {
        return std::string(std::string_view(failure));
    } else if constexpr (requires { make_error_code(failure).message(); }) {
        return make_error_code(failure).message();
    } else if constexpr (!std::is_convertible_v<Error, long> &&
                         requires(std::ostream& out) { out << failure; }) {
        std::ostringstream text;
        text << failure;
        return text.str();
    } else {
        checked_codecs<Error, direction::save>(); // Its `to_json` may leave a password out.
        return "the function returned the error " + spell_value(ref_to(failure));
    }
}

template <fallible Result>
[[noreturn]] void raise_error_of(const Result& result) {
    // Boost.Outcome may hold an exception instead.
    if constexpr (requires { rethrow_exception(result.exception()); })
        if (result.has_exception()) rethrow_exception(result.exception());
    const auto& failure = result.error();
    if constexpr (requires { rethrow_exception(failure); })
        rethrow_exception(failure);
    else if constexpr (std::is_base_of_v<std::exception, std::remove_cvref_t<decltype(failure)>>)
        throw failure; // NOLINT(misc-throw-by-value-catch-by-reference)
    else
        throw error(message_of(failure).empty() ? "the function returned an error"
                                                : message_of(failure));
}

} // namespace stepbind::detail
