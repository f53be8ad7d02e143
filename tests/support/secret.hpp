// A type that only a codec can save, and a codec for it.
#pragma once

#include "checks.hpp"

/// Has no default constructor, and nothing that reflection can reach.
class Secret {
public:
    explicit Secret(std::string text) : text_(std::move(text)) {}
    const std::string& text() const { return text_; }
    bool operator==(const Secret&) const = default;

private:
    std::string text_;
};

template <sb::fixed_string Format>
struct bytes_codec {
    static constexpr std::string_view format = Format.view();
    void save(const Secret& value, sb::sink& out) const { out.write(value.text()); }
    Secret load(sb::source& in) const { return Secret(std::string(in.bytes())); }
};

template <>
struct sb::codec<Secret> : bytes_codec<"type"> {};
