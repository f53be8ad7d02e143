// A faster parser for JSON. Needs simdjson 3.0 or later.
#pragma once

// First, as in stepbind.hpp.
#include <stepbind/core/refusal.hpp>

#include <stepbind/runtime/formats/events.hpp>
#include <stepbind/step/format_extras.hpp>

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
    static T require(simdjson::simdjson_result<T>&& result) {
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

    /// `out` bounds the depth.
    static void send(simdjson::ondemand::value value, events& out) {
        switch (require(value.type())) {
        case json_type::array:
            out.begin_list();
            for (auto element : require(value.get_array())) send(require(std::move(element)), out);
            return out.end_list();
        case json_type::object:
            out.begin_object();
            for (auto field : require(value.get_object())) {
                out.on_key(require(field.unescaped_key()));
                send(require(field.value()), out);
            }
            return out.end_object();
        case json_type::string: return out.on_text(require(value.get_string()));
        case json_type::boolean: return out.on_boolean(require(value.get_bool()));
        case json_type::number: return out.on_number(number_in(value));
        default:
            if (trim(value.raw_json_token()) != "null" || !value.is_null()) give_up();
            return out.on_null();
        }
    }

    static number number_in(simdjson::ondemand::value& value) {
        const std::string_view token = trim(value.raw_json_token());
        const bool is_negative = token.starts_with('-');
        if (all_digits(token.substr(is_negative ? 1 : 0)))
            return is_negative ? number::of(require(value.get_int64()))
                               : number::of(require(value.get_uint64()));
        return {
            .is = number::form::decimal, .real = require(value.get_double()), .spelling = token};
    }

    simdjson::ondemand::parser parser_;
    std::string padded_;
};

} // namespace detail

/// Reads JSON and JSON Lines with simdjson, to the same values and the same refusals. Pass it to
/// `run_cli` for every step, to a step's `.with`, or to `sb::load`.
struct fast_json : detail::opt_in_format {
    static detail::format_extras extras() { return {.fast_json = detail::simdjson_parser::parse}; }
};

} // namespace stepbind
