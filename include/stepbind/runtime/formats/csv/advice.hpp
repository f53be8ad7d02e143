// The `--read` flag that would load a row which was refused.
#pragma once

#include <stepbind/runtime/formats/csv/layout.hpp>

namespace stepbind::detail {

/// Advice for a cell that does not fit its field. Empty if no option would help.
inline std::string advice_on_cell(const read_settings& settings, std::string_view text,
                                  const schema& field) {
    if (without_optional(field).kind == kind::number &&
        text.find_first_of("0123456789") != text.npos) {
        if (text.ends_with('%') && settings.percent == read_settings::percent_sign::refused)
            return concat({"; to read 50% as 0.5, add ", settings.flag("percent", "fraction"),
                           ", or as 50, ", settings.flag("percent", "number")});
        for (const std::string_view sign : {"$", "\u20AC", "\u00A3", "\u00A5", "\u20B9"})
            if (text.find(sign) != text.npos && sign != settings.currency)
                return "; to drop that sign, add " + settings.flag("currency", sign);
        return {};
    }
    if (field.kind != kind::optional || text.size() > 12 || contains(text, ',') ||
        text.find_first_of("0123456789") != text.npos)
        return {};
    return "; if that marks a missing value, add " +
           settings.flag("missing", concat({settings.missing.value_or(""),
                                            settings.missing ? "," : "", text}));
}

/// For a record that might not be data at all, but a comment, a row of units or a footer.
/// `is_no_row` tells that of any other record.
inline std::string advice_on_record(const csv_layout& layout, const csv_records& refused,
                                    function_ref<bool(const csv_records&)> is_no_row) {
    const read_settings& settings = layout.settings;
    for (const std::string_view start : {"#", "//"})
        if (refused.record_text().starts_with(start))
            return "; if it is a comment, add " + settings.flag("comment", start);
    constexpr std::size_t most = 20;
    std::size_t below = 1;
    bool has_data_below = false;
    for (csv_records rest = refused; !has_data_below && below <= most && rest.next();)
        if (!rest.is_blank()) is_no_row(rest) ? void(++below) : void(has_data_below = true);
    csv_records first = layout.found.records;
    while (first.next() && first.is_blank()) continue;
    const bool is_first = first.record_text().data() == refused.record_text().data();
    if (below > most || is_first != has_data_below) return {};
    return is_first ? "; if it is not a row of data, add " +
                          settings.flag("skip", concat({settings.skip + below}))
                    : "; if it starts a footer, add " +
                          settings.flag("footer", concat({settings.footer + below}));
}

} // namespace stepbind::detail
