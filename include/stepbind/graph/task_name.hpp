// A task's name, and the line of the user's code that gave it.
#pragma once

#include <stepbind/core/refusal.hpp>

#include <cstdint>

namespace stepbind::detail {

/// Made from `"train"`, or `{"fold", i}` for `fold-0`, `fold-1` and so on.
class task_name {
public:
    /// Not a std::source_location, which would put the file's path into the program, and so make
    /// two checkouts' builds differ.
    struct source_line {
        std::uint32_t number;
    };
    static constexpr source_line here(std::uint32_t line = __builtin_LINE()) { return {line}; }

    constexpr task_name() = default;
    constexpr task_name(std::string_view name, source_line line = here())
        : stem_(name), line_(line.number) {}
    constexpr task_name(const char* name, source_line line = here())
        : stem_(name), line_(line.number) {}
    constexpr task_name(std::string_view name, std::integral auto number, source_line line = here())
        : stem_(name), number_(static_cast<std::uint64_t>(number)), numbered_(true),
          line_(line.number) {}

    constexpr std::string_view stem() const { return stem_; }
    constexpr std::uint32_t line() const { return line_; }
    constexpr sentence& spell(sentence& text) const {
        return numbered_ ? text << stem_ << "-" << number_ : text << stem_;
    }

    /// Equal for names that an engine would merge.
    constexpr std::uint64_t hash(std::uint64_t prefix) const {
        prefix = folded_hash(stem_, prefix);
        return numbered_ ? with_digits(hash_next(prefix, '-'), number_) : prefix;
    }

private:
    static constexpr std::uint64_t with_digits(std::uint64_t hash, std::uint64_t number) {
        return hash_next(number >= 10 ? with_digits(hash, number / 10) : hash,
                         static_cast<char>('0' + number % 10));
    }

    std::string_view stem_;
    std::uint64_t number_ = 0;
    bool numbered_ = false;
    std::uint32_t line_ = 0;
};

} // namespace stepbind::detail
