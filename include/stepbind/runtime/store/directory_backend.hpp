// The store that is a plain folder.
#pragma once

#include <stepbind/runtime/store/directory_transaction.hpp>

namespace stepbind::detail {

class directory_backend final : public store_backend {
public:
    explicit directory_backend(std::string folder) : layout_{std::move(folder)} {
        refuse_url(layout_.root);
    }

    void read(function_ref<void(finder)> visit) const override {
        for (;;) {
            const snapshot state = take_snapshot();
            visit([&](const std::string& name) { return find(name, state); });
            // A folder that stepbind had never written to has no lock, and may have gained one.
            if (state.lock || !exists(layout_.own("version"))) return;
        }
    }

    std::vector<std::string> names(bool between_tasks) const override {
        const snapshot state = take_snapshot();
        std::vector<std::string> found;
        if (between_tasks)
            list_names(layout_.own("values"), "", found);
        else
            for (const std::string& file_name : list_folder(layout_.root))
                if (!file_name.starts_with('.')) found.push_back(layout_.name_of_file(file_name));
        for (const document& value : state.unfinished.values.items())
            if (!value)
                std::erase(found, value.key());
            else if (contains(value.key(), '/') == between_tasks)
                found.push_back(value.key());
        return sorted_set(std::move(found));
    }

    std::unique_ptr<transaction> begin(bool durable) const override {
        prepare_folder(durable);
        // A killed writer's files may fill the disk, so they are removed first. While the lock is
        // held and no commit is unfinished, nothing there is still wanted.
        bool is_stuck = false;
        if (const snapshot state = take_snapshot(); !state.unfinished.workspace.empty())
            is_stuck = true;
        else if (state.lock)
            remove_abandoned(layout_.staging());
        if (is_stuck) lock_for_writing(layout_, durable); // It says why, before any work is done.
        return std::make_unique<directory_transaction>(layout_, durable);
    }

    std::vector<std::string> names_under(const std::string& prefix) const override {
        const snapshot state = take_snapshot();
        std::vector<std::string> found;
        list_names(layout_.own("values/" + prefix), prefix, found);
        return found;
    }

    std::size_t remove(std::span<const std::string> names, bool durable) const override {
        for (const std::string& name : names) check_store_name(name);
        if (names.empty() || !exists(layout_.root)) return 0;
        prepare_folder(durable);
        make_folders(layout_.staging(), durable);
        const descriptor held = lock_for_writing(layout_, durable);
        std::vector<std::string> folders;
        for (const std::string& name : names) {
            value_change removal{.name = name, .old_files = files_in_the_way(name, true)};
            removal.read_note(layout_);
            apply_change(layout_, removal, durable);
            // The folder of a map's element goes with its last value.
            const std::string folder = layout_.folder_of(name);
            const bool went =
                std::count(name.begin(), name.end(), '/') > 2 && ::rmdir(folder.c_str()) == 0;
            if (removal.old_files.empty()) continue;
            folders.push_back(went ? parent_of(folder) : folder);
        }
        const std::size_t removed = folders.size();
        for (const std::string& folder : sorted_set(std::move(folders)))
            if (durable && exists(folder)) sync(folder);
        remove_abandoned(layout_.staging());
        return removed;
    }

    std::vector<std::string> files_in_the_way(const std::string& name,
                                              bool any_extension) const override {
        return layout_.files_in_the_way(name, any_extension);
    }

    std::optional<std::string> publisher_of(const std::string& name) const override {
        const std::string file = layout_.last_file_of(name);
        if (file.empty()) return "";
        if (!exists(layout_.note_of(name))) return {};
        return file_note::read(layout_.note_of(name)).publisher_of(join(layout_.root, file));
    }

    std::optional<std::string> results_under(const std::string& name) const override {
        if (!exists(layout_.note_of(name))) return {};
        return file_note::read(layout_.note_of(name))
            .results_at(join(layout_.root, layout_.last_file_of(name)));
    }

    void set_aside(const std::string& name, std::string_view is_now) const override {
        const descriptor held = lock_for_writing(layout_, true);
        const std::string file = layout_.last_file_of(name);
        const std::string path = join(layout_.root, file);
        if (file.empty() || !exists(path)) return;
        const std::string folder = keep_displaced(
            path, layout_.own(""), true, [&](const std::string& to) { rename_path(path, to); });
        layout_.forget_name(name);
        report({printable(file), " ", is_now, ", and was moved to ", printable(folder), "\n"});
    }

