// Dates, times and durations as people spell them.
#pragma once

#include <stepbind/runtime/text/moment.hpp>
#include <stepbind/runtime/text/number.hpp>
#include <stepbind/types/date_order.hpp>

#include <bitset>

namespace stepbind::detail {

/// Whether 01:30 is 90 minutes or 90 seconds.
enum class duration_order { unknown, hours_first, minutes_first };

/// What a date such as 04/11/23, or a duration such as 01:30, leaves open.
struct time_rules {
    date_order order = date_order::unknown;
    int first_year = 0; ///< Of the hundred that two digits can stand for; zero to refuse those.
    duration_order durations = duration_order::unknown;
};

/// A time needs one of those rules.
struct unclear_time : error {
    enum class rule { order, first_year, durations };
    rule needs;
    unclear_time(pieces message, rule needed) : error(concat(message)), needs(needed) {}
};

/// A set of orders, with a bit for each.
using date_orders = std::bitset<4>;
inline constexpr date_orders all_date_orders(0b1110); ///< `unknown`, the first, is no order.

/// POSIX reads years of two digits as the hundred that start here.
inline constexpr int usual_first_year = 1969;

class time_parser {
public:
    explicit time_parser(std::string_view text) : whole_(text), rest_(trim(text)) {}

    /// The orders in which the text is a date. All of them, if it says nothing about that.
    date_orders possible_orders(int first_year) && {
        try {
            date({date_order::unknown, first_year});
        } catch (const error&) { // NOLINT(bugprone-empty-catch): the orders are noted first.
        }
        return possible_.none() ? all_date_orders : possible_;
    }

    /// A month such as 2024-03, as its first day.
    moment month_alone() {
        example_ = "a month such as 2024-03";
        const std::string_view first = word();
        if (!skip("-/., ")) refuse();
        const std::string_view second = word();
        if (!rest_.empty()) refuse();
        const bool is_year_first = first.size() == 4 && all_digits(first);
        const civil_time civil{small(is_year_first ? first : second, 4, 4),
                               month(is_year_first ? second : first), 1};
        return {kind::date, civil.to_seconds()};
    }

    moment date_and_time(time_rules rules) {
        civil_time civil = date(rules);
        if (rest_.empty()) return {kind::date, civil.to_seconds()};
        if (!skip("T ,")) refuse();
        moment time{kind::local_time};
        clock(civil, time.nanos);
        time.seconds = civil.to_seconds();
        if (!rest_.empty()) {
            time.kind = kind::utc_time;
            time.seconds -= zone_offset();
        }
        return time;
    }

    /// ISO 8601 without months or years (PT1M30S), numbers with units (1h 30min, 250ms), or what a
    /// clock shows (25:00:00, or 2 days 01:30:00).
    moment duration(duration_order order = duration_order::unknown) {
        example_ = "a duration such as 90s, PT1M30S or 00:01:30";
        const bool negative = take('-');
        const bool iso = take('P');
        bool past_days = !iso;
        moment total;
        do {
            const std::size_t digits = rest_.find_first_not_of("0123456789");
            if (!iso && digits != rest_.npos && rest_[digits] == ':') {
                if (total.nanos != 0 || total.seconds % seconds_per_day != 0) refuse();
                const bool follows_days = whole_.find_first_of("dD") != whole_.npos;
                const moment clock = clock_duration(order);
                // Python writes minus one second as -1 day, 23:59:59.
                return !negative      ? plus(total, clock)
                       : follows_days ? plus(negated(total), clock)
                                      : negated(plus(total, clock));
            }
            past_days = (iso && take('T')) || past_days;
            const std::int64_t whole = integer(run(is_digit), 1, 19);
            const std::int64_t fraction = take('.') ? nanos() : 0;
            skip(" ");
            const std::string name = lowered(iso ? advance(1) : run(is_letter));
            if (name == "m" && !past_days) refuse();
            const auto [seconds, ticks] = unit(name);
            if (fraction % ticks != 0) refuse();
            moment step = moment_of(kind::duration, whole, seconds, ticks);
            step.nanos += fraction * seconds / ticks;
            total = plus(total, step);
            skip(name.starts_with("day") ? " ,+" : " ");
        } while (!rest_.empty());
        return negative ? negated(total) : total;
    }

private:
    static moment plus(const moment& a, const moment& b) {
        const std::int64_t nanos = a.nanos + b.nanos;
        return {kind::duration,
                scale_time(1, a.seconds, scale_time(1, b.seconds, nanos / nanos_per_second)),
                nanos % nanos_per_second};
    }

