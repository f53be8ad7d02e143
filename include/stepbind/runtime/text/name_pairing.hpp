// Which file of one list belongs with which of another, by their names.
#pragma once

#include <stepbind/runtime/text/likeness.hpp>
#include <stepbind/runtime/text/paths.hpp>

#include <map>
#include <numeric>

namespace stepbind::detail {

inline constexpr std::size_t no_partner = std::string::npos;

struct name_pairing {
    std::vector<std::size_t> partners{}; ///< For each of the first list, its place in the second.
    name_list alone_in_first{};
    name_list alone_in_second{};

    std::size_t unpaired() const { return alone_in_first.size() + alone_in_second.size(); }
};

/// Without the extension, unless that is a number, and without zeros that pad a whole number.
inline name_list bare_names(name_list names) {
    for (std::string& name : names) {
        const std::size_t end =
            name.size() - file_name_of(name).size() + short_stem_of(name).size();
        std::string bare;
        for (const char c :
             std::string_view(name).substr(0, all_digits(format_of(name)) ? name.npos : end)) {
            const std::string_view before = std::string_view(bare).substr(0, bare.size() - 1);
            const bool is_fraction =
                before.size() > 1 && before.ends_with('.') && is_digit(before.end()[-2]);
            if (is_digit(c) && bare.ends_with('0') && !is_fraction &&
                (before.empty() || !is_digit(before.back())))
                bare.pop_back();
            bare += c;
        }
        name = std::move(bare);
    }
    return names;
}

/// Takes off the start that all the names share, or the end. It never cuts a number, since `m11`
/// and `m12` would then pass for 1 and 2.
inline void cut_shared(name_list& names, bool from_end, bool cuts_words) {
    const auto at = [&](const std::string& name, std::size_t i) {
        return i >= name.size() ? '\0' : name[from_end ? name.size() - 1 - i : i];
    };
    const auto all = [&](auto test) { return std::all_of(names.begin(), names.end(), test); };
    std::size_t size = 0;
    while (size < names[0].size() &&
           all([&](const std::string& name) { return at(name, size) == at(names[0], size); }))
        ++size;
    const auto is_clean_cut = [&](const std::string& name) {
        // Nor is a number cut beside its decimal point.
        for (std::size_t i = std::max<std::size_t>(size, 2) - 1; i <= size; ++i)
            if (at(name, i) == '.' && is_digit(at(name, i - 1)) && is_digit(at(name, i + 1)))
                return false;
        const char left = at(name, from_end ? size : size - 1);
        const char right = at(name, from_end ? size - 1 : size);
        if (!is_name_character(left) || !is_name_character(right)) return true;
        if (is_digit(left) || is_digit(right)) return is_digit(left) != is_digit(right);
        return cuts_words || (to_lower(left) == left && to_lower(right) != right);
    };
    while (size > 0 && !all(is_clean_cut)) --size;
    for (std::string& name : names) name.erase(from_end ? name.size() - size : 0, size);
}

/// What tells each name from the others. With `cuts_words`, each must keep at least three
/// characters, or all come back empty.
inline name_list own_parts(name_list names, bool end_first, bool cuts_words) {
    cut_shared(names, end_first, cuts_words);
    cut_shared(names, !end_first, cuts_words);
    for (std::string& name : names)
        if (cuts_words && name.size() < 3) return name_list(names.size());
    return names;
}

/// Whether they are like `sub-01_T1w` and `sub-01_mask`, where the last 1 numbers no sample.
inline bool differ_only_in_kind(std::string_view one, std::string_view other) {
    const std::string_view sample = one.substr(0, one.find_last_of("_-") + 1);
    if (!has_digit(sample) || other.substr(0, other.find_last_of("_-") + 1) != sample) return false;
    one.remove_prefix(sample.size());
    other.remove_prefix(sample.size());
    return has_digit(one) != has_digit(other) && !all_digits(one) && !all_digits(other);
}

/// A lone name shares nothing with others, so it must show by itself that it is the partner: by the
/// same numbers, or with none, by having all the other's words. R1 and R2 are the two reads of one
/// sample, whose other words must agree.
inline bool are_lone_partners(std::string_view one, std::string_view other) {
    if (differ_only_in_kind(one, other)) return true;
    name_list reads;
    name_list words[] = {words_of(one), words_of(other)};
    name_list numbers[2];
    for (std::size_t side = 0; side < 2; ++side) {
        name_list& its = words[side];
        for (const name_list& read : {name_list{"r", "1"}, name_list{"r", "2"}})
            if (const auto found = std::ranges::search(its, read);
                !found.empty() && found.begin() != its.begin()) {
                its.erase(found.begin(), found.end());
                reads.push_back(read[1]);
            }
        std::ranges::copy_if(its, std::back_inserter(numbers[side]), all_digits);
        std::ranges::sort(its);
    }
    const bool are_two_reads = reads.size() == 2 && reads[0] != reads[1];
    return numbers[0] == numbers[1] &&
           ((!numbers[0].empty() && !are_two_reads) || std::ranges::includes(words[0], words[1]) ||
            std::ranges::includes(words[1], words[0]));
}

/// Two names are partners if they have one key, and no other name in their lists has it.
inline name_pairing pair_by_keys(const name_list& first, const name_list& first_keys,
                                 const name_list& second, const name_list& second_keys) {
    std::map<std::string_view, std::array<std::vector<std::size_t>, 2>> places;
    for (std::size_t i = 0; i < first.size(); ++i) places[first_keys[i]][0].push_back(i);
    for (std::size_t i = 0; i < second.size(); ++i) places[second_keys[i]][1].push_back(i);
    name_pairing found{std::vector<std::size_t>(first.size(), no_partner)};
    for (const auto& [key, both] : places) {
        if (both[0].size() == 1 && both[1].size() == 1) {
            found.partners[both[0][0]] = both[1][0];
            continue;
        }
        for (const std::size_t i : both[0]) found.alone_in_first.push_back(first[i]);
        for (const std::size_t i : both[1]) found.alone_in_second.push_back(second[i]);
    }
    return found;
}

/// Pairs by what is left of the names without each list's common start and end. If some have no
/// partner, it gives the reading that leaves the fewest. Neither list may be empty.
inline name_pairing pair_by_name(const name_list& first, const name_list& second) {
    if (first == second) { // Even if a name is there twice.
        name_pairing same{std::vector<std::size_t>(first.size())};
        std::iota(same.partners.begin(), same.partners.end(), 0);
        return same;
    }
    const name_list bare[] = {bare_names(first), bare_names(second)};
    name_pairing best = pair_by_keys(first, bare[0], second, bare[1]);
    if (first.size() == 1 && second.size() == 1 && are_lone_partners(bare[0][0], bare[1][0]))
        return {{0}};
    if (first.size() == 1 || second.size() == 1) return best;
    const auto try_cutting = [&](const name_list& one, const name_list& other, bool cuts_words) {
        // Of `a_x` and `a_2_x`, the second `_` may belong to the shared start or to the shared end.
        for (unsigned ends = 0; ends < 4 && best.unpaired() > 0; ++ends) {
            name_pairing found =
                pair_by_keys(first, own_parts(one, (ends & 1) != 0, cuts_words), second,
                             own_parts(other, (ends & 2) != 0, cuts_words));
            if (found.unpaired() < best.unpaired()) best = std::move(found);
        }
    };
    try_cutting(bare[0], bare[1], false);
    try_cutting(first, second, false);
    try_cutting(bare[0], bare[1], true);
    return best;
}

} // namespace stepbind::detail
