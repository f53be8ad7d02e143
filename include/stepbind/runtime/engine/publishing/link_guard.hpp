// When an output may be a hard link to its task's result, which saves a copy.
//
// Only if stepbind can account for every name that the file has already. Any other name is a
// user's, such as an earlier output that they moved away, and would change with the new output.
#pragma once

#include <stepbind/runtime/run/inputs.hpp>

#include <set>

namespace stepbind::detail {

class link_guard {
public:
    /// For the values that make the output at `target`.
    link_guard(const store_backend& values, const value_address& target) {
        if (target.is == value_address::form::stored)
            for (const std::string& path : values.files_in_the_way(target.where, false))
                add_inodes(path, published_);
    }

    /// Returns `value`, which will be copied if a link is not safe.
    std::shared_ptr<stored_value> vetted(std::shared_ptr<stored_value> value) const {
        auto* file = dynamic_cast<stored_file*>(value.get());
        if (file != nullptr && has_other_names(*file)) file->forgo_links();
        return value;
    }

private:
    using inodes = std::set<ino_t>;

    static void add_inodes(const std::string& path, inodes& found) {
        walk_entries(path, [&](const std::string&, const file_status& status) {
            found.insert(status.st_ino);
        });
    }

    bool has_other_names(const stored_file& file) const {
        bool found = false;
        walk_tree(file.opened_at(), [&](const std::string&, const file_status& status) {
            const std::size_t known = 1 + published_.count(status.st_ino);
            found = found || (S_ISREG(status.st_mode) && status.st_nlink > known);
        });
        return found;
    }

    inodes published_; ///< Of the value that the output replaces.
};

} // namespace stepbind::detail
