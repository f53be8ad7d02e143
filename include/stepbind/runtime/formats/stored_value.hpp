// A value that a store holds and a format reads.
//
// Every store can hold bytes and paths. One that also has tensors, tables or parts of its own
// overrides the members that exchange those.
#pragma once

#include <stepbind/runtime/formats/events.hpp>
#include <stepbind/runtime/text/paths.hpp>
#include <stepbind/step/format_extras.hpp>
#include <stepbind/values/file.hpp>
#include <stepbind/values/partition.hpp>

namespace stepbind::detail {

struct read_settings;

/// Bytes that are the reader's own to change, valid while `owner` lives.
struct owned_bytes {
    std::string_view view;
    std::shared_ptr<void> owner;
};

/// An open value. It stays the same even if its name is given to another meanwhile.
class stored_value : public std::enable_shared_from_this<stored_value> {
public:
    std::string label;        ///< What messages call it.
    std::string format;       ///< Its extension or recorded format; empty if unknown.
    std::string inner_format; ///< The extension before that, if it has two, as `.nii.gz` does.
    std::string shown_as;     ///< If set, the name that a codec sees it under.
    std::string own_name;     ///< If set, a better name than the one that `path()` ends in.
    read_flags reading{};
    std::string hive_folders; ///< For a part, the folders such as `year=2024/` that it is in.
    /// Whether stepbind saved it from a typed value. It is asked only in doubt, since that may be
    /// slow.
    std::function<bool()> is_own = [] { return false; };

    virtual ~stored_value() = default;
    virtual owned_bytes bytes() = 0;
    virtual owned_path path() = 0;
    /// Copies some of its bytes, without holding the rest. Gives fewer than `size` only at the end.
    virtual std::size_t read_at(std::size_t offset, char* into, std::size_t size) {
        const owned_bytes all = bytes();
        return all.view.copy(into, size, std::min(offset, all.view.size()));
    }

    /// An id that stands for the content of an immutable object, as in Vineyard. Empty for a file.
    virtual std::string lasting_id() const { return {}; }
    /// Whether reading it would first bring it here from another machine.
    virtual bool is_remote() const { return false; }
    virtual bool is_folder() const { return false; }
    /// The names in a folder, sorted.
    virtual std::vector<std::string> children() { return {}; }
    /// Null if the folder has no such name.
    virtual std::shared_ptr<stored_value> child(const std::string& /*name*/) { return nullptr; }

    virtual std::optional<raw_tensor> native_tensor() { return {}; }
    virtual bool has_native_data() { return false; }
    /// Sends a native table or scalar to `out`, for a `wanted` if that is known. False if the
    /// value is neither.
    virtual bool native_data(events& /*out*/, const schema* /*wanted*/,
                             const read_settings& /*settings*/) {
        return false;
    }
    virtual std::optional<partition> native_parts() { return {}; }
};

/// A name that the data itself gives must not leave the folder.
inline void check_child_name(std::string_view name) {
    if (name.empty() || name == "." || name == ".." || contains(name, '/') || contains(name, '\0'))
        fail({cite(name), " is not the name of a file in this folder"});
}

inline std::shared_ptr<stored_value> open_child(stored_value& folder, const std::string& name) {
    check_child_name(name);
    std::shared_ptr<stored_value> child = folder.child(name);
    if (child == nullptr) fail({"the file ", cite(name), " is missing"});
    return child;
}

} // namespace stepbind::detail
