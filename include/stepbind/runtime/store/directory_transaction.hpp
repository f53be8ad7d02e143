// Staging a directory store's values, and committing them. A commit of one file is a single rename,
// and needs no commit.json.
#pragma once

#include <stepbind/runtime/store/directory_commit.hpp>
#include <stepbind/runtime/store/staging.hpp>

namespace stepbind::detail {

class directory_transaction final : public file_staging {
public:
    directory_transaction(directory_layout layout, bool durable)
        : file_staging(layout.staging(), durable, true), layout_(std::move(layout)) {
        pending_.workspace = file_name_of(folder().path());
    }

    void expect_folder() override {
        if (!can_rename_folders())
            fail({"the file system of ", printable(layout_.root),
                  " cannot rename folders, so nothing was changed; keep the store elsewhere, and "
                  "write here with --out and --overwrite"});
    }

    std::string assign(const std::string& name, const staged_value& value) override {
        check_store_name(name);
        pending_.values.add(name, value.file);
        staged_.push_back(
            {.type = value.type, .publisher = value.publisher, .results = value.results});
        const std::string file = pending_commit::final_name(name, value.file);
        // Now rather than in the commit, so that the cache's copy gets them too.
        const std::string target = join(anchored_.folder_of(name), file);
        const std::string recorded = exists(target) ? "" : anchored_.last_file_of(name);
        inherit_permissions(path_of(value.file),
                            recorded.empty() ? target : join(anchored_.root, recorded),
                            {folder().usual_mode()});
        return join(layout_.folder_of(name), file);
    }

    void remove(const std::string& name) override {
        check_store_name(name);
        pending_.values.add(name, {});
        staged_.emplace_back();
    }

    void prepare() override {
        std::vector<std::string> staged;
        for (const document& entry : pending_.values.items()) {
            if (!entry) continue;
            if (contains(entry.key(), '/')) make_folders(layout_.folder_of(entry.key()), durable());
            staged.push_back(path_of(entry.text()));
        }
        if (!is_single())
            stage_commit(std::move(staged));
        else if (durable())
            sync_trees(staged);
        for (const document& entry : pending_.values.items())
            notes_.push_back(entry && !contains(entry.key(), '/')
                                 ? file_note(path_of(entry.text()),
                                             pending_commit::final_name(entry.key(), entry.text()),
                                             staged_[notes_.size()])
                                 : file_note());
    }

    void commit() override {
        const descriptor held = lock_for_writing(layout_, durable());
        std::vector<value_change> changes = changes_in(layout_, pending_);
        require_possible_moves(changes);
        for (std::size_t i = 0; value_change & change : changes) {
            change.note = std::move(notes_[i++]);
            if (change.staged.empty())
                change.read_note(layout_);
            else if (!contains(change.name, '/'))
                change.note.write(layout_.note_of(change.name), layout_.root);
        }
        if (!is_single()) {
            commit_by_file(changes);
        } else if (!try_commit_by_rename(changes[0])) {
            stage_commit({});
            commit_by_file(changes);
        }
        remove_abandoned(layout_.staging(), folder().path());
    }

private:
    bool is_single() const {
        return pending_.values.items().size() == 1 && pending_.values.items()[0];
    }
    std::string staged_commit() const { return path_of("commit.json"); }

    /// Writes the list, and syncs it together with the values that are `unsynced`.
    void stage_commit(std::vector<std::string> unsynced) const {
        write_file(staged_commit(), json_of(pending_));
        if (!durable()) return;
        unsynced.push_back(staged_commit());
        sync_trees(unsynced);
        sync(folder().path());
        sync(layout_.staging());
    }

    /// Checks before the commit is decided, since a refused rename cannot be undone afterwards.
    void require_possible_moves(std::span<const value_change> changes) {
        for (const value_change& change : changes) {
            if (is_folder(change.staged)) expect_folder();
            for (const std::string& old : change.old_files) {
                if (!is_folder(old)) continue;
                expect_folder();
                if (::access(old.c_str(), W_OK) != 0)
                    fail({cite(old), " is in the way of an output, and is read-only; move it away, "
                                     "or make it writable"});
            }
        }
    }

    void commit_by_file(std::span<const value_change> changes) {
        rename_path(staged_commit(), layout_.commit_file());
        folder().keep(true);
        try {
            if (durable()) sync(layout_.own(""));
            complete_commit(layout_, changes, durable());
        } catch (...) {
            restate(exit_code::failed, {current_error().what(),
                                        "; the next use of the store will finish this commit"});
        }
        folder().keep(false);
    }

    bool try_commit_by_rename(const value_change& change) const {
        const std::string file_name(file_name_of(change.target));
        // A file with two extensions is found by its recorded name, which one rename cannot set
        // too.
        if (is_folder(change.staged) || !inner_format_of(file_name).empty()) return false;
        // The removal of the last commit's list must be on disk. Otherwise a power cut could
        // bring it back, and recovery would overwrite this value.
        if (durable()) sync(layout_.own(""));
        for (const std::string& old : change.old_files)
            if (!renames_over(change, old) && exists(old)) return false;
        rename_path(change.staged, change.target);
        layout_.remember_file(change.name, file_name);
        if (durable()) sync(parent_of(change.target));
        return true;
    }

    directory_layout layout_;
    /// For `assign`, during which a step may have another working folder.
    directory_layout anchored_{absolute(layout_.root)};
    pending_commit pending_;
    std::vector<staged_value> staged_; ///< What to note of each of the values.
    std::vector<file_note> notes_;     ///< Likewise, once they are prepared.
};

} // namespace stepbind::detail
