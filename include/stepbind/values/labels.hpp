// String maps for labelling jobs, with the rules of the systems that take them.
#pragma once

#include <stepbind/types/rules.hpp>

#include <map>

namespace stepbind {

/// Any keys and values.
struct labels : std::map<std::string, std::string> {
    using map::map;
};

/// Labels that Google Cloud accepts.
struct gcp_labels : labels {
    using labels::labels;
};

/// Labels that Kubernetes accepts.
struct kubernetes_labels : labels {
    using labels::labels;
};

namespace detail {

struct code_range {
    char32_t first, last;
    unsigned stride = 1; ///< 2 where capitals and small letters alternate.
};

/// Lower-case and caseless letters of the widely written scripts, outside ASCII.
inline constexpr code_range international_letters[] = {
    {0xDF, 0xF6},        {0xF8, 0xFF},      {0x101, 0x137, 2}, {0x13A, 0x148, 2}, {0x14B, 0x177, 2},
    {0x17A, 0x17E, 2},   {0x1A1, 0x1A1},    {0x1B0, 0x1B0},    {0x219, 0x21B, 2}, {0x3AC, 0x3CE},
    {0x430, 0x45F},      {0x48B, 0x4BF, 2}, {0x561, 0x587},    {0x5D0, 0x5EA},    {0x620, 0x63F},
    {0x641, 0x64A},      {0x671, 0x6D3},    {0x904, 0x939},    {0xE01, 0xE30},    {0x10D0, 0x10FA},
    {0x1EA1, 0x1EFF, 2}, {0x3041, 0x3096},  {0x30A1, 0x30FA},  {0x3400, 0x4DBF},  {0x4E00, 0x9FFF},
    {0xAC00, 0xD7A3},
};

constexpr bool is_gcp_letter(char32_t code) {
    for (const code_range& range : international_letters)
        if (code >= range.first && code <= range.last)
            return (code - range.first) % range.stride == 0;
    return code >= 'a' && code <= 'z';
}

/// The first character of `text` that is not `allowed`, cited; empty if there is none.
inline std::string first_outside(std::string_view text, bool (*allowed)(char32_t)) {
    while (!text.empty()) {
        const std::string_view before = text;
        if (!allowed(take_code_point(text)))
            return cite(before.substr(0, before.size() - text.size()));
    }
    return {};
}

inline std::string gcp_fault(std::string_view text, bool is_key) {
    const std::string bad = first_outside(text, [](char32_t c) {
        return is_gcp_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '-';
    });
    if (!bad.empty())
        return concat({"has ", bad, "; Google Cloud allows lower-case letters, digits, _ and -"});
    std::size_t characters = 0;
    for (const char c : text) characters += (c & 0xC0) != 0x80 ? 1 : 0;
    if (characters > 63 || text.size() >= 128)
        return "is too long; Google Cloud allows 63 characters, under 128 bytes";
    if (std::string_view rest = text;
        is_key && (text.empty() || !is_gcp_letter(take_code_point(rest))))
        return concat({"starts with ", cite(text.substr(0, 1)),
                       "; Google Cloud wants a lower-case letter first"});
    return {};
}

inline std::string kubernetes_name_fault(std::string_view text, std::size_t longest = 63) {
    const std::string bad = first_outside(text, [](char32_t c) {
        return c < 0x80 &&
               (is_alphanumeric(static_cast<char>(c)) || c == '_' || c == '-' || c == '.');
    });
    if (!bad.empty())
        return concat({"has ", bad, "; Kubernetes allows ASCII letters, digits, _, - and ."});
    if (text.size() > longest)
        return concat({"is too long; Kubernetes allows ", longest, " characters"});
    if (text.empty()) return "has an empty name or prefix, which Kubernetes forbids";
    for (const std::string_view end : {text.substr(0, 1), text.substr(text.size() - 1)})
        if (!is_alphanumeric(end.front()))
            return concat(
                {"has ", cite(end), " at an end; Kubernetes wants a letter or digit there"});
    return {};
}

inline std::string kubernetes_fault(std::string_view text, bool is_key) {
    if (!is_key) return text.empty() ? std::string() : kubernetes_name_fault(text);
    if (contains(text, '/')) {
        std::string_view prefix = take_until(text, '/');
        const std::string bad = first_outside(prefix, [](char32_t c) {
            return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '.';
        });
        if (!bad.empty())
            return concat(
                {"has ", bad, " in its prefix; Kubernetes wants a lower-case DNS name there"});
        std::string fault = kubernetes_name_fault(prefix, 253);
        while (fault.empty() && !prefix.empty())
            fault = kubernetes_name_fault(take_until(prefix, '.'), 253);
        if (!fault.empty()) return fault;
    }
    return kubernetes_name_fault(text);
}

using label_check = std::string (*)(std::string_view text, bool is_key);

inline std::string label_fault(std::string_view key, std::string_view value, label_check fault_in) {
    for (const bool is_key : {true, false})
        if (const std::string fault = fault_in(is_key ? key : value, is_key); !fault.empty())
            return concat({"label ", cite(key), is_key ? ": the key " : ": the value ", fault});
    return {};
}

inline std::string first_label_fault(const labels& all, label_check fault_in) {
    for (const auto& [key, value] : all)
        if (std::string fault = label_fault(key, value, fault_in); !fault.empty()) return fault;
    return {};
}

} // namespace detail

template <>
struct rule<gcp_labels> {
    static std::string describe() {
        return "up to 64 labels of lower-case letters, digits, _ and -";
    }
    static std::string check(const labels& all) {
        if (all.size() > 64) return detail::concat({all.size(), " labels; Google Cloud allows 64"});
        return detail::first_label_fault(all, detail::gcp_fault);
    }
};

template <>
struct rule<kubernetes_labels> {
    static std::string describe() { return "labels of ASCII letters, digits, _, - and ."; }
    static std::string check(const labels& all) {
        return detail::first_label_fault(all, detail::kubernetes_fault);
    }
};

} // namespace stepbind
