// Dates, times and durations on their way between a format and a C++ object, and their ISO 8601.
#pragma once

#include <stepbind/core/error.hpp>
#include <stepbind/runtime/text/type_names.hpp>

#include <chrono>

namespace stepbind::detail {

inline constexpr std::int64_t seconds_per_day = 86'400;
inline constexpr std::int64_t nanos_per_second = 1'000'000'000;

struct moment {
    detail::kind kind = kind::duration;
    std::int64_t seconds = 0; ///< Since 1970, rounded down.
    std::int64_t nanos = 0;   ///< From 0 to 999,999,999.
};

constexpr std::int64_t floor_divide(std::int64_t a, std::int64_t b) {
    return a / b - (a % b < 0 ? 1 : 0);
}
constexpr std::int64_t floor_remainder(std::int64_t a, std::int64_t b) {
    return a % b < 0 ? a % b + b : a % b;
}

/// `a * b + c`, or a failure.
inline std::int64_t scale_time(std::int64_t a, std::int64_t b, std::int64_t c = 0) {
    if (__builtin_mul_overflow(a, b, &a) || __builtin_add_overflow(a, c, &a))
        fail({"the time is out of range"});
    return a;
}

/// The moment that is `count` units of `tick_seconds / ticks` seconds.
inline moment moment_of(kind of, std::int64_t count, std::int64_t tick_seconds,
                        std::int64_t ticks) {
    const std::int64_t scaled = scale_time(count, tick_seconds);
    return {of, floor_divide(scaled, ticks),
            floor_remainder(scaled, ticks) * (nanos_per_second / ticks)};
}

inline moment negated(const moment& span) {
    return {span.kind, scale_time(span.seconds, -1, span.nanos > 0 ? -1 : 0),
            span.nanos > 0 ? nanos_per_second - span.nanos : 0};
}

struct civil_time {
    int year = 0, month = 0, day = 0;
    int hour = 0, minute = 0, second = 0;

    friend bool operator==(const civil_time&, const civil_time&) = default;

    bool is_a_date() const {
        return year >= 1 && year <= 9999 && month <= 12 && day <= 31 &&
               (std::chrono::year(year) / month / day).ok();
    }
    /// Seconds since 1970, or a failure if this is not in the calendar.
    std::int64_t to_seconds() const {
        const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
        if (!is_a_date() || hour > 23 || minute > 59 || second > 59)
            fail({"the date or time is not in the calendar"});
        return std::chrono::sys_days(date).time_since_epoch().count() * seconds_per_day +
               (hour * 3600 + minute * 60 + second);
    }
    static civil_time of(const moment& time) {
        const std::int64_t days = floor_divide(time.seconds, seconds_per_day);
        if (days < -719'162 || days > 2'932'896) fail({"the date is outside the years 1 to 9999"});
        const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
        const auto clock = static_cast<int>(floor_remainder(time.seconds, seconds_per_day));
        return {int(date.year()),
                static_cast<int>(unsigned(date.month())),
                static_cast<int>(unsigned(date.day())),
                clock / 3600,
                clock / 60 % 60,
                clock % 60};
    }
};

inline std::string iso_8601(const moment& time) {
    const auto digits = [](std::int64_t value, std::size_t width) {
        return zero_padded(static_cast<std::uint64_t>(value), width);
    };
    if (time.kind == kind::duration && time.seconds < 0) return "-" + iso_8601(negated(time));
    std::string fraction = time.nanos > 0 ? "." + digits(time.nanos, 9) : "";
    while (fraction.ends_with("000")) fraction.resize(fraction.size() - 3);
    if (time.kind == kind::duration) return concat({"PT", time.seconds, fraction, "S"});
    const civil_time civil = civil_time::of(time);
    std::string text =
        concat({digits(civil.year, 4), "-", digits(civil.month, 2), "-", digits(civil.day, 2)});
    if (time.kind != kind::date)
        append(text, {"T", digits(civil.hour, 2), ":", digits(civil.minute, 2), ":",
                      digits(civil.second, 2), fraction, time.kind == kind::utc_time ? "Z" : ""});
    return text;
}

/// `time` in units of `tick_seconds / ticks` seconds, or a failure if it falls between two.
inline std::int64_t count_of(const moment& time, std::int64_t tick_seconds, std::int64_t ticks) {
    const std::int64_t nanos_per_tick = nanos_per_second / ticks;
    // Borrowing a second keeps the most negative count from overflowing on the way.
    const std::int64_t borrow = time.seconds < 0 ? 1 : 0;
    const std::int64_t scaled =
        scale_time(time.seconds + borrow, ticks, time.nanos / nanos_per_tick - borrow * ticks);
    if (time.nanos % nanos_per_tick != 0 || scaled % tick_seconds != 0)
        fail({iso_8601(time), " is more precise than its type; declare a finer one"});
    return scaled / tick_seconds;
}

inline moment load_moment(value_ref value) {
    return moment_of(value.type->kind, value.type->get_count(value.object),
                     value.type->tick_seconds, value.type->ticks);
}

inline void store_moment(const moment& time, const schema& type, void* target) {
    if ((time.kind == kind::duration) != (type.kind == kind::duration))
        fail({"expected a ", name_of(type), ", found ", iso_8601(time)});
    if (time.kind == kind::utc_time && type.kind == kind::local_time)
        fail({iso_8601(time),
              " has a time zone, which a local_time would lose; declare a sys_time"});
    if (time.kind != kind::duration) civil_time::of(time);
    const std::int64_t count = count_of(time, type.tick_seconds, type.ticks);
    if (type.number.size < 8 && (count > static_cast<std::int64_t>(type.number.largest(false)) ||
                                 count < -static_cast<std::int64_t>(type.number.largest(true))))
        fail({iso_8601(time), " is out of its type's range"});
    type.set_count(target, count);
}

} // namespace stepbind::detail
