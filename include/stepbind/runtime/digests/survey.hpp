// The files of a stored value with their metadata, as they are at one moment.
#pragma once

#include <stepbind/runtime/digests/digest.hpp>
#include <stepbind/runtime/os/file_times.hpp>
#include <stepbind/runtime/store/stored_file.hpp>

namespace stepbind::detail {

[[noreturn]] inline void refuse_changed(std::string_view label) {
    fail(exit_code::bad_input, {label, " changed while the pipeline ran; run it again"});
}

/// Differs after an ordinary edit or a replacement. It survives a rename or a new hard link, but
/// also an edit whose date is set back.
inline std::string edit_stamp(const file_status& status) {
    return digest(
               {status.st_dev, status.st_ino, status.st_size, status.st_mode, modified_at(status)})
        .text();
}

/// Differs after any change at all, once the file has settled.
inline std::string change_stamp(const file_status& status) {
    return digest({status.st_dev, status.st_ino, status.st_size, status.st_mode,
                   modified_at(status), changed_at(status)})
        .text();
}

class survey {
public:
    struct entry {
        std::string name; ///< "" for the value itself, "/a/b" for what is inside it.
        file_status status;
    };
    std::vector<entry> entries;
    name_list with_bytecode; ///< The folders whose `__pycache__` was left out.

    /// With `members`, only those of a folder. It borrows `value`.
    explicit survey(const stored_file& value, std::span<const std::string> members = {})
        : value_(value) {
        const file_status opened = status_of(value.file());
        const auto add = [&](const std::string& name, const file_status& status) {
            if (name.empty() && !is_same_file(status, opened)) refuse_changed(value.label);
            entries.push_back({name, status});
        };
        if (S_ISREG(opened.st_mode))
            add({}, opened);
        else if (!value.is_folder())
            fail({value.label, " is neither a file nor a folder"});
        else if (value.is_dependency)
            walk_dependency(add, {});
        else if (members.empty())
            walk_tree(value.opened_at(), add);
        for (const std::string& name : members) {
            check_child_name(name);
            walk_tree(value.opened_at(), add, "/" + name);
        }
    }

    /// Whether it is large enough for its digest to be worth remembering. For a small value,
    /// reading it again is quicker than waiting until its timestamps can be trusted.
    bool is_heavy() const {
        std::int64_t weight = 0;
        for (const entry& one : entries) weight += one.status.st_size + (16 << 10);
        return weight >= 256 << 10;
    }

    /// It leaves out the times of the folders in `excused`.
    static std::string edits_of(std::span<const entry> found,
                                std::span<const std::string> excused = {}) {
        digest all;
        for (const entry& one : found)
            all.add({one.name,
                     std::ranges::count(excused, one.name) > 0 ? "" : edit_stamp(one.status)});
        return all.text();
    }
    std::string changes() const {
        digest all;
        for (const entry& one : entries)
            all.add({one.name, S_ISREG(one.status.st_mode) ? change_stamp(one.status) : ""});
        return all.text();
    }

    std::string label_of(const entry& one) const { return value_.label + printable(one.name, ""); }

    void with_file(const entry& one, function_ref<void(const descriptor&)> use) const {
        if (one.name.empty()) return use(value_.file());
        use(open_file(value_.opened_at() + one.name, O_RDONLY | O_NONBLOCK));
    }

private:
    /// Leaves out each `__pycache__`, which Python writes at any import, and each broken link, such
    /// as an editor's lock.
    void walk_dependency(function_ref<void(const std::string&, const file_status&)> add,
                         const std::string& below) {
        const std::string path = value_.opened_at() + below;
        const std::optional<file_status> status = status_of(path);
        if (!status && !below.empty()) return;
        if (!status || !S_ISDIR(status->st_mode)) return walk_tree(value_.opened_at(), add, below);
        add(below, *status);
        for (const std::string& name : list_folder(path))
            name == "__pycache__" ? with_bytecode.push_back(below)
                                  : walk_dependency(add, concat({below, "/", name}));
    }

    const stored_file& value_;
};

} // namespace stepbind::detail
