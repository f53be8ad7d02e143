// A store, as a user's program holds it.
#pragma once

#include <stepbind/step/runtime_api.hpp>

#include <filesystem>

namespace stepbind {

/// A place that holds named values: a `directory_store` or a `vineyard_store`. Pass it to
/// `sb::run`, `sb::load` and `sb::save`. Copies are the same store.
class store {
public:
    store(const store&) = default;
    store& operator=(const store&) = default;
    virtual ~store() = default;

    /// The names of its values, or with `between_tasks`, those of the values inside pipelines.
    std::vector<std::string> keys(bool between_tasks) const;
    /// What `--store` takes to reach it.
    std::string address() const;
    /// A folder on this machine for its logs and locks.
    std::string work_folder() const;
    /// The location that values written from here get; empty if all machines see them alike.
    std::string location() const;

    /// For the library's own use.
    friend const std::shared_ptr<const detail::store_backend>& backend_of(const store& values) {
        return values.backend_;
    }

protected:
    explicit store(std::shared_ptr<const detail::store_backend> backend)
        : backend_(std::move(backend)) {}

private:
    std::shared_ptr<const detail::store_backend> backend_;
};

/// A folder with one `NAME.EXT` per value, which `np.load`, `json.load` or Kale opens.
/// It is created when first written to. Any number of processes may use it at once.
class directory_store final : public store {
public:
    explicit directory_store(const std::filesystem::path& folder)
        : store(detail::open_directory_store(folder.native())) {}
};

} // namespace stepbind
