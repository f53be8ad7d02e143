// A result gives a job's key its outputs. docs/store-format.md has the format.
//
// A map may have a million, so one stays in memory as the text that was stored, and its fields are
// found when they are asked for.
#pragma once

#include <stepbind/runtime/run/request.hpp>

#include <chrono>
#include <cmath>

namespace stepbind::detail {

/// It borrows from its result.
struct result_output {
    std::string_view port{};
    std::string_view digest{};
    std::string_view suffix{}; ///< Of its file's name.
    std::string_view shape{};
    std::string_view location{};
    std::string_view name{}; ///< What the step called its `sb::file` or `sb::directory`.
    std::optional<std::size_t> packed_size{}; ///< Absent if it is a file of its own.
    std::size_t packed_at = 0;
};

/// All of a result but its outputs.
struct result_origin {
    std::string_view key{};
    std::string_view code{};
    std::string_view run{}; ///< Tells the run that made it from any other.
    double started = 0;     ///< In seconds since 1970.
    double seconds = 0;
    std::string_view owner{};  ///< For a step with a version, whose version it is.
    std::string_view commit{}; ///< Of the checkout that the program lay in, if any.
};

/// A result has this beside its ports' outputs if its call has a list of what it imported.
inline constexpr std::string_view imports_output = "_imports";

inline double seconds_since_1970() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch())
        .count();
}

inline std::string joined_numbers(const extents& numbers) {
    std::string text;
    for (const std::size_t number : numbers) append(text, {text.empty() ? "" : ",", number});
    return text;
}

inline extents split_numbers(std::string_view text) {
    extents numbers;
    while (!text.empty()) parse_all(take_until(text, ','), numbers.emplace_back());
    return numbers;
}

class job_result {
public:
    job_result() = default;
    /// `data_at` is where its packed outputs start in the pack's file.
    job_result(std::string_view text, std::size_t data_at) : text_(text), data_at_(data_at) {}

    explicit job_result(const result_origin& origin) {
        add_fields({origin.key, origin.code, origin.run, std::llround(origin.started * 1e6),
                    std::llround(origin.seconds * 1e6), origin.owner, origin.commit});
    }

    void add(const result_output& output) {
        add_fields({output.port, output.digest, output.suffix, output.shape, output.location,
                    output.name, output.packed_size ? concat({*output.packed_size}) : ""});
    }

    explicit operator bool() const { return !text_.empty(); }
    const std::string& text() const { return text_; }
    std::string_view key() const { return text_.c_str(); }

    result_origin origin() const {
        std::string_view rest = text_;
        return {next(rest), next(rest), next(rest), seconds_in(next(rest)), seconds_in(next(rest)),
                next(rest), next(rest)};
    }

    void for_each_output(function_ref<void(const result_output&)> visit) const {
        std::string_view rest = text_;
        for (int i = 0; i < origin_fields; ++i) next(rest);
        for (std::size_t at = data_at_; !rest.empty();) {
            result_output output{next(rest), next(rest), next(rest), next(rest),
                                 next(rest), next(rest), {},         at};
            if (std::size_t size = 0; parse_all(next(rest), size)) output.packed_size = size;
            at += output.packed_size.value_or(0);
            visit(output);
        }
    }

    std::optional<result_output> output(std::string_view port) const {
        std::optional<result_output> found;
        for_each_output([&](const result_output& one) {
            if (one.port == port) found = one;
        });
        return found;
    }

private:
    static constexpr int origin_fields = 7;

    static std::string_view next(std::string_view& rest) { return take_until(rest, '\0'); }

    static double seconds_in(std::string_view microseconds) {
        std::int64_t count = 0;
        parse_all(microseconds, count);
        return static_cast<double>(count) / 1e6;
    }

    void add_fields(pieces fields) {
        for (const piece& field : fields) text_.append(field.view()).push_back('\0');
    }

    std::string text_;
    std::size_t data_at_ = 0;
};

} // namespace stepbind::detail
