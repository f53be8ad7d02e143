// Run-time errors and the exit codes that they become.
#pragma once

#include <stepbind/core/text.hpp>

#include <exception>
#include <new>
#include <stdexcept>

namespace stepbind {

/// How a program ends.
enum class exit_code {
    done = 0,
    failed = 1,      ///< The function threw or was stopped.
    usage = 2,       ///< Bad usage or a bad parameter.
    bad_input = 3,   ///< An input is missing or unreadable.
    not_stored = 4,  ///< The outputs could not be stored.
    out_of_date = 5, ///< `--check` found that a run would change something.
};

/// What stepbind throws. If another exception caused it, `std::rethrow_if_nested` gives that one.
/// A step's function may throw one to choose its exit code.
class error : public std::runtime_error {
public:
    explicit error(const std::string& message, exit_code code = exit_code::failed)
        : std::runtime_error(message), code_(code) {}

    exit_code code() const noexcept { return code_; }

private:
    exit_code code_;
};

namespace detail {

[[noreturn]] inline void fail(pieces message) { throw error(concat(message)); }

[[noreturn]] inline void fail(exit_code code, pieces message) {
    throw error(concat(message), code);
}

/// The machine ran out of something, which says nothing about the input.
struct shortage : error {
    using error::error;
};

/// The exception in flight, of whatever type, as an `error`. Call it from a handler.
inline error current_error() {
    try {
        throw;
    } catch (const error& ours) {
        return ours;
    } catch (const std::bad_alloc&) {
        return error("not enough memory");
    } catch (const std::exception& standard) {
        return error(standard.what());
    } catch (...) {
        return error("an exception that is not a std::exception");
    }
}

/// An error that was made from another exception, which `std::rethrow_if_nested` gives.
struct restated_error : error, std::nested_exception {
    bool is_shortage;

    /// A shortage is never a bad input or bad usage, which would keep engines from trying again.
    restated_error(const std::string& message, exit_code code,
                   const std::nested_exception& original, bool from_shortage)
        : error(message, from_shortage && code != exit_code::not_stored ? exit_code::failed : code),
          nested_exception(original), is_shortage(from_shortage) {}
};

/// From a handler: throws `message` in place of the exception in flight. However often that is
/// done, the nested exception is the one that was thrown first.
[[noreturn]] inline void restate(exit_code code, pieces message) {
    try {
        throw;
    } catch (const restated_error& earlier) {
        throw restated_error(concat(message), code, earlier, earlier.is_shortage);
    } catch (const shortage&) {
        throw restated_error(concat(message), code, {}, true);
    } catch (const std::bad_alloc&) {
        throw restated_error(concat(message), code, {}, true);
    } catch (...) {
        throw restated_error(concat(message), code, {}, false);
    }
}

/// From a handler: throws the exception in flight again, with `place` before its message.
[[noreturn]] inline void rethrow_at(pieces place) {
    const error cause = current_error();
    restate(cause.code(), {concat(place), ": ", cause.what()});
}

/// The code of `cause`, unless that says only that something failed.
inline exit_code code_or(const error& cause, exit_code otherwise) {
    return cause.code() > exit_code::failed ? cause.code() : otherwise;
}

/// The same with `code`, unless the cause has a more specific one: an input that fails lazily is
/// still a bad input while an output is being saved.
[[noreturn]] inline void rethrow_at(exit_code code, pieces place) {
    const error cause = current_error();
    restate(code_or(cause, code), {concat(place), ": ", cause.what()});
}

} // namespace detail
} // namespace stepbind
