// Engines keep a real as a double, and print it again in their own way, so 1e+11 may come back as
// 100000000000. That would be taken for a whole number, which a float cannot hold.
#pragma once

#include <stepbind/runtime/formats/json/reader.hpp>
#include <stepbind/runtime/formats/typed_items.hpp>

namespace stepbind::detail {

/// `given` with an exponent, if it is a real's shortest spelling with zeros in the place of one.
inline std::optional<std::string> former_spelling(dtype type, const std::string& given) {
    double wide = 0;
    if (!spells_out_whole(given) || !parse_all(given, wide) || !std::isfinite(wide) ||
        std::fabs(wide) <= (type.size == 4 ? 0x1p24 : 0x1p53))
        return {};
    float narrow = 0;
    const auto spell = [](auto real) {
        char chars[number_chars];
        return std::string(
            chars,
            std::to_chars(chars, chars + number_chars, real, std::chars_format::scientific).ptr);
    };
    const std::string former =
        type.size == 4 && parse_all(given, narrow) ? spell(narrow) : spell(wide);
    return decimal_digits(former) == decimal_digits(given) ? std::optional(former) : std::nullopt;
}

inline document with_reals_restored(const schema& declared, const document& value) {
    const schema& type = without_optional(declared);
    if (type.kind == kind::number && type.number.family == 'f' && value.is(document::form::number))
        if (const std::optional<std::string> former = former_spelling(type.number, value.text()))
            return parse_document(*former);
    return with_items_changed(value, type, [](const schema& its, const document& item) {
        return with_reals_restored(its, item);
    });
}

} // namespace stepbind::detail
