// Where formats and stores meet: a value that can be read, and one that is being written.
//
// Every store can hold bytes and paths. One that also has tensors, tables or parts of its own
// overrides the members that exchange those.
#pragma once

#include <stepbind/runtime/formats/events.hpp>
#include <stepbind/values/partition.hpp>

namespace stepbind::detail {

/// Bytes that are the reader's own to change, valid while `owner` lives.
struct owned_bytes {
    std::string_view view;
    std::shared_ptr<void> owner;
};

/// A path that stays as it is while `owner` lives.
struct owned_path {
    std::string path;
    std::shared_ptr<void> owner;
};

/// An open value. It stays the same even if its name is given to another meanwhile.
class stored : public std::enable_shared_from_this<stored> {
public:
    std::string label;  ///< What messages call it.
    std::string format; ///< Its extension or recorded format; empty if unknown.

    virtual ~stored() = default;
    virtual owned_bytes bytes() = 0;
    virtual owned_path path() = 0;
    /// Text that differs whenever the content does.
    virtual std::string fingerprint() = 0;

    /// Whether reading it would first bring it here from another machine.
    virtual bool is_remote() const { return false; }
    virtual bool is_folder() const { return false; }
    /// The names in a folder, sorted.
    virtual std::vector<std::string> members() { return {}; }
    /// Null if the folder has no such member.
    virtual std::shared_ptr<stored> member(const std::string& /*name*/) { return nullptr; }

    virtual std::optional<raw_tensor> native_tensor() { return {}; }
    /// Sends a native table or scalar to `out`, for a `wanted` if that is known. False if the
    /// value is neither.
    virtual bool native_data(events& /*out*/, const schema* /*wanted*/) { return false; }
    virtual std::optional<partition> native_parts() { return {}; }
};

/// Takes over a new value. Unlike std::make_shared, it is compiled once for all their kinds.
inline std::shared_ptr<stored> share(stored* made) { return std::shared_ptr<stored>(made); }

/// A value being written: as bytes, at a path or as members, but only one of those.
class writer {
public:
    std::string format; ///< Set before anything is written.
    extents index;      ///< If the value is a part, for stores that record that in the part.

    virtual ~writer() = default;
    virtual void write(std::string_view bytes) = 0;
    /// Where to create a file or a folder.
    virtual std::string path() = 0;
    /// Makes the value a folder and starts a member of it, named `stem` plus its format.
    virtual std::unique_ptr<writer> member(const std::string& stem) = 0;
    /// Takes the content of a stored value, without a copy where that is safe.
    virtual void adopt(stored& value) = 0;
    /// Copies a user's file or folder.
    virtual void copy(const std::string& from) = 0;
    /// Ends the value. The result has its `file` name, and can `open` it.
    virtual part close() = 0;

    /// Each of these returns false to have the value written in its format instead.
    virtual bool put_native_tensor(const raw_tensor& /*array*/) { return false; }
    virtual bool put_native_data(value_ref /*value*/) { return false; }
    virtual bool put_native_parts(const partition& /*members*/) { return false; }
};

/// The last component of a path, ignoring trailing slashes.
constexpr std::string_view file_name_of(std::string_view path) {
    while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
    return path.substr(path.rfind('/') + 1);
}

/// A file's name without its last extension, as Kale splits it.
constexpr std::string_view stem_of(std::string_view path) {
    const std::string_view name = file_name_of(path);
    const std::size_t dot = name.rfind('.');
    return dot == 0 ? name : name.substr(0, dot);
}

/// A format names files, so it must be safe to.
constexpr bool is_valid_format(std::string_view format) {
    for (const char c : format)
        if (!is_alphanumeric(c) && c != '_' && c != '-') return false;
    return format.size() <= 32;
}

/// The last extension in lower case; empty if there is none.
inline std::string format_of(std::string_view path) {
    const std::string_view dotted = file_name_of(path).substr(stem_of(path).size());
    return dotted.empty() || !is_valid_format(dotted.substr(1)) ? std::string()
                                                                : lowered(dotted.substr(1));
}

/// A name that the data itself gives must not leave the folder.
inline void check_member_name(std::string_view name) {
    if (name.empty() || name == "." || name == ".." || contains(name, '/') || contains(name, '\0'))
        fail({cite(name), " is not the name of a file in this folder"});
}

inline std::shared_ptr<stored> open_member(stored& folder, const std::string& name) {
    check_member_name(name);
    std::shared_ptr<stored> member = folder.member(name);
    if (member == nullptr) fail({"the file ", cite(name), " is missing"});
    return member;
}

} // namespace stepbind::detail