    /// Removes the store's own files, and leaves a plain folder of its values.
    void dissolve() const {
        for (const char* file_name : {"names", "staging", "version"})
            remove_tree(layout_.own(file_name));
        ::rmdir(existing_work_folder().c_str());
    }

    bool keeps_files() const override { return true; }
    std::string address() const override { return layout_.root; }
    std::string location() const override { return directory_location(); }
    std::string work_folder() const override {
        prepare_folder(true);
        return existing_work_folder();
    }
    std::string existing_work_folder() const override { return join(layout_.root, ".stepbind"); }

private:
    struct snapshot {
        descriptor lock;
        pending_commit unfinished{}; ///< A decided commit that this reader cannot complete.
        mutable std::optional<std::vector<std::string>>
            listing{}; ///< Made when it is first needed.
    };

    void prepare_folder(bool durable) const {
        if (const descriptor version = try_open(layout_.own("version"), O_RDONLY);
            version && layout_.check_version(version))
            return;
        make_folders(layout_.staging(), durable);
        lock_for_writing(layout_, durable);
    }

    snapshot take_snapshot() const {
        const std::string path = layout_.own("version");
        snapshot state{try_open(path, O_RDONLY)};
        if (!state.lock && !is_absence(errno)) fail_to("open", path);
        for (bool tried = false; state.lock; tried = true) {
            lock(state.lock, LOCK_SH, path);
            layout_.check_version(state.lock);
            if (!exists(layout_.commit_file())) break;
            if (tried) {
                state.unfinished = pending_commit::read(layout_.commit_file());
                break;
            }
            lock(state.lock, LOCK_UN, path);
            try_to_recover();
        }
        return state;
    }

    /// A reader that cannot write, or finds the disk full, reads the staged values where they are.
    void try_to_recover() const {
        try {
            const descriptor held = lock_for_writing(layout_, true);
            remove_abandoned(layout_.staging());
        } catch (const error&) {
            return;
        }
    }

    std::string locate(const std::string& name, const snapshot& state) const {
        for (const document& file : state.unfinished.values.items()) {
            if (file.key() != name) continue;
            if (!file) return {};
            if (std::string staged = state.unfinished.staged_path(layout_, file.text());
                exists(staged))
                return staged;
        }
        const bool is_named = !contains(name, '/');
        if (is_named && !state.listing) state.listing = layout_.short_listing();
        std::vector<std::string> files =
            is_named ? layout_.files_of(name, *state.listing) : layout_.files_of(name);
        if (files.empty() && is_named) files = layout_.unlisted_files_of(name);
        if (files.size() > 1)
            fail({cite(files[0]), " and ", cite(files[1]), " in ", printable(layout_.root),
                  " have one name; remove the one that is out of date"});
        return files.empty() ? std::string() : join(layout_.folder_of(name), files[0]);
    }

    std::shared_ptr<stored_value> find(const std::string& name, const snapshot& state) const {
        check_store_name(name);
        const std::string path = locate(name, state);
        if (path.empty()) return nullptr;
        auto value = std::make_shared<stored_file>(open_file(path, O_RDONLY | O_NONBLOCK), path,
                                                   contains(name, '/'), pins_);
        if (contains(name, '/'))
            value->is_own = [] { return true; };
        else
            value->is_own = [layout = directory_layout{absolute(layout_.root)}, name,
                             file = absolute(path)] { return layout.holds_own_value(name, file); };
        return value;
    }

    /// Below `values/`, the first two levels and numbered folders are pipelines, tasks and parts.
    static void list_names(const std::string& folder, const std::string& prefix,
                           std::vector<std::string>& found) {
        const bool inside_task = std::count(prefix.begin(), prefix.end(), '/') >= 2;
        for (const std::string& file_name : list_folder(folder)) {
            if (inside_task && !all_digits(file_name))
                found.push_back(concat({prefix, short_stem_of(file_name)}));
            else
                list_names(join(folder, file_name), concat({prefix, file_name, "/"}), found);
        }
    }

    directory_layout layout_;
    std::shared_ptr<pin_folder> pins_ = std::make_shared<pin_folder>(layout_.staging());
};

} // namespace stepbind::detail
