// Hiding the credentials that URLs spell out, in text that other people will read.
#pragma once

#include <stepbind/runtime/run/parameters.hpp>

namespace stepbind::detail {

inline constexpr std::string_view redacted = "***";

/// `rest` is a URL from after its `://`. On the web, a user's name alone is often a token.
inline std::string hide_login(std::string rest, bool is_web) {
    const std::string_view authority = std::string_view(rest).substr(0, rest.find_first_of("/?#"));
    const std::size_t colon = authority.starts_with('[') ? rest.npos : authority.find(':');
    std::size_t end = authority.rfind('@');
    // What follows the colon is no port, so it is a password that has a slash.
    if (end == rest.npos && colon != rest.npos && !all_digits(authority.substr(colon + 1)))
        end = rest.find('@');
    if (end == rest.npos || (colon > end && !is_web)) return rest;
    const std::size_t start = colon < end ? colon + 1 : 0;
    return rest.replace(start, end - start, redacted);
}

inline std::string hide_query(std::string url) {
    for (std::size_t at = url.find('?'); at != url.npos; at = url.find('&', at + 1)) {
        const std::size_t equals = url.find_first_of("=&", at + 1);
        if (equals == url.npos || url[equals] != '=') continue;
        const std::string key = lowered(url.substr(at + 1, equals - at - 1));
        if (is_named_like_a_secret(key) || is_one_of(key, {"key", "sig"}) ||
            key.ends_with("signature"))
            url.replace(equals + 1, url.find('&', equals) - equals - 1, redacted);
    }
    return url;
}

/// As in `postgres://ann:***@host` and `https://host/?token=***`.
inline std::string hide_url_credentials(std::string text) {
    for (std::size_t at = 0; (at = text.find("://", at)) != text.npos;) {
        const std::string_view before = std::string_view(text).substr(0, at);
        const bool is_web = before.ends_with("http") || before.ends_with("https");
        at += 3;
        const std::size_t size = text.find_first_of(" \"\t\n", at) - at;
        text.replace(at, size, hide_query(hide_login(text.substr(at, size), is_web)));
    }
    return text;
}

} // namespace stepbind::detail
