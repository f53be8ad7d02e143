// Matching the keys of an object to the fields of a struct.
#pragma once

#include <stepbind/runtime/text/scalars.hpp>

#include <bitset>

namespace stepbind::detail {

/// What to do about a struct's fields.
enum class field_rules {
    stored,    ///< A missing field is an error unless optional; an unknown key is ignored.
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
        if (i == fields.size()) {
            note_unknown(fields, key, from);
            return nullptr;
        }
        if (seen_.test(i)) fail({"the key ", cite(key), " is there twice"});
        seen_.set(i);
        next_ = i + 1;
        return &fields[i];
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

private:
    void note_unknown(std::span<const member> fields, std::string_view key, field_rules from) {
        if (from == field_rules::parameter) {
            std::string names;
            for (const member& field : fields) append_item(names, {field.name});
            fail({"unknown key ", cite(key), "; the keys are ", names});
        }
        const std::string folded = loosely(key);
        for (const member& field : fields)
            if (loosely(field.name) == folded) {
                lookalike_ = &field;
                misspelled_ = key;
            }
    }

    std::bitset<256> seen_;
    std::size_t next_ = 0;
    const member* lookalike_ = nullptr; ///< A field that an ignored key nearly named.
    std::string misspelled_;
};

} // namespace stepbind::detail
