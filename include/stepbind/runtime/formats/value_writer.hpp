// A value that a format writes and a store takes.
#pragma once

#include <stepbind/runtime/formats/document.hpp>
#include <stepbind/runtime/formats/stored_value.hpp>

namespace stepbind::detail {

/// A value that is written in full, and has no name in the store yet.
struct staged_value {
    std::string location{}; ///< Where it lives, in the store's terms; empty if anywhere.
    std::string file{};     ///< Its name in its folder or workspace.
    opener open{};
    document type{};         ///< As `describe` gives it, for a store to record beside the name.
    std::string publisher{}; ///< Likewise, the pipeline whose output it is,
    std::string results{};   ///< and the digest of the results that it was published from.
};

/// A value being written: as bytes, at a path or as a folder, but only one of those.
class value_writer {
public:
    std::string format;       ///< Set before anything is written.
    std::string inner_format; ///< Likewise, for a file that has two extensions.
    extents index;            ///< If the value is a part, for stores that record that in the part.
    bool has_whole_name = false; ///< For a child whose stem has its extensions already.

    virtual ~value_writer() = default;
    std::string file_name(const std::string& stem) const {
        return has_whole_name ? stem : stem + suffix_of(inner_format, format);
    }
    virtual void write(std::string_view bytes) = 0;
    /// Where to create a file or a folder.
    virtual std::string path() = 0;
    /// Makes the value a folder and starts a child of it, named `stem` plus its format.
    virtual std::unique_ptr<value_writer> child(const std::string& stem) = 0;
    /// Takes the content of a stored value, without a copy where that is safe.
    virtual void adopt(stored_value& value) = 0;
    /// Copies a user's file or folder.
    virtual void copy(const std::string& from) = 0;
    virtual staged_value close() = 0;

    /// Whether a table should come whole, so that the store can give it a form of its own.
    virtual bool has_native_tables() const { return false; }
    /// Each of these returns false to have the value written in its format instead.
    virtual bool put_native_tensor(const raw_tensor& /*array*/) { return false; }
    virtual bool put_native_data(value_ref /*value*/) { return false; }
    virtual bool put_native_parts(const partition& /*parts*/) { return false; }
};

} // namespace stepbind::detail
