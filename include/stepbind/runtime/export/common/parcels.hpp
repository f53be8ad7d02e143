// Handing a job's inputs, or elements of them, to a later job in a folder.
#pragma once

#include <stepbind/runtime/engine/planning/elements.hpp>
#include <stepbind/runtime/export/common/step_call.hpp>

namespace stepbind::detail {

/// A value that a job names for a later one, which may see only that job's folder.
struct parcel {
    value_address at{};
    bool is_inside = false; ///< Whether its path starts from that folder.

    value_address address_in(const std::string& folder) const {
        value_address found = at;
        if (is_inside) found.where = normal_path(join(folder, at.where));
        return found;
    }
};

/// Fills one folder, with each value once.
class parcel_writer {
public:
    /// `copies_files` is for an engine whose jobs see only what they are handed.
    parcel_writer(std::string folder, const store_backend& values, bool copies_files)
        : folder_(std::move(folder)), values_(values), copies_files_(copies_files) {}

    parcel add(const element& item) {
        value_address at = item.address;
        at.digest = at.stamp = {};
        if (!item.write && at.excerpt.empty() && (at.is_inline() || !copies_files_))
            return {std::move(at)};
        const auto [known, is_new] = written_.try_emplace(json_of(at) + item.content);
        if (!is_new) return known->second;
        const std::string inside = concat({written_.size()});
        if (at.is != value_address::form::result) at.is = value_address::form::path;
        if (item.write) {
            at.where = join(inside, write_element(join(folder_, inside), item));
        } else if (!at.excerpt.empty()) {
            at.where = join(inside, "element.bundle");
            write_excerpt(join(folder_, at.where), item.address);
            at.excerpt = {};
            at.members = {};
        } else {
            copy_stored(item.address, inside, at);
        }
        return known->second = {std::move(at), true};
    }

private:
    /// Copies a value's own file to the folder `inside`, and points `copied` at it. The copy keeps
    /// the names of the folders around it, from which a step may take a label or a column.
    void copy_stored(const value_address& from, const std::string& inside,
                     value_address& copied) const {
        const bool is_in_hive = contains(from.child, '/');
        std::string source = normal_path(join(from.where, from.child));
        std::string kept(file_name_of(source));
        for (auto folders = 1 + std::ranges::count(from.name, '/'); folders > 0; --folders)
            if (source = parent_of(source); source != "/") kept = join(file_name_of(source), kept);
        const std::string path = join(inside, is_in_hive ? from.child : kept);
        copy(*open_address(from, values_), join(folder_, path));
        copied.where = is_in_hive ? inside : path;
        if (!is_in_hive) copied.child = {};
    }

    static std::string write_element(const std::string& folder, const element& item) {
        const directory_backend plain(folder);
        const std::string path = commit_value(*plain.begin(false), "element", item.write);
        plain.dissolve();
        return std::string(file_name_of(path));
    }

    void write_excerpt(const std::string& folder, const value_address& at) const {
        const std::shared_ptr<stored_value> whole = open_address(at, values_);
        write_atomically(join(folder, bundle_file), at.excerpt);
        for (const std::string& name : sorted_set(at.members))
            if (name != bundle_file) copy(*open_child(*whole, name), join(folder, name));
    }

    /// Never a hard link, since an engine may change the permissions of what it is given.
    static void copy(stored_value& value, const std::string& path) {
        make_folders(parent_of(path));
        dynamic_cast<stored_file&>(value).copy_to(path, [](const file_status&) { return false; });
    }

    std::string folder_;
    const store_backend& values_;
    bool copies_files_;
    std::map<std::string, parcel> written_;
};

} // namespace stepbind::detail
