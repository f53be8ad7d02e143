// Results in a folder: `.stepbind` of a directory store, or a shared cache.
//
//     results-v2/AB/DIGEST-ID/       a pack of the cache; AB is the start of DIGEST
//     results-v2/tasks/TASK/task-ID/ a pack that only one task's list may use
//     results-v2/.staging/           files on their way in or out
//     results-v2/.usage              see usage.hpp
//
// The date of a pack's `_results` is its last use. A new format gets a new folder, so that programs
// of different ages can share a cache.
#pragma once

#include <stepbind/runtime/cache/folder_pack_writer.hpp>
#include <stepbind/runtime/os/file_times.hpp>

namespace stepbind::detail {

class folder_results final : public result_store {
public:
    /// `shared` is an absolute path, or empty for the store's own results. A shared cache holds
    /// copies and never hard links, or an edit in one store would reach the others.
    folder_results(const store_backend& values, const std::string& shared)
        : values_(values), is_own_(shared.empty()),
          prefix_(is_own_ ? "" : join(shared, results_folder_name) + "/"),
          root_(result_path(values, prefix_)),
          version_1_(is_own_ ? "../cache/results-v1" : join(shared, "results-v1")) {}

    std::string folder_for(std::string_view digest) const override {
        return std::string(digest.substr(0, 2));
    }
    pack_place place_of(std::string_view name) const override {
        return {.where = concat({prefix_, name})};
    }
    name_list names_in(const std::string& folder) const override {
        return list_folder(join(root_, folder));
    }

    std::optional<pack_place> version_1_folder() const override {
        const pack_place folder{.where = version_1_};
        return exists(path_of(folder)) ? std::optional(folder) : std::nullopt;
    }

    std::unique_ptr<pack_writer> open(const pack_place& pack,
                                      const pack_options& options) const override {
        return std::make_unique<folder_pack_writer>(pack, root_, path_of(pack), options, is_own_);
    }

    void move_in(const std::string& folder, const pack_place& pack) const override {
        if (!pack.where.starts_with(task_packs)) usage_.add({size_on_disk(folder)});
        make_folders(parent_of(path_of(pack)));
        rename_path(folder, path_of(pack));
    }

    std::vector<stored_pack> list() const override {
        std::vector<stored_pack> packs = list_packs(false);
        for (const std::string& key : list_folder(path_of({.where = version_1_})))
            if (is_digest(key))
                packs.push_back(
                    measure({.place = {.where = join(version_1_, key)}, .is_version_1 = true}));
        std::ranges::sort(packs, {}, &stored_pack::last_used);
        return packs;
    }

    std::vector<stored_pack> list_tagged() const override { return list_packs(true); }

    void drop(const pack_place& pack) const override {
        const std::string path = path_of(pack);
        const std::string aside = concat({staging(), "/", unique_name(), retired_suffix});
        ::mkdir(staging().c_str(), 0777);
        if (std::rename(path.c_str(), aside.c_str()) == 0) return remove_tree(aside);
        // A full disk has no room even for a new name.
        remove_tree(join(path, pack_file));
        remove_whole(path);
    }

    void drop_slot(const pack_place& pack, std::size_t slot,
                   const job_result& result) const override {
        if (slot > 0) return remove_tree(path_of({pack.is, pack.of_slot(slot)}));
        result.for_each_output([&](const result_output& made) {
            if (!made.packed_size && is_valid_name(made.port))
                remove_tree(result_path(values_, pack.address_of(result, slot, made.port).where));
        });
    }

    void note_use(const pack_place& pack) const override {
        // The exact time, since several uses can fall in one tick of the file system's clock. Only
        // the file's owner may set it.
        timespec now[2] = {};
        ::clock_gettime(CLOCK_REALTIME, now);
        now[1] = now[0];
        const std::string file = index_of({pack, 0, 0, pack.where.starts_with(version_1_)});
        if (::utimensat(AT_FDCWD, file.c_str(), now, 0) != 0)
            ::utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
    }

    void check_writable() const override {
        make_folders(staging());
        for (const std::string& folder : {root_, staging()})
            if (::access(folder.c_str(), W_OK) != 0) fail_to("write in", folder);
    }

    void clear_staging() const override { remove_abandoned(staging()); }

    /// Nothing lists the packs of a shared cache, so that needs no lock.
    descriptor lock(int how) const override {
        if (is_own_ && how == LOCK_SH) make_folders(root_);
        descriptor file = is_own_ ? try_open(join(root_, ".lock"), O_RDWR | O_CREAT) : descriptor();
        if (file) detail::lock(file, how, root_);
        return file;
    }

    bool may_exceed(std::uint64_t size) const override {
        return exists(usage_.path) ? usage_.may_exceed(size) : has_packs();
    }

    void reset_count() const override { remove_file(usage_.path); }

    void set_count(std::uint64_t total, std::uint64_t size) const override {
        ::mkdir(root_.c_str(), 0777);
        usage_.add({"=", total, " ", size});
    }

private:
    std::string path_of(const pack_place& pack) const { return result_path(values_, pack.where); }
    std::string staging() const { return join(root_, ".staging"); }

    std::string index_of(const stored_pack& pack) const {
        return join(path_of(pack.place), pack.is_version_1 ? "_result.json" : pack_file);
    }

    std::vector<stored_pack> list_packs(bool of_tagged_runs) const {
        std::vector<stored_pack> packs;
        for (const std::string& folder : list_folder(root_))
            for (const std::string& name : folder.size() == 2 ? names_in(folder) : name_list())
                if (const pack_place pack = place_of(join(folder, name));
                    is_digest(name.substr(0, digest_size)) && is_tagged(pack) == of_tagged_runs)
                    packs.push_back(measure({pack}));
        return packs;
    }

    bool has_packs() const {
        return version_1_folder() ||
               std::ranges::any_of(list_folder(root_),
                                   [](const std::string& name) { return name.size() == 2; });
    }

    stored_pack measure(stored_pack pack) const try {
        pack.size = size_on_disk(path_of(pack.place));
        if (const std::optional<file_status> status = status_of(index_of(pack)))
            pack.last_used = static_cast<double>(modified_at(*status)) / 1e9;
        return pack;
    } catch (const error&) {
        return pack; // It is damaged, and so is the first to drop.
    }

    const store_backend& values_;
    bool is_own_;
    std::string prefix_; ///< Of its packs' places.
    std::string root_;
    std::string version_1_;
    usage_file usage_{join(root_, ".usage")};
};

} // namespace stepbind::detail
