// The names of the files in a folder that stepbind writes. A file keeps its own name where it can.
#pragma once

#include <stepbind/runtime/formats/value_writer.hpp>
#include <stepbind/types/schema_of.hpp>

#include <map>

namespace stepbind::detail {

constexpr bool is_passed_path(const schema& type) {
    return same_type(type, schema_of<file>) || same_type(type, schema_of<directory>);
}

/// For a value whose type `is_passed_path`.
inline const std::string& path_in(value_ref value) {
    return same_type(*value.type, schema_of<file>) ? as<file>(value.object).path().native()
                                                   : as<directory>(value.object).path().native();
}

/// What an `sb::file` or an `sb::directory` is called; empty for any other value, and for a name
/// that JSON cannot hold.
inline std::string own_name_of(value_ref value) {
    const value_ref inner = value.unwrapped();
    if (inner.object == nullptr || !is_passed_path(*inner.type)) return {};
    const std::string_view name = file_name_of(path_in(inner));
    return is_utf8(name) && !is_one_of(name, {".", "..", "/"}) ? std::string(name) : std::string();
}

/// Whether stepbind made a member's name up from its position.
inline bool is_positional(std::string_view name) {
    if (name.starts_with("part.")) name.remove_prefix(5);
    return all_digits(take_until(name, '.'));
}

class member_names {
public:
    /// Starts the member with this name, or with `-2`, `-3` and so on after its stem if another has
    /// it. Unless `is_whole`, the name is only a stem, and gets the format's extension.
    std::unique_ptr<value_writer> start(value_writer& folder, std::string_view name,
                                        bool is_whole) {
        const std::string_view stem = is_whole ? short_stem_of(name) : name;
        const std::string_view suffix = name.substr(stem.size());
        std::string chosen(stem);
        for (std::size_t& tried = tried_[lowered(name)]; !claim(chosen, suffix, is_whole);)
            chosen = concat({stem, "-", ++tried + 1});
        std::unique_ptr<value_writer> child = folder.child(concat({chosen, suffix}));
        child->has_whole_name = is_whole;
        return child;
    }

private:
    /// Case does not count, so that the folder can be copied to any file system.
    bool claim(const std::string& stem, std::string_view suffix, bool is_whole) {
        const std::string folded = lowered(stem);
        const std::string name = is_whole ? folded + lowered(suffix) : folded + "/any";
        if (is_one_of(name,
                      {"_value.json", "_manifest.json", "_value/any", "_manifest/any", "info"}) ||
            taken_.contains(name) || taken_.contains(folded + (is_whole ? "/any" : "/some")))
            return false;
        taken_[name] = taken_[folded + "/some"] = 1;
        return true;
    }

    std::map<std::string, std::size_t>
        taken_; ///< Names; STEM/any for every extension of a stem, STEM/some for at least one.
    std::map<std::string, std::size_t> tried_; ///< How many numbers each name has used up.
};

} // namespace stepbind::detail
