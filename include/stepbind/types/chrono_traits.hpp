// The schemas of std::chrono's dates, times and durations.
#pragma once

#include <stepbind/core/error.hpp>
#include <stepbind/types/schema_traits.hpp>

#include <chrono>

namespace stepbind::detail {

template <class T, class Duration, kind Kind>
struct counted_traits : leaf_traits {
    static constexpr void describe(schema& type) {
        type.kind = Kind;
        type.number = dtype_of<typename Duration::rep>;
        type.tick_seconds = Duration::period::num;
        type.ticks = Duration::period::den;
        type.get_count = [](const void* object) {
            return static_cast<std::int64_t>((as<T>(object) - T()).count());
        };
        type.set_count = [](void* object, std::int64_t count) {
            as<T>(object) = T(Duration(static_cast<typename Duration::rep>(count)));
        };
    }
};

/// A whole count of a unit that is a whole number of nanoseconds.
template <class Duration>
concept exact_duration =
    std::signed_integral<typename Duration::rep> && 1'000'000'000 % Duration::period::den == 0;

template <class Count, class Period>
    requires exact_duration<std::chrono::duration<Count, Period>>
struct schema_traits<std::chrono::duration<Count, Period>>
    : counted_traits<std::chrono::duration<Count, Period>, std::chrono::duration<Count, Period>,
                     kind::duration> {};

template <class Clock, exact_duration Duration>
    requires std::is_same_v<Clock, std::chrono::system_clock> ||
             std::is_same_v<Clock, std::chrono::local_t>
struct schema_traits<std::chrono::time_point<Clock, Duration>>
    : counted_traits<std::chrono::time_point<Clock, Duration>, Duration,
                     Duration::period::num % 86400 == 0 && Duration::period::den == 1 ? kind::date
                     : std::is_same_v<Clock, std::chrono::local_t> ? kind::local_time
                                                                   : kind::utc_time> {};

template <>
struct schema_traits<std::chrono::year_month_day> : leaf_traits {
    using date = std::chrono::year_month_day;
    static constexpr void describe(schema& type) {
        schema_traits<std::chrono::sys_days>::describe(type);
        type.get_count = [](const void* object) -> std::int64_t {
            if (!as<date>(object).ok()) fail({"the date is not in the calendar"});
            return std::chrono::sys_days(as<date>(object)).time_since_epoch().count();
        };
        type.set_count = [](void* object, std::int64_t count) {
            as<date>(object) = std::chrono::sys_days(std::chrono::days(count));
        };
    }
};

template <>
struct schema_traits<std::chrono::year_month> : leaf_traits {
    using month = std::chrono::year_month;
    static constexpr void describe(schema& type) {
        schema_traits<std::chrono::sys_days>::describe(type);
        type.is_month = true;
        type.get_count = [](const void* object) -> std::int64_t {
            if (!as<month>(object).ok()) fail({"the month is not in the calendar"});
            return std::chrono::sys_days(as<month>(object) / 1).time_since_epoch().count();
        };
        type.set_count = [](void* object, std::int64_t count) {
            const std::chrono::year_month_day day{std::chrono::sys_days(std::chrono::days(count))};
            if (day.day() != std::chrono::day(1))
                fail({"the date has a day, which a year_month would lose"});
            as<month>(object) = day.year() / day.month();
        };
    }
};

} // namespace stepbind::detail
