// One output that goes to a path of the user's choosing, atomically by itself.
#pragma once

#include <stepbind/runtime/store/staging.hpp>

#include <filesystem>

namespace stepbind::detail {

class path_output final : public file_staging {
public:
    /// Fails at once if the path cannot be written, before the step does any work.
    /// With `overwrite`, it may replace a folder that holds files of the user's.
    static std::unique_ptr<transaction> open(std::string path, bool durable, bool overwrite) {
        refuse_url(path);
        const std::optional<file_status> status = status_of(path);
        const bool is_stream = status && !S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode);
        if (is_stream || is_standard_stream(path))
            return std::make_unique<path_output>(std::move(path), temporary_root(), false, true,
                                                 false);
        const bool names_a_folder = path.ends_with('/');
        if (status) {
            if (!link_target(path).empty() || file_name_of(path).starts_with('.'))
                path = std::filesystem::canonical(path);
            if (S_ISDIR(status->st_mode) && !overwrite && !is_ours_or_empty(path))
                fail({cite(path), " is a folder with files in it; name another path, or add "
                                  "--overwrite to replace it"});
        }
        while (path.size() > 1 && path.ends_with('/')) path.pop_back();
        make_folders(parent_of(path), durable);
        const std::string root =
            join(parent_of(path), concat({".", file_name_of(path).substr(0, 200), ".stepbind"}));
        sweep(root);
        auto output =
            std::make_unique<path_output>(std::move(path), root, durable, false, overwrite);
        output->names_a_folder_ = names_a_folder;
        return output;
    }

    /// Removes what a new output would have replaced.
    static void withdraw(const std::string& path, bool overwrite) {
        const std::optional<file_status> status = status_of(path);
        if (!status || is_standard_stream(path)) return;
        if (S_ISDIR(status->st_mode) && !overwrite && !is_ours_or_empty(path))
            fail({cite(path), " is a folder with files in it; remove it, or add --overwrite"});
        if (!S_ISDIR(status->st_mode) && !S_ISREG(status->st_mode)) return;
        remove_tree(path);
        if (exists(path)) fail({"cannot remove ", cite(path)});
        report({printable(path), " was removed, since the task that makes it was skipped\n"});
    }

    path_output(std::string path, const std::string& root, bool durable, bool is_stream,
                bool overwrite)
        : file_staging(root, durable, false), path_(std::move(path)), is_stream_(is_stream),
          overwrite_(overwrite) {
        if (!is_stream) folder().remove_root_too();
    }

    std::string assign(const std::string&, const staged_value& value) override {
        staged_ = path_of(value.file);
        if (names_a_folder_ && !is_folder(staged_))
            fail(exit_code::usage,
                 {"a file cannot be saved as ", cite(path_ + '/'), "; add its name"});
        return path_;
    }
    void prepare() override {
        in_place_ =
            !is_stream_ && (is_folder(staged_) || is_folder(path_)) && !can_rename_folders();
        if (in_place_ && !overwrite_)
            fail({"the file system of ", cite(path_),
                  " cannot rename folders; add --overwrite to write it in place, which a crash can "
                  "leave half done"});
        if (durable() && !in_place_) sync_trees({staged_});
    }
    void commit() override {
        if (is_stream_)
            return write_all(open_file(path_, O_WRONLY | O_APPEND).get(),
                             stored_file::open(staged_)->bytes().view, path_);
        const std::optional<file_status> old = status_of(path_);
        // A rename cannot put a folder over anything, or anything over a folder.
        const bool renames =
            !old || (!S_ISDIR(old->st_mode) && !stored_file::open(staged_)->is_folder());
        if (in_place_)
            write_in_place();
        else if (renames)
            rename_path(staged_, path_);
        else if (!try_exchange(staged_, path_))
            replace_in_two_steps();
        if (durable()) sync(parent_of(path_));
    }

private:
    static bool is_standard_stream(std::string_view path) {
        return is_one_of(path, {"/dev/stdout", "/dev/stderr"}) || path.starts_with("/dev/fd/");
    }

    static bool is_ours_or_empty(const std::string& folder) {
        return list_folder(folder).empty() || has_index(folder);
    }

    void write_in_place() const {
        remove_tree(path_);
        if (exists(path_)) fail({"cannot remove ", cite(path_)});
        copy_tree(staged_, path_, [](const file_status&) { return false; });
        if (durable()) sync_trees({path_});
    }

    void replace_in_two_steps() {
        if (!is_unsupported(errno)) fail_to("replace", path_);
        const std::string aside = path_of("replaced");
        rename_path(path_, aside);
        try {
            rename_path(staged_, path_);
        } catch (const error&) {
            rename_path(aside, path_);
            throw;
        }
    }

    std::string path_;
    std::string staged_;
    bool is_stream_;
    bool overwrite_;
    bool in_place_ = false;
    bool names_a_folder_ = false;
};

inline void write_atomically(const std::string& path, std::string_view bytes) {
    commit_value(*path_output::open(path, true, false), {},
                 [&](value_writer& out) { out.write(bytes); });
}

} // namespace stepbind::detail
