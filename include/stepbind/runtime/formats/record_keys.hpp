// Matching the keys of an object to the fields of a struct.
#pragma once

#include <stepbind/runtime/text/scalars.hpp>
#include <stepbind/runtime/text/suggest.hpp>

#include <bitset>

namespace stepbind::detail {

/// What to do about a struct's fields.
enum class field_rules {
    stored,    ///< A missing field is an error unless optional; an unknown key is ignored.
    loose,     ///< The same, and a key may differ from its field in case, spaces and punctuation.
    parameter, ///< A missing field keeps its default; an unknown key is an error.
};

/// The keys that one object has had so far.
class record_keys {
public:
    /// The field that `key` names; null for a value to skip.
    const member* choose(const schema& record, std::string_view key, field_rules from) {
        const std::span<const member> fields = record.members;
        // Keys mostly come in the order of the fields.
        std::size_t i = next_ < fields.size() && fields[next_].name == key ? next_ : 0;
        while (i < fields.size() && fields[i].name != key) ++i;
        if (i == fields.size() && from == field_rules::loose) i = find_loosely(fields, key);
        if (i == fields.size()) {
            note_unknown(fields, key, from);
            return nullptr;
        }
        if (seen_.test(i)) fail({"the key ", cite(key), " is there twice"});
        seen_.set(i);
        next_ = i + 1;
        return &fields[i];
    }

    /// Whether a field had no key, though another key nearly named it.
    bool needs_loose_rules(const schema& record) const {
        return lookalike_ != nullptr &&
               !seen_[static_cast<std::size_t>(lookalike_ - record.members.data())];
    }

    /// Empties the optional fields that had no key, and refuses any other.
    void settle_missing(slot record) const {
        for (std::size_t i = 0; i < record.type->members.size(); ++i) {
            if (seen_[i]) continue;
            const member& field = record.type->members[i];
            if (&field == lookalike_)
                fail({"the key ", cite(misspelled_), " must be spelled `", field.name, "`"});
            if (field.type->kind != kind::optional)
                fail({"the field `", field.name, "` is missing"});
            field.type->clear(field.reach(record.object));
        }
    }

    /// A warning if an ignored key looks like a slip for a field that had none; otherwise empty.
    std::string doubt(const schema& record) const {
        for (const std::string& key : suspects_)
            for (std::size_t i = 0; i < record.members.size(); ++i)
                if (!seen_[i] && differ_by_a_slip(loosely(key), loosely(record.members[i].name)))
                    return concat({"there is no key for `", record.members[i].name,
                                   "`, and no field for ", cite(key)});
        return {};
    }
    bool has_suspects() const { return !suspects_.empty(); }

private:
    /// The number of fields unless exactly one matches.
    static std::size_t find_loosely(std::span<const member> fields, std::string_view key) {
        const std::string folded = loosely(key);
        std::size_t found = fields.size();
        for (std::size_t i = 0; i < fields.size(); ++i)
            if (loosely(fields[i].name) == folded && std::exchange(found, i) != fields.size())
                return fields.size();
        return found;
    }

    void note_unknown(std::span<const member> fields, std::string_view key, field_rules from) {
        if (from == field_rules::parameter) {
            std::string names;
            for (const member& field : fields) append_item(names, {field.name});
            fail({"unknown key ", cite(key), "; the keys are ", names});
        }
        const std::string folded = loosely(key);
        for (const member& field : fields)
            if (const std::string name = loosely(field.name); name == folded) {
                lookalike_ = &field;
                misspelled_ = key;
            } else if (field.type->kind == kind::optional && suspects_.size() < fields.size() &&
                       differ_by_a_slip(folded, name)) {
                suspects_.emplace_back(key);
            }
    }

    std::bitset<256> seen_;
    std::size_t next_ = 0;
    const member* lookalike_ = nullptr; ///< A field that an ignored key nearly named.
    std::string misspelled_;
    name_list suspects_; ///< Ignored keys that could be slips for optional fields.
};

} // namespace stepbind::detail
