// A faster parser for JSON. Needs simdjson 3.0 or later.
#pragma once

// First, as in cli.hpp.
#include <stepbind/core/refusal.hpp>

#include <stepbind/runtime/formats/events.hpp>
#include <stepbind/runtime/os/posix.hpp>
#include <stepbind/step/format_extras.hpp>

#include <dlfcn.h>
#include <simdjson.h>

namespace stepbind {
namespace detail {

/// Sends the events that the default parser would. It throws at anything unusual, such as Python's
/// NaN, and the default parser then reads the text or says what is wrong with it.
class simdjson_parser {
public:
    static void parse(std::string_view text, events& out, std::shared_ptr<void>& scratch) {
        if (scratch == nullptr) scratch = std::make_shared<simdjson_parser>();
        static_cast<simdjson_parser*>(scratch.get())->send_text(text, out);
    }

private:
    using json_type = simdjson::ondemand::json_type;

    [[noreturn]] static void give_up() { fail({"simdjson leaves it to the default parser"}); }

    template <class T>
    [[gnu::always_inline]] static T require(simdjson::simdjson_result<T>&& result) {
        T value;
        if (std::move(result).get(value) != simdjson::SUCCESS) give_up();
        return value;
    }

    void send_text(std::string_view text, events& out) {
        if (contains(text, '\0')) give_up();
        padded_.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
        simdjson::ondemand::document whole =
            require(parser_.iterate(padded_.data(), text.size(), padded_.size()));
        send(require(whole.get_value()), out);
        if (whole.current_location().error() != simdjson::OUT_OF_BOUNDS) give_up();
    }

    static void send_list(simdjson::ondemand::array list, events& out) {
        out.begin_list();
        for (auto element : list)
            send(require(std::move(element)), out); // NOLINT(performance-move-const-arg)
        out.end_list();
    }

    static void send_object(simdjson::ondemand::object object, events& out) {
        out.begin_object();
        for (auto field : object) {
            // Most keys have no escape, and so need no copy.
            const char* const start = require(field.key()).raw();
            const char* end = start;
            while (*end != '"' && *end != '\\') ++end;
            out.on_key(*end == '"' ? std::string_view(start, end) : require(field.unescaped_key()));
            send(require(field.value()), out);
        }
        out.end_object();
    }

    /// `out` bounds the depth. Passing a value through memory takes a fifth of the time.
    [[gnu::always_inline]] static void send(simdjson::ondemand::value value, events& out) {
        switch (require(value.type())) {
        case json_type::array: return send_list(require(value.get_array()), out);
        case json_type::object: return send_object(require(value.get_object()), out);
        case json_type::string: return out.on_text(require(value.get_string()));
        case json_type::boolean: return out.on_boolean(require(value.get_bool()));
        case json_type::number: return out.on_number(number_in(value));
        default:
            if (trim(value.raw_json_token()) != "null" || !value.is_null()) give_up();
            return out.on_null();
        }
    }

    [[gnu::always_inline]] static number number_in(simdjson::ondemand::value& value) {
        const std::string_view token = trim(value.raw_json_token());
        // simdjson 3.0 gets some longer numbers wrong, such as 0.0 and then 28 digits.
        const bool is_short = token.size() < 20;
        if (all_digits(token.substr(token.starts_with('-') ? 1 : 0)) && is_short)
            return number::of(require(value.get_int64()));
        double real = require(value.get_double());
        if (std::uint64_t whole = 0; !is_short && parse_all(token, whole)) return number::of(whole);
        if (std::int64_t whole = 0; !is_short && parse_all(token, whole)) return number::of(whole);
        if (!is_short && !parse_all(token, real)) give_up();
        return {.is = number::form::decimal, .real = real, .spelling = token};
    }

    simdjson::ondemand::parser parser_;
    std::string padded_;
};

/// Some builds of Arrow export a simdjson of another version, which would give us rubbish.
inline bool has_own_simdjson() {
    Dl_info found{};
    ::dladdr(reinterpret_cast<void*>(&simdjson::get_active_implementation), &found);
    const std::string_view library =
        file_name_of(found.dli_fname != nullptr ? found.dli_fname : "");
    if (!library.starts_with("libarrow") && !library.starts_with("libparquet")) return true;
    report({"warning: sb::fast_json is off, since Arrow has a simdjson of its own; link yours "
            "before Arrow\n"});
    return false;
}

} // namespace detail

/// Reads JSON and JSON Lines with simdjson, to the same values and the same refusals. Pass it to
/// `run_cli` for every step, to a step's `.with`, or to `sb::load`.
struct fast_json : detail::opt_in_format {
    static detail::format_extras extras() {
        static const bool is_usable = detail::has_own_simdjson();
        return {.fast_json = is_usable ? detail::simdjson_parser::parse : nullptr};
    }
};

} // namespace stepbind
