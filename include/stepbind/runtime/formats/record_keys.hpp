// Matching the keys of an object to the fields of a struct, as the keys arrive.
//
// Only all of an object's keys show which is the closest for a field, and its value comes before
// that. So a key is taken on a guess, which `field_match` checks at the object's end. If it was
// wrong, the value is read again with better guesses.
#pragma once

#include <stepbind/runtime/formats/field_match.hpp>

#include <bitset>
#include <set>

namespace stepbind::detail {

/// What holds for all the objects of a value.
struct key_matching {
    /// Null for the runtime's own data, where an unknown key is never a slip.
    const read_settings* settings = nullptr;
    named_by style = named_by::keys;

    bool takes_near_keys = false;     ///< Once a field has had no exact one.
    std::set<std::string> doubted{};  ///< Near keys whose values did not fit,
    std::set<std::string> needed{};   ///< and those of them that are a field's after all.
    std::set<std::string> accepted{}; ///< The structs and keys that were found in order.
    bool has_learnt = false;          ///< Whether another reading would go otherwise.

    const read_settings& options() const {
        static const read_settings none;
        return settings != nullptr ? *settings : none;
    }
};

/// The keys that one object has had so far.
class record_keys {
public:
    /// The field that `key` names; null for a value to skip.
    const member* choose(const schema& record, std::string_view key, field_rules from,
                         const key_matching& rules) {
        const std::span<const member> fields = record.members;
        const bool has_flags = rules.settings != nullptr && !rules.settings->columns.empty();
        // Keys mostly come in the order of the fields.
        std::size_t i = next_ < fields.size() && fields[next_].name == key ? next_ : 0;
        while (i < fields.size() && fields[i].name != key) ++i;
        if (has_flags) i = find_with_flags(record, key, i, *rules.settings);
        is_guessing_ = false;
        if (i == fields.size()) return choose_near(record, key, from, rules);
        if (exact_.test(i)) fail({"the key ", cite(key), " is there twice"});
        exact_.set(i);
        ++exact_count_;
        next_ = i + 1;
        return &fields[i];
    }

    /// After a value failed: if its key was a guess, a closer one may follow.
    void doubt_guess(key_matching& rules) const {
        constexpr std::size_t most_readings = 16;
        if (is_guessing_ && rules.doubted.size() < most_readings &&
            rules.doubted.insert(others_.back()).second)
            rules.has_learnt = true;
    }

    /// Settles the fields that had no key, or refuses the object.
    void finish(slot record, key_matching& rules) {
        const schema& type = *record.type;
        const read_settings& settings = rules.options();
        is_guessing_ = false;
        if (exact_count_ == type.members.size() && (others_.empty() || !settings.refuses_unknown()))
            return;
        std::bitset<256> filled = exact_;
        if (!others_.empty() || !settings.columns.empty() || !settings.folder_names.empty() ||
            !settings.outer_folders.empty() || rules.style == named_by::columns)
            filled = check(type, rules);
        for (std::size_t i = 0; i < type.members.size(); ++i)
            if (!filled[i]) fill_unmatched(type.members[i], record.object, settings);
    }

private:
    struct guess {
        likeness closeness = likeness::none;
        std::size_t key = no_column; ///< Among `others_`.
    };

    static std::size_t find_with_flags(const schema& record, std::string_view key,
                                       std::size_t namesake, const read_settings& settings) {
        const std::size_t count = record.members.size();
        for (std::size_t i = 0; i < count; ++i)
            if (const std::string* given = settings.name_given(record, record.members[i]);
                given != nullptr && *given == key)
                return i;
        return namesake < count && settings.name_given(record, record.members[namesake]) == nullptr
                   ? namesake
                   : count;
    }

    const member* choose_near(const schema& record, std::string_view key, field_rules from,
                              const key_matching& rules) {
        if (from == field_rules::parameter) {
            std::string names;
            for (const member& field : record.members) append_item(names, {field.name});
            fail({"unknown key ", cite(key), "; the keys are ", names});
        }
        others_.emplace_back(key);
        if (!rules.takes_near_keys) return nullptr;
        if (rules.doubted.contains(others_.back()) && !rules.needed.contains(others_.back()))
            return nullptr;
        guesses_.resize(record.members.size());
        guess best;
        std::size_t chosen = 0;
        for (std::size_t i = 0; i < record.members.size(); ++i) {
            const likeness its =
                exact_[i] ? likeness::none : likeness_of(key, record.members[i].name);
            if (its <= best.closeness || its <= guesses_[i].closeness ||
                rules.options().name_given(record, record.members[i]) != nullptr)
                continue;
            best = {its, others_.size() - 1};
            chosen = i;
        }
        if (best.closeness == likeness::none) return nullptr;
        guesses_[chosen] = best;
        is_guessing_ = true;
        return &record.members[chosen];
    }

    /// Returns the fields that have their values.
    std::bitset<256> check(const schema& record, key_matching& rules) {
        const read_settings& settings = rules.options();
        const std::size_t other_count = others_.size();
        name_list names = std::move(others_);
        for (std::size_t i = 0; i < record.members.size(); ++i) {
            const std::string* const given = settings.name_given(record, record.members[i]);
            if (exact_[i]) names.emplace_back(given != nullptr ? *given : record.members[i].name);
        }
        const field_match match(record, std::move(names), settings);
        match.require_no_tie(rules.style);
        std::bitset<256> filled;
        guesses_.resize(record.members.size());
        for (std::size_t i = 0; i < record.members.size(); ++i) {
            const std::size_t column = match.columns[i];
            filled[i] = column != no_column;
            if (column < other_count && column != guesses_[i].key)
                learn(record.members[i], match.names[column], rules);
        }
        // Most objects have the keys of an earlier one, and looking for slips is slow.
        constexpr std::size_t most_remembered = 256;
        if (rules.settings == nullptr) return filled;
        std::string seen = concat({reinterpret_cast<std::uintptr_t>(&record)});
        for (const std::string& name : match.names) append(seen, {" ", name.size(), ":", name});
        if (rules.accepted.contains(seen)) return filled;
        match.require(rules.style);
        if (rules.accepted.size() < most_remembered) rules.accepted.insert(seen);
        return filled;
    }

    [[noreturn]] static void learn(const member& field, const std::string& key,
                                   key_matching& rules) {
        rules.has_learnt = !std::exchange(rules.takes_near_keys, true) ||
                           (rules.doubted.contains(key) && rules.needed.insert(key).second);
        fail({"the key ", cite(key), " is close to several fields; if it is `", field.name,
              "`, add ", rules.options().flag(concat({"column.", field.name}), key)});
    }

    std::bitset<256> exact_;
    std::size_t exact_count_ = 0;
    std::size_t next_ = 0;
    name_list others_;
    std::vector<guess> guesses_; ///< For each field, once there is any.
    bool is_guessing_ = false;   ///< About the last key.
};

} // namespace stepbind::detail
