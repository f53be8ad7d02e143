// One output that goes to a path of the user's choosing, atomically by itself.
#pragma once

#include <stepbind/runtime/store/path_owner.hpp>
#include <stepbind/runtime/store/staging.hpp>

namespace stepbind::detail {

/// An output for a pipe, a device or one of this process's descriptors.
class stream_output final : public file_staging {
public:
    explicit stream_output(std::string path)
        : file_staging(temporary_root(), false, false), path_(std::move(path)) {}

    void expect_folder() override {
        fail({"a folder cannot be written to ", cite(path_), "; give the path of a folder"});
    }
    std::string assign(const std::string&, const staged_value& value) override {
        staged_ = path_of(value.file);
        return own_descriptor(path_) == STDOUT_FILENO ? "/dev/stdout" : path_;
    }
    void remove(const std::string&) override {}
    void prepare() override {}
    void commit() override {
        if (staged_.empty()) return;
        // Opening a descriptor's path anew would leave the descriptor's own position behind.
        const int number = own_descriptor(path_);
        const descriptor opened = number < 0 ? open_file(path_, O_WRONLY | O_APPEND) : descriptor();
        std::fflush(stdout);
        write_all(opened ? opened.get() : number, stored_file::open(staged_)->bytes().view, path_);
    }

private:
    std::string path_;
    std::string staged_;
};

class path_output final : public file_staging {
public:
    /// Fails at once if the path cannot be written, before the step does any work.
    static std::unique_ptr<transaction> open(const std::string& given, const path_rules& rules) {
        refuse_url(given);
        std::string path = link_destination(given);
        const std::optional<file_status> status = status_of(path);
        if (own_descriptor(path) >= 0 || (status && !is_file_or_folder(*status)))
            return std::make_unique<stream_output>(std::move(path));
        if (status && file_name_of(path).starts_with('.')) path = real_path(path);
        path_owner(path, rules).require_replaceable();
        make_folders(parent_of(path), rules.durable);
        const std::string root =
            join(parent_of(path), concat({".", file_name_of(path).substr(0, 200), ".stepbind"}));
        remove_abandoned(root);
        return std::make_unique<path_output>(given, std::move(path), root, rules);
    }

    path_output(std::string given, std::string path, const std::string& root,
                const path_rules& rules)
        : file_staging(root, rules.durable, false), given_(std::move(given)),
          path_(std::move(path)), overwrite_(rules.overwrite), owner_(path_, rules) {
        folder().remove_root_too();
        folder().make_private(); // The value may be about to replace a private file.
    }

    void expect_folder() override {
        in_place_ = !can_rename_folders();
        if (in_place_ && !overwrite_)
            fail({"the file system of ", cite(path_),
                  " cannot rename folders; add --overwrite to write it in place, which a crash can "
                  "leave half done"});
    }

    std::string assign(const std::string&, const staged_value& value) override {
        staged_ = path_of(value.file);
        if (given_.ends_with('/') && !is_folder(staged_))
            fail(exit_code::usage, {"a file cannot be saved as ", cite(given_), "; add its name"});
        return path_;
    }

    void remove(const std::string&) override { require_removable(); }

    void prepare() override {
        in_place_ = false;
        if (is_folder(staged_) || is_folder(path_)) expect_folder();
        if (staged_.empty()) return;
        inherit_permissions(staged_, path_, {folder().usual_mode(), true});
        if (durable() && !in_place_) sync_trees({staged_});
    }

    void commit() override {
        if (staged_.empty()) return withdraw();
        if (!in_place_) owner_.claim(staged_);
        owner_.keep_users_file();
        // A rename cannot put a folder over anything, or anything over a folder.
        if (in_place_)
            write_in_place();
        else if (!exists(path_) || (!is_folder(path_) && !is_folder(staged_)))
            rename_path(staged_, path_);
        else if (!try_exchange(staged_, path_))
            replace_in_two_steps();
        if (durable()) sync(parent_of(path_));
    }

private:
    void require_removable() const {
        if (!overwrite_ && owner_.is_users())
            fail({"its task was skipped, and ", cite(given_),
                  " would pass for its result, though it is not as stepbind wrote it; move that "
                  "away, or add --overwrite to remove it"});
    }

    /// Removes what a new output would have replaced.
    void withdraw() {
        require_removable();
        if (!holds_data(path_)) return;
        // Of a link to a user's file, only the link goes.
        const std::string doomed = owner_.is_users() && exists(given_) ? given_ : path_;
        if (in_place_)
            remove_whole(doomed);
        else if (is_folder(doomed))
            rename_path(doomed, path_of("replaced"));
        else
            remove_file(doomed);
        if (durable()) sync(parent_of(doomed));
        report({printable(doomed), " was removed, since the task that makes it was skipped\n"});
    }

    void write_in_place() const {
        remove_whole(path_);
        copy_tree(staged_, path_);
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

    std::string given_;
    std::string path_; ///< Where `given_` leads.
    bool overwrite_;
    path_owner owner_;
    std::string staged_; ///< Empty if the output's task was skipped.
    bool in_place_ = false;
};

/// For a file at a path that an engine gave, or that only stepbind uses.
inline void write_atomically(const std::string& path, std::string_view bytes) {
    commit_value(*path_output::open(path, {}), {}, [&](value_writer& out) { out.write(bytes); });
}

} // namespace stepbind::detail
