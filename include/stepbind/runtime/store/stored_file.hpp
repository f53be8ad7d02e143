// A file or a folder as a stored value.
#pragma once

#include <stepbind/runtime/formats/detection.hpp>
#include <stepbind/runtime/formats/parts/manifest.hpp>
#include <stepbind/runtime/formats/stored_value.hpp>
#include <stepbind/runtime/os/workspace.hpp>
#include <stepbind/runtime/store/edit_watch.hpp>

#include <mutex>

namespace stepbind::detail {

/// A ticket that permits one more file mapping for as long as it is held. Null once the process is
/// near the system's limit, so that libraries and threads can still map what they need.
inline std::shared_ptr<void> mapping_ticket() {
    static const std::shared_ptr<void> shared = zeroed_memory(0);
    return shared.use_count() <= limits::mapped_files ? shared : nullptr;
}

/// Below this size, a mapping costs more than a copy.
inline constexpr std::size_t least_mapped_bytes = 65'536;

/// A private view of a file's first `size` bytes: copy-on-write where it can be mapped, else a
/// copy.
inline owned_bytes map_privately(const descriptor& file, std::size_t size, std::string_view path) {
    if (std::shared_ptr<void> ticket = size >= least_mapped_bytes ? mapping_ticket() : nullptr) {
        void* const start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_NORESERVE, file.get(), 0);
        if (start != MAP_FAILED)
            return {{static_cast<const char*>(start), size},
                    own_mapping(start, size, {}, std::move(ticket))};
    }
    std::shared_ptr<void> copy = zeroed_memory(size);
    char* const start = static_cast<char*>(copy.get());
    return {{start, read_into(file.get(), start, size, 0, path)}, std::move(copy)};
}

class stored_file final : public stored_value {
public:
    std::shared_ptr<edit_watch> watch; ///< If set, it is told of each file that is read.
    bool is_dependency = false;        ///< If so, `survey` leaves out what tools drop into it.

    /// `may_be_linked` is whether only stepbind writes here, so that a hard link is as good as a
    /// copy. `pins` is given for a value that a commit may replace while it is being read.
    stored_file(descriptor file, std::string path, bool may_be_linked,
                std::shared_ptr<pin_folder> pins = {})
        : file_(std::move(file)), status_(status_of(file_)), path_(std::move(path)),
          may_be_linked_(may_be_linked), pins_(std::move(pins)) {
        label = printable(path_, "");
        format = format_of(path_);
        inner_format = inner_format_of(path_);
        path_ = first_path_ = absolute(path_); // The step may change its working folder.
        if (pins_ && is_folder()) {
            ::flock(file_.get(), LOCK_SH); // Keeps it from being swept once retired.
            if (std::string stable = path_of_open(file_); !stable.empty())
                path_ = std::move(stable);
            own_name = file_name_of(first_path_); // That path ends in a descriptor's number.
        }
    }

    static std::shared_ptr<stored_value> open(const std::string& path, bool may_be_linked = false) {
        refuse_url(path);
        return std::make_shared<stored_file>(open_file(path, O_RDONLY), path, may_be_linked);
    }

    owned_bytes bytes() override {
        if (is_folder()) fail({"it is a folder, where a file is wanted"});
        if (S_ISREG(status_.st_mode)) {
            const auto size = static_cast<std::size_t>(status_of(file_).st_size);
            owned_bytes all = map_privately(file_, size, label);
            if (watch != nullptr)
                watch->note_read(path_, label, status_,
                                 size >= least_mapped_bytes ? all.owner : nullptr);
            return all;
        }
        if (spooled_) return map_privately(spooled_, spooled_size(), label);
        if (!std::exchange(drained_, true)) piped_ = read_to_end(file_.get(), label);
        return {piped_, shared_from_this()};
    }

    std::size_t read_at(std::size_t offset, char* into, std::size_t size) override {
        if (is_folder() || drained_) return stored_value::read_at(offset, into, size);
        const bool is_pipe = !S_ISREG(status_.st_mode);
        const std::size_t total =
            is_pipe ? spooled_size() : static_cast<std::size_t>(status_.st_size);
        if (watch != nullptr && !is_pipe) watch->note_read(path_, label, status_);
        size = std::min(size, total - std::min(offset, total));
        if (read_into((is_pipe ? spooled_ : file_).get(), into, size, static_cast<off_t>(offset),
                      label) < size)
            fail({"the file was cut short while it was being read"});
        return size;
    }

