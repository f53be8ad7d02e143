// The order of the day, the month and the year in a date.
#pragma once

namespace stepbind {

/// How to read a date such as 01/02/2024.
enum class date_order {
    unknown, ///< Refuse it, unless only one reading is a date.
    day_first,
    month_first,
    year_first, ///< For a year of two digits, as in 24/03/05.
};

} // namespace stepbind
