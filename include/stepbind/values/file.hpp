// Files and folders that pass through a step as they are.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

namespace stepbind {
namespace detail {

/// A path that stays as it is while `owner` lives.
struct owned_path {
    std::string path;
    std::shared_ptr<void> owner;
};

class passed_path {
public:
    passed_path() = default;
    /// `owner` keeps what is at `path` from being removed.
    explicit passed_path(std::filesystem::path path, std::shared_ptr<void> owner = {})
        : path_(std::move(path)), owner_(std::move(owner)) {}

    /// An input's path stays as it was loaded even if the value is replaced meanwhile. Only read
    /// it.
    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
    std::shared_ptr<void> owner_;
};

} // namespace detail

/// A file, stored as it is under its own extension. Make new ones in `context::scratch()`.
struct file : detail::passed_path {
    using passed_path::passed_path;
};

/// A folder, stored with all that is in it.
struct directory : detail::passed_path {
    using passed_path::passed_path;
};

} // namespace stepbind