    moment clock_duration(duration_order order) {
        std::int64_t count = integer(run(is_digit), 1, 15);
        int colons = 0;
        for (; colons < 2 && take(':'); ++colons) {
            const int next = small(run(is_digit), 2);
            if (next > 59) refuse();
            count = count * 60 + next;
        }
        const bool has_fraction = take('.');
        const std::int64_t fraction = has_fraction ? nanos() : 0;
        if (!rest_.empty()) refuse();
        if (colons == 2 || has_fraction || count == 0) return {kind::duration, count, fraction};
        if (order == duration_order::unknown)
            throw unclear_time(
                {cite(whole_),
                 " could be hours and minutes, or minutes and seconds; write HH:MM:SS"},
                unclear_time::rule::durations);
        return {kind::duration, order == duration_order::hours_first ? count * 60 : count};
    }

    civil_time date(time_rules rules) {
        if (const std::string name = lowered(rest_.substr(0, 3));
            is_one_of(name, {"mon", "tue", "wed", "thu", "fri", "sat", "sun"})) {
            run(is_letter);
            skip(", ");
        }
        std::string_view words[3];
        words[0] = word();
        if (words[0].size() == 8 && all_digits(words[0]))
            return {small(words[0].substr(0, 4), 4, 4), small(words[0].substr(4, 2)),
                    small(words[0].substr(6))};
        for (const std::size_t i : {1U, 2U}) {
            if (!skip("-/., ")) refuse();
            words[i] = word();
        }
        if (words[0].size() == 4 && all_digits(words[0]))
            return {small(words[0], 4, 4), month(words[1]), small(words[2])};
        if (words[2].size() <= 2 && rules.first_year == 0)
            throw unclear_time({cite(whole_), " has a two-digit year; write all four digits"},
                               unclear_time::rule::first_year);
        if (!all_digits(words[0])) return {year(words[2], rules), month(words[0]), small(words[1])};
        const bool has_month_name = !all_digits(words[1]);
        if (has_month_name && words[2].size() == 4)
            return {small(words[2], 4, 4), month(words[1]), small(words[0])};

        using enum date_order;
        std::optional<civil_time> readings[4];
        const auto reading = [&](date_order order) -> auto& {
            return readings[static_cast<std::size_t>(order)];
        };
        if (words[2].size() > 1) {
            reading(day_first) = {year(words[2], rules), month(words[1]), small(words[0])};
            if (!has_month_name)
                reading(month_first) = {year(words[2], rules), small(words[0]), small(words[1])};
        }
        if (words[0].size() == 2 && words[2].size() <= 2 && rules.order != day_first &&
            rules.order != month_first)
            reading(year_first) = {year(words[0], rules), month(words[1]), small(words[2])};
        const std::optional<civil_time>& given = reading(rules.order);
        return given ? *given : only_date_among(readings);
    }

    civil_time only_date_among(std::span<const std::optional<civil_time>> readings) {
        std::optional<civil_time> found;
        bool is_unclear = false;
        for (std::size_t i = 0; const std::optional<civil_time>& one : readings) {
            if (!(possible_[i++] = one && one->is_a_date())) continue;
            is_unclear = is_unclear || (found && found != one);
            found = one;
        }
        if (is_unclear)
            throw unclear_time(
                {"in ", cite(whole_), " the day and the ",
                 possible_[static_cast<std::size_t>(date_order::year_first)] ? "year" : "month",
                 " could be swapped; write YYYY-MM-DD"},
                unclear_time::rule::order);
        return found.value_or(civil_time());
    }

    int year(std::string_view digits, time_rules rules) const {
        return digits.size() == 2
                   ? rules.first_year + (small(digits) + 100 - rules.first_year % 100) % 100
                   : small(digits, 4, 4);
    }

