// Callables that stand for a Python function or for another program. They only hold the words that
// name it; the runtime's folder `external` does the work.
#pragma once

#include <stepbind/core/refusal.hpp>

#include <array>

namespace stepbind {

class context;

namespace detail {

template <class Signature>
inline constexpr sentence direct_call_verdict =
    sentence() << "stepbind: sb::python and sb::command cannot be called from C++; give one to "
                  "sb::step, and run that with sb::run";

template <class Signature>
struct call_operator {};

/// Exists only to give the step a signature. Calling it is refused, because the script would then
/// not be part of the calling step's key.
template <class Result, class... Parameters>
struct call_operator<Result(Parameters...)> {
    static constexpr bool takes_context = (std::is_same_v<Parameters, context&> || ...);

    Result operator()(Parameters...) const {
        static_cast<void>(accepted<direct_call_verdict<Result(Parameters...)>>::value);
        __builtin_unreachable();
    }
};

enum class external_kind { python, command };

} // namespace detail

/// The type of `sb::python` and `sb::command`. Each member returns a changed copy.
template <detail::external_kind Kind, class Signature, std::size_t Words, std::size_t Files = 0>
struct [[nodiscard]] basic_external : detail::call_operator<Signature> {
    static constexpr detail::external_kind kind = Kind;

    std::array<std::string_view, Words> words{};
    std::array<std::string_view, Files> files{};
    std::string_view stdin_name{};
    std::string_view stdout_name{};

    /// Names other files or folders whose content is part of the step's identity. They are found as
    /// a script is.
    template <std::convertible_to<std::string_view>... Paths>
    constexpr auto depends_on(const Paths&... paths) const {
        std::array<std::string_view, Files + sizeof...(Paths)> all{std::string_view(paths)...};
        for (std::size_t i = sizeof...(Paths); const std::string_view file : files) all[i++] = file;
        return basic_external<Kind, Signature, Words, Files + sizeof...(Paths)>{
            {}, words, all, stdin_name, stdout_name};
    }
    /// Gives a command this input as its standard input.
    constexpr basic_external stdin_from(std::string_view input) const
        requires(Kind == detail::external_kind::command)
    {
        return {{}, words, files, input, stdout_name};
    }
    /// Takes a command's standard output as this output. An extension, as in "rows.csv", says what
    /// it is.
    constexpr basic_external stdout_to(std::string_view output) const
        requires(Kind == detail::external_kind::command)
    {
        return {{}, words, files, stdin_name, output};
    }
};

/// The function `name` of a Python `script`, as a callable for `sb::step`. The script is looked for
/// beside the program, and then in the working folder.
template <class Signature>
constexpr basic_external<detail::external_kind::python, Signature, 2>
python(std::string_view script, std::string_view name) {
    return {{}, {script, name}};
}

/// Another program, as a callable for `sb::step`. `{port}` in an argument stands for that port's
/// value or path. No shell is involved.
template <class Signature, std::convertible_to<std::string_view>... Arguments>
constexpr basic_external<detail::external_kind::command, Signature, 1 + sizeof...(Arguments)>
command(std::string_view program, const Arguments&... arguments) {
    return {{}, {program, std::string_view(arguments)...}};
}

namespace detail {

template <class T>
inline constexpr bool is_external = false;
template <external_kind Kind, class Signature, std::size_t Words, std::size_t Files>
inline constexpr bool is_external<basic_external<Kind, Signature, Words, Files>> = true;

} // namespace detail
} // namespace stepbind
