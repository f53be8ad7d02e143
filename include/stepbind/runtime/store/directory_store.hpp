// The store that is a plain folder.
#pragma once

#include <stepbind/runtime/store/directory_commit.hpp>

#include <filesystem>

namespace stepbind {

/// A folder with one `NAME.EXT` per value, which `np.load`, `json.load` or Kale opens.
/// It is created when first written to. Any number of processes may use it at once.
class directory_store final : public store {
public:
    explicit directory_store(const std::filesystem::path& folder) : layout_{folder.native()} {}

    void read(detail::function_ref<void(detail::finder)> visit) const override {
        for (;;) {
            const snapshot state = take_snapshot();
            visit([&](const std::string& key) { return find(key, state); });
            // A folder that stepbind had never written to has no lock, and may have gained one.
            if (state.lock || !detail::exists(layout_.own("version"))) return;
        }
    }

    std::vector<std::string> keys(bool between_tasks) const override {
        const snapshot state = take_snapshot();
        std::vector<std::string> found;
        if (between_tasks)
            list_keys(layout_.own("values"), "", found);
        else
            for (const std::string& name : detail::list_folder(layout_.root))
                if (!name.starts_with('.')) found.emplace_back(detail::stem_of(name));
        for (const detail::document& value : state.unfinished.files.items())
            if (detail::contains(value.key(), '/') == between_tasks) found.push_back(value.key());
        return detail::sorted_set(std::move(found));
    }

    std::unique_ptr<detail::transaction> begin(bool durable) const override {
        prepare_folder(durable);
        return std::make_unique<detail::directory_transaction>(layout_, durable);
    }

    std::string address() const override { return layout_.root; }
    std::string location() const override { return detail::directory_location(); }
    std::string work_folder() const override {
        prepare_folder(true);
        return detail::join(layout_.root, ".stepbind");
    }

private:
    struct snapshot {
        detail::descriptor lock;
        detail::commit_record unfinished{}; ///< A decided commit that this reader cannot complete.
    };

    void prepare_folder(bool durable) const {
        if (const detail::descriptor version = detail::try_open(layout_.own("version"), O_RDONLY);
            version && layout_.check_version(version))
            return;
        detail::make_folders(layout_.staging(), durable);
        detail::lock_for_writing(layout_, durable);
    }

    snapshot take_snapshot() const {
        const std::string path = layout_.own("version");
        snapshot state{detail::try_open(path, O_RDONLY)};
        if (!state.lock && !detail::is_absence(errno)) detail::fail_to("open", path);
        for (bool tried = false; state.lock; tried = true) {
            detail::lock(state.lock, LOCK_SH, path);
            layout_.check_version(state.lock);
            if (!detail::exists(layout_.commit_record())) break;
            if (tried) {
                state.unfinished = detail::commit_record::read(layout_.commit_record());
                break;
            }
            detail::lock(state.lock, LOCK_UN, path);
            try_to_recover();
        }
        return state;
    }

    /// A reader that cannot write, or finds the disk full, reads the staged values where they are.
    void try_to_recover() const {
        try {
            const detail::descriptor held = detail::lock_for_writing(layout_, true);
            detail::sweep(layout_.staging());
        } catch (const error&) {
            return;
        }
    }

    std::string locate(const std::string& key, const snapshot& state) const {
        if (const detail::document& file = state.unfinished.files[key])
            if (std::string staged = state.unfinished.staged_path(layout_, file);
                detail::exists(staged))
                return staged;
        const std::vector<std::string> files = layout_.files_of(key);
        if (files.size() > 1)
            detail::fail({detail::cite(files[0]), " and ", detail::cite(files[1]), " in ",
                          detail::printable(layout_.root),
                          " have one name; remove the one that is out of date"});
        return files.empty() ? std::string() : detail::join(layout_.folder_of(key), files[0]);
    }

    std::shared_ptr<detail::stored_value> find(const std::string& key,
                                               const snapshot& state) const {
        detail::check_key(key);
        const std::string path = locate(key, state);
        if (path.empty()) return nullptr;
        return std::make_shared<detail::stored_file>(detail::open_file(path, O_RDONLY | O_NONBLOCK),
                                                     path, detail::contains(key, '/'), pins_);
    }

    /// Below `values/`, the first two levels and numbered folders are pipelines, tasks and parts.
    static void list_keys(const std::string& folder, const std::string& prefix,
                          std::vector<std::string>& found) {
        const bool inside_task = std::count(prefix.begin(), prefix.end(), '/') >= 2;
        for (const std::string& name : detail::list_folder(folder)) {
            if (inside_task && !detail::all_digits(name))
                found.push_back(detail::concat({prefix, detail::stem_of(name)}));
            else
                list_keys(detail::join(folder, name), detail::concat({prefix, name, "/"}), found);
        }
    }

    detail::directory_layout layout_;
    std::shared_ptr<detail::pin_folder> pins_ =
        std::make_shared<detail::pin_folder>(layout_.staging());
};

} // namespace stepbind