    void clock(civil_time& civil, std::int64_t& fraction) {
        const std::string_view first = run(is_digit);
        if (first.size() == 6) {
            civil.hour = small(first.substr(0, 2));
            civil.minute = small(first.substr(2, 2));
            civil.second = small(first.substr(4));
        } else {
            civil.hour = small(first);
            if (!take(':')) refuse();
            civil.minute = small(run(is_digit), 2);
            if (take(':')) civil.second = small(run(is_digit), 2);
        }
        if (take('.') || take(',')) fraction = nanos();
        skip(" ");
        if (const std::string half = lowered(rest_.substr(0, 2)); half == "am" || half == "pm") {
            if (civil.hour < 1 || civil.hour > 12) refuse();
            civil.hour = civil.hour % 12 + (half == "pm" ? 12 : 0);
            advance(2);
            skip(" ");
        }
    }

    std::int64_t zone_offset() {
        const std::string name = lowered(run(is_letter));
        if (!name.empty() && !is_one_of(name, {"z", "utc", "gmt"}))
            fail({"in ", cite(whole_), " the time zone is a name; write an offset such as +01:00"});
        if (rest_.empty()) return 0;
        const bool west = take('-');
        if (!west && !take('+')) refuse();
        const int hours = small(advance(2), 2);
        const int minutes = take(':') || !rest_.empty() ? small(rest_, 2) : 0;
        if (hours > 23 || minutes > 59) refuse();
        return std::int64_t{west ? -60 : 60} * (hours * 60 + minutes);
    }

    int month(std::string_view text) const {
        if (all_digits(text)) return small(text);
        constexpr std::string_view names[] = {"january",   "february", "march",    "april",
                                              "may",       "june",     "july",     "august",
                                              "september", "october",  "november", "december"};
        for (int found = 1; found <= 12; ++found)
            if (names[found - 1].starts_with(lowered(text)) && text.size() >= 3) return found;
        refuse();
    }

    std::pair<std::int64_t, std::int64_t> unit(std::string_view name) const {
        if (is_one_of(name, {"w", "week", "weeks"})) return {7 * seconds_per_day, 1};
        if (is_one_of(name, {"d", "day", "days"})) return {seconds_per_day, 1};
        if (is_one_of(name, {"h", "hour", "hours"})) return {3600, 1};
        if (is_one_of(name, {"m", "min", "minute", "minutes"})) return {60, 1};
        if (is_one_of(name, {"s", "sec", "second", "seconds"})) return {1, 1};
        if (!is_one_of(name, {"ms", "us", "ns"})) refuse();
        return {1, name == "ms" ? 1000 : name == "us" ? 1'000'000 : nanos_per_second};
    }

    std::int64_t nanos() {
        std::string digits(run(is_digit));
        if (digits.empty() || digits.find_first_not_of('0', 9) != digits.npos) refuse();
        digits.resize(9, '0');
        return integer(digits, 9, 9);
    }

    std::string_view word() {
        const std::string_view digits = run(is_digit);
        if (digits.empty()) return run(is_letter);
        if (is_one_of(rest_.substr(0, 2), {"st", "nd", "rd", "th"})) advance(2);
        return digits;
    }

    std::int64_t integer(std::string_view digits, std::size_t fewest, std::size_t most) const {
        std::int64_t value = 0;
        if (digits.size() < fewest || digits.size() > most || !all_digits(digits) ||
            !parse_all(digits, value))
            refuse();
        return value;
    }
    int small(std::string_view digits, std::size_t fewest = 1, std::size_t most = 2) const {
        return static_cast<int>(integer(digits, fewest, most));
    }
    std::string_view advance(std::size_t count) {
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(taken.size());
        return taken;
    }
    std::string_view run(bool (*belongs)(char)) {
        std::size_t count = 0;
        while (count < rest_.size() && belongs(rest_[count])) ++count;
        return advance(count);
    }
    bool take(char c) { return rest_.starts_with(c) && !advance(1).empty(); }
    bool skip(std::string_view any) { return !advance(rest_.find_first_not_of(any)).empty(); }
    [[noreturn]] void refuse() const { fail({"expected ", example_, ", found ", cite(whole_)}); }

    std::string_view whole_;
    std::string_view rest_;
    date_orders possible_;
    std::string_view example_ = "a date or time such as 2024-03-05 or 2024-03-05T14:30:00Z";
};

} // namespace stepbind::detail
