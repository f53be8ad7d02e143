// Writing values as files in a workspace, before they are given their places.
#pragma once

#include <stepbind/runtime/formats/npy/file.hpp>
#include <stepbind/runtime/os/parallel.hpp>
#include <stepbind/runtime/os/permissions.hpp>
#include <stepbind/runtime/store/backend.hpp>
#include <stepbind/runtime/store/stored_file.hpp>

#include <mutex>
#include <set>

namespace stepbind::detail {

/// The location of parts in a directory. An engine sets it for each of its workers.
inline std::string directory_location() { return environment("STEPBIND_LOCATION"); }

/// The part of a transaction that both the directory store and `--out` need.
class file_staging : public transaction {
public:
    /// With `makes_links`, values adopted from elsewhere may be hard links.
    file_staging(const std::string& root, bool durable, bool makes_links)
        : folder_(std::make_shared<workspace>(root)), durable_(durable), makes_links_(makes_links) {
    }

    std::unique_ptr<value_writer> create() override {
        return std::make_unique<file_writer>(*this, path_of(folder_->fresh_name()));
    }

    raw_tensor allocate(dtype type, extents shape) override {
        std::shared_ptr<void> ticket = mapping_ticket();
        if (ticket == nullptr) return raw_tensor::zeros(type, std::move(shape));
        const std::string path = path_of(folder_->fresh_name() + ".allocated");
        const std::string header = npy_header(type, shape);
        const std::size_t size = header.size() + volume(shape, type.size);
        const descriptor file = open_file(path, O_RDWR | O_CREAT | O_EXCL);
        claim_space(file.get(), 0, size, folder_->path());
        void* const start =
            ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
        if (start == MAP_FAILED) { // Some file systems cannot. Saving then copies the tensor.
            remove_file(path);
            return raw_tensor::zeros(type, std::move(shape));
        }
        prefer_huge_pages(start, size);
        header.copy(static_cast<char*>(start), header.size());
        // A tensor that the step drops gives its space back at once.
        const std::shared_ptr<void> owner = own_mapping(start, size, path, std::move(ticket));
        return {type, std::move(shape), static_cast<char*>(start) + header.size(), owner, path};
    }

protected:
    std::string path_of(std::string_view name) const { return join(folder_->path(), name); }
    workspace& folder() const { return *folder_; }
    bool durable() const { return durable_; }

    /// False if the file system cannot, as with many mounted buckets. Any other failure throws.
    bool can_rename_folders() {
        if (renames_folders_) return true;
        const std::string probe = path_of(folder_->fresh_name() + ".probe");
        make_folders(probe);
        write_file(probe + "/file", {});
        if (retrying([&] { return std::rename(probe.c_str(), (probe + "d").c_str()); }) == 0)
            return renames_folders_ = true;
        // gcsfuse says EMFILE, and overlayfs EXDEV.
        if (!is_unsupported(errno) && errno != EMFILE && errno != EXDEV && errno != EACCES)
            fail_to("rename", probe);
        return false;
    }

private:
    class file_writer final : public value_writer {
    public:
        file_writer(file_staging& staging, std::string stem)
            : staging_(staging), stem_(std::move(stem)) {}

        void write(std::string_view bytes) override {
            if (!file_) {
                file_ = open_file(path(), O_WRONLY | O_CREAT | O_EXCL);
                if (staging_.listeners != nullptr) listener_ = staging_.listeners->listen();
            }
            if (bytes.size() >= std::size_t{1} << 24) return write_large(bytes);
            if (listener_ != nullptr) listener_->add(bytes);
            write_all(file_.get(), bytes, "the value");
        }
        std::string path() override {
            if (!is_valid_format(format) || !is_valid_format(inner_format))
                fail({"the format ", cite(format), " cannot be a file's extension"});
            if (path_.empty()) path_ = file_name(stem_);
            return path_;
        }
        std::unique_ptr<value_writer> child(const std::string& stem) override {
            if (!std::exchange(is_folder_, true)) make_folders(path());
            return std::make_unique<file_writer>(staging_, join(path(), stem));
        }
        void adopt(stored_value& value) override {
            format = value.format;
            inner_format = value.inner_format;
            if (auto* file = dynamic_cast<stored_file*>(&value))
                return file->copy_to(path(), [&](const file_status& status) {
                    return staging_.may_link(status, staging_.owns(file->opened_at()));
                });
            if (const std::optional<raw_tensor> array = value.native_tensor())
                return write_npy(*array, *this);
            if (value.is_folder()) return copy(value.path().path);
            write(value.bytes().view);
        }
        void copy(const std::string& from) override { copy_tree(from, path()); }
        bool put_native_tensor(const raw_tensor& array) override {
            // Renaming succeeds once, so a tensor that two outputs return is copied for the second.
            return !array.home.empty() && staging_.owns(array.home) && take_allocated(array);
        }

        staged_value close() override {
            if (file_) {
                if (listener_ != nullptr) listener_->finish(file_);
                file_.close("the value");
            } else if (path_.empty()) {
                write_file(path(), {});
            } else if (!is_folder_ && !exists(path_)) {
                fail({"the codec created nothing at the path that it was given"});
            }
            return {.location = directory_location(),
                    .file = std::string(file_name_of(path_)),
                    .open = [path = path_, keep = staging_.folder_] {
                        return stored_file::open(path, true);
                    }};
        }

    private:
        /// The listener reads the bytes while the kernel copies them.
        void write_large(std::string_view bytes) {
            // Reserving the blocks in one go makes it markedly faster on ext4.
            reserve_ahead(file_, bytes.size());
            std::exception_ptr failure;
            in_parallel(listener_ != nullptr ? 2 : 1, [&](std::size_t thread) {
                if (thread > 0) return listener_->add(bytes);
                try {
                    write_all(file_.get(), bytes, "the value");
                } catch (...) {
                    failure = std::current_exception();
                }
            });
            if (failure) std::rethrow_exception(failure);
        }

        bool take_allocated(const raw_tensor& array) {
            const descriptor file = try_open(array.home, O_RDONLY);
            if (!file) return false;
            rename_path(array.home, path());
            // From here on, the step's copy of the tensor must not reach the stored one.
            const auto size = static_cast<std::size_t>(status_of(file).st_size);
            if (::mmap(array.owner.get(), size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file.get(), 0) == MAP_FAILED)
                fail_to("map", path());

            return true;
        }

        file_staging& staging_;
        std::string stem_;
        std::string path_;
        descriptor file_;
        std::unique_ptr<write_listener> listener_;
        bool is_folder_ = false;
    };

    bool owns(std::string_view path) const { return parent_of(path) == folder_->path(); }

    /// Two names for one file would both change when Python overwrote one in place.
    bool may_link(const file_status& status, bool staged_here) {
        const std::lock_guard guard(mutex_);
        return (makes_links_ || staged_here) && shared_.insert(status.st_ino).second;
    }

    std::shared_ptr<workspace> folder_;
    bool durable_;
    bool makes_links_;
    bool renames_folders_ = false; ///< Whether that has been seen to work.
    std::mutex mutex_;
    std::set<ino_t> shared_;
};

} // namespace stepbind::detail