    owned_path path() override {
        if (is_folder()) return {path_, path_holder()};
        const bool is_pipe = !S_ISREG(status_.st_mode);
        std::shared_ptr<workspace> pins = is_pipe ? temporary_workspace()
                                          : pins_ ? pins_->get()
                                                  : nullptr;
        if (pins == nullptr) return {path_, parent_};
        const std::string folder = join(pins->path(), pins->fresh_name());
        make_folders(folder);
        std::string pinned = join(folder, file_name_of(path_));
        if (is_pipe)
            write_file(pinned, bytes().view);
        else if (!try_link(path_of_open(file_), pinned))
            copy_file(file_, label, pinned);
        return {std::move(pinned), std::move(pins)};
    }

    bool is_folder() const override { return S_ISDIR(status_.st_mode); }
    std::vector<std::string> children() override { return list_folder(path_); }

    std::shared_ptr<stored_value> child(const std::string& name) override {
        descriptor file = try_open(name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, file_.get());
        if (!file && is_absence(errno)) return nullptr;
        if (!file && errno == ELOOP)
            fail({cite(name), " is a symbolic link, which could lead out of its folder"});
        if (!file) fail_to("open", join(label, name));
        auto opened =
            std::make_shared<stored_file>(std::move(file), join(path_, name), may_be_linked_);
        opened->label = join(label, printable(name, ""));
        opened->parent_ = path_holder();
        opened->watch = watch;
        opened->is_own = is_own;
        return opened;
    }

    const std::string& opened_at() const { return path_; }
    const descriptor& file() const { return file_; }
    /// Makes `path()` return the original path. That saves a hard link or an open descriptor, but
    /// the path no longer survives a replacement of the value.
    void forgo_pin() {
        pins_ = nullptr;
        path_ = first_path_;
    }

    /// Makes `copy_to` copy, where it could have made a hard link.
    void forgo_links() { may_be_linked_ = false; }

    /// Copies the content that was opened to `to`, even if its name has been replaced since.
    void copy_to(const std::string& to, function_ref<bool(const file_status&)> may_link) {
        const auto links = [&](const file_status& status) {
            return may_be_linked_ && may_link(status);
        };
        if (is_folder())
            copy_tree(path_, to, links);
        else if (!S_ISREG(status_.st_mode))
            write_file(to, bytes().view);
        else if (!links(status_) || !try_link(path_of_open(file_), to))
            copy_file(file_, label, to);
    }

private:
    /// Moves what a pipe holds to a temporary file, where it can be read more than once.
    std::size_t spooled_size() {
        if (!spooled_) {
            const std::shared_ptr<workspace> folder = temporary_workspace();
            const std::string path = join(folder->path(), folder->fresh_name());
            spooled_ = open_file(path, O_RDWR | O_CREAT | O_EXCL, 0600);
            remove_file(path);
            std::string piece(std::size_t{1} << 16, 0);
            while (const std::size_t size =
                       read_into(file_.get(), piece.data(), piece.size(), -1, label))
                write_all(spooled_.get(), {piece.data(), size}, path);
        }
        return static_cast<std::size_t>(status_of(spooled_).st_size);
    }

    /// What must stay open for the paths in this folder to stay as they are; null if nothing must.
    std::shared_ptr<stored_value> path_holder() {
        return pins_ != nullptr ? shared_from_this() : parent_;
    }

    descriptor file_;
    file_status status_;
    std::string path_;
    std::string first_path_;
    bool may_be_linked_;
    std::shared_ptr<pin_folder> pins_;
    std::shared_ptr<stored_value> parent_;
    std::string piped_; ///< What a pipe held, once it is drained.
    bool drained_ = false;
    descriptor spooled_;
};

inline document read_document(const std::string& path) {
    return parse_document(stored_file::open(path)->bytes().view);
}

/// Whether a folder is a bundle or a set of parts that stepbind wrote.
inline bool has_index(const std::string& folder) {
    return exists(join(folder, bundle_file)) || exists(join(folder, manifest_file));
}

} // namespace stepbind::detail
