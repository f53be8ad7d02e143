// How a failed compile-time check becomes one error that holds one sentence.
#pragma once

#include <stepbind/core/names.hpp>

#include <type_traits>
#include <utility>

namespace stepbind::detail {

/// Text built in a constant expression. A check returns an empty one to accept.
class sentence {
public:
    constexpr sentence& operator<<(std::string_view text) {
        for (const char c : text)
            if (size_ < sizeof chars_) chars_[size_++] = c;
        return *this;
    }
    constexpr sentence& operator<<(std::uint64_t number) {
        if (number >= 10) *this << number / 10;
        return *this << std::string_view("0123456789").substr(number % 10, 1);
    }
    constexpr std::string_view view() const { return {chars_, size_}; }
    constexpr bool empty() const { return size_ == 0; }

private:
    char chars_[480]{};
    std::size_t size_ = 0;
};

/// The opening of every sentence, such as "stepbind: step `train`: ".
constexpr sentence about(std::string_view what, std::string_view name) {
    return sentence() << "stepbind: " << what << " `" << name << "`: ";
}

constexpr sentence first_of(std::initializer_list<sentence> verdicts) {
    for (const sentence& verdict : verdicts)
        if (!verdict.empty()) return verdict;
    return {};
}

/// The type of a refused declaration. Every other check accepts it, so one mistake gives one error.
struct refused {
    static constexpr bool value = false;
    constexpr refused with(const auto&...) const { return {}; }
    constexpr refused doc(std::string_view) const { return {}; }
    constexpr refused version(const auto&...) const { return {}; }
    constexpr refused depends_on(const auto&...) const { return {}; }
    constexpr refused env(const auto&...) const { return {}; }
    constexpr refused no_cache() const { return {}; }
    constexpr refused pure() const { return {}; }
};

template <class T>
concept is_refused = std::is_base_of_v<refused, T>;

#ifdef __clang__
// Clang spells a string argument out only when it explains an unmet concept, and it drops a class
// whose own assertion fails. So the assertion is in a function that the class merely mentions.
template <fixed_string Sentence>
concept holds = Sentence.view().empty();

template <fixed_string Sentence>
constexpr void refuse() {
    static_assert(holds<Sentence>);
}

template <fixed_string Sentence>
struct refusal : refused {
    using trigger = std::integral_constant<void (*)(), &refuse<Sentence>>;
};
#else
template <fixed_string Sentence>
struct refusal : refused {
    static_assert(Sentence.view().empty(), "stepbind refuses this; the sentence above says why");
};
#endif

/// `Accepted` if `Verdict` is empty, else a type that cannot be completed without the error.
/// Used as a return type, it keeps the function's long signature out of the compiler's trace.
template <const auto& Verdict, class Accepted>
using checked =
    std::conditional_t<Verdict.empty(), Accepted,
                       refusal<fixed_string<Verdict.view().size() + 1>(Verdict.view())>>;

/// For `if constexpr (accepted<Verdict>::value)`, which raises the error if there is one.
template <const auto& Verdict>
using accepted = checked<Verdict, std::true_type>;

template <fixed_string... Sentence>
void is_refused_because() {}

#ifdef __clang__
inline constexpr std::size_t longest_printed = 34;
#else
inline constexpr std::size_t longest_printed = sizeof(sentence);
#endif

template <const auto& Verdict, std::size_t... Piece>
constexpr auto refusal_in_pieces(std::index_sequence<Piece...>) {
    return &is_refused_because<
        fixed_string<Verdict.view().substr(Piece * longest_printed, longest_printed).size() + 1>(
            Verdict.view().substr(Piece * longest_printed))...>;
}

/// For a mistake in a value rather than in a type: a function whose call ends a constant evaluation
/// with an error that holds the sentence. Clang cuts a long argument short, so it gets several.
template <const auto& Verdict>
inline constexpr auto refuse_value = refusal_in_pieces<Verdict>(
    std::make_index_sequence<(Verdict.view().size() - 1) / longest_printed + 1>());

} // namespace stepbind::detail
