// What a remote holds, and fetching from it.
//
//     /archives-v1/CODE/DIGEST-SIZE          an archive of results that one code made
//     /archives-v1/CODE/TIME-DIGEST.index    which results one push put in which archives
//     /history-v1/                           as in a shared cache
//
// No file ever changes, and whoever fetches one checks it. So pushes need no lock, and one that is
// killed leaves only files that nobody uses.
#pragma once

#include <stepbind/runtime/remote/archive.hpp>
#include <stepbind/runtime/remote/rclone.hpp>

namespace stepbind::detail {

inline std::string archives_folder(std::string_view code) {
    return concat({"/archives-v1/", is_digest(code) ? code : "none"});
}

inline std::string remote_history() { return concat({"/", shared_history_name}); }

/// Where fetched results go.
struct fetch_target {
    /// Null to leave them in temporary packs, which last as long as the remote's object.
    const result_store* results = nullptr;
    std::function<pack_place()> new_pack{};
};

class remote_store {
public:
    const rclone transfers;

    /// It keeps copies of indexes and records in the store, unless it `leaves_store_alone`.
    remote_store(std::string address, const store_backend& values, bool leaves_store_alone)
        : transfers(std::move(address)), values_(values), leaves_store_alone_(leaves_store_alone) {
        if (!values.keeps_files())
            fail(exit_code::usage, {"--remote is for a store in a folder, which ",
                                    printable(values.address()), " is not"});
    }

    /// Learns which results of these codes the remote has, and perhaps what its history has. It
    /// asks about each code only once.
    void read_indexes(const name_list& codes, bool with_history = false) {
        name_list folders;
        for (const std::string& code : sorted_set(codes))
            if (!has_indexes_of(code)) folders.push_back(archives_folder(code));
        if (with_history) folders.push_back(remote_history());
        if (folders.empty()) return;
        remote_listing found = transfers.list(folders);
        name_list indexes;
        for (const auto& [path, size] : found)
            if (path.ends_with(".index")) indexes.push_back(path);
        files_.merge(found);
        bring(indexes);
        for (const std::string& code : codes) archives_[code];
        for (const std::string& path : indexes) read_index(path);
    }

    bool has_indexes_of(const std::string& code) const { return archives_.contains(code); }

    /// All that it has seen.
    const remote_listing& files() const { return files_; }

    /// The folder that `bring` copies files to.
    const std::string& mirror() {
        if (!mirror_.empty()) return mirror_;
        if (!leaves_store_alone_) return mirror_ = mirror_in(values_);
        kept_.push_back(temporary_workspace());
        return mirror_ = kept_.back()->path();
    }

    static std::string mirror_in(const store_backend& values) {
        return join(values.existing_work_folder(), "remote");
    }

    /// Passes over files that the remote lacks, and those that the mirror has.
    void bring(name_list paths) {
        std::erase_if(paths, [&](const std::string& path) {
            const auto listed = files_.find(path);
            const std::optional<file_status> here = status_of(mirror() + path);
            return listed == files_.end() ||
                   (here && std::cmp_equal(here->st_size, listed->second));
        });
        if (paths.empty()) return;
        const std::shared_ptr<workspace> arrivals = scratch();
        transfers.download(paths, arrivals->path());
        for (const std::string& path : paths) {
            if (!exists(arrivals->path() + path)) continue;
            make_folders(parent_of(mirror() + path));
            rename_path(arrivals->path() + path, mirror() + path);
        }
    }

    /// For a code whose indexes it has read.
    bool has(const std::string& code, const result_name& result) const {
        const auto found = archives_.at(code).find(result);
        return found != archives_.at(code).end() && !whole_archive_among(found->second).empty();
    }

    /// Offers the `wanted` results to `use`, which returns those that it still wants. One with an
    /// empty imprint is any for its key. That takes one call, unless some result will not do.
    void fetch(const std::string& code, std::vector<result_name> wanted, const fetch_target& target,
               function_ref<std::vector<result_name>(std::span<const pack_place>)> use) {
        for (std::set<result_name> offered;;) {
            std::map<std::string, std::set<result_name>> by_archive;
            for (const result_name& wish : wanted)
                if (const auto [archive, result] = newest_for(code, wish, offered);
                    result != nullptr)
                    by_archive[archive].insert(*result);
            if (by_archive.empty()) return;
            wanted = use(unpack(by_archive, target, offered));
        }
    }

    /// On the file system of the store's results, if that may be written.
    std::shared_ptr<workspace> scratch() const {
        if (leaves_store_alone_) return temporary_workspace();
        values_.work_folder();
        return std::make_shared<workspace>(result_path(values_, ".staging"));
    }

private:
    static std::uint64_t size_in_name(std::string_view archive) {
        std::uint64_t size = 0;
        parse_all(archive.substr(archive.rfind('-') + 1), size);
        return size;
    }

    /// Indexes come oldest first.
    void read_index(const std::string& path) {
        const std::string copy = mirror() + path;
        const std::string_view name = stem_of(path);
        if (!is_as_named(copy, name.substr(name.rfind('-') + 1))) return remove_tree(copy);
        const std::string folder = parent_of(path);
        auto& known = archives_[std::string(file_name_of(folder))];
        const owned_bytes text = stored_file::open(copy)->bytes();
        for (std::string_view rest = text.view; !rest.empty();) {
            const result_name result{std::string(take_until(rest, ' ')),
                                     std::string(take_until(rest, ' '))};
            const std::string archive = join(folder, take_until(rest, '\n'));
            known[result].push_back(archive);
            ages_.try_emplace(archive, ages_.size());
        }
    }

    /// Empty if there is none.
    std::string whole_archive_among(const name_list& archives) const {
        for (const std::string& archive : archives)
            if (const auto listed = files_.find(archive);
                listed != files_.end() && listed->second == size_in_name(archive))
                return archive;
        return {};
    }

    std::pair<std::string, const result_name*> newest_for(const std::string& code,
                                                          const result_name& wish,
                                                          const std::set<result_name>& offered) {
        std::pair<std::string, const result_name*> best;
        const auto& known = archives_.at(code);
        for (auto one = known.lower_bound(wish);
             one != known.end() && one->first.key == wish.key &&
             (wish.imprint.empty() || one->first.imprint == wish.imprint);
             ++one)
            if (std::string archive = whole_archive_among(one->second);
                !archive.empty() && !offered.contains(one->first) &&
                (best.second == nullptr || ages_[archive] > ages_[best.first]))
                best = {std::move(archive), &one->first};
        return best;
    }

    /// Nothing waits for the disk, since a result is checked whenever it is used.
    std::vector<pack_place> unpack(const std::map<std::string, std::set<result_name>>& by_archive,
                                   const fetch_target& target, std::set<result_name>& offered) {
        const std::shared_ptr<workspace> arrivals = scratch();
        if (target.results == nullptr) kept_.push_back(arrivals);
        const std::string& root = arrivals->path();
        std::vector<pack_place> packs;
        name_list archives;
        for (const auto& one : by_archive) archives.push_back(one.first);
        transfers.download(archives, root);
        for (const auto& one : by_archive) {
            const std::string path = root + one.first;
            if (!is_as_named(path, file_name_of(path).substr(0, digest_size))) {
                report({"warning: the remote ", transfers.shown(), " has a damaged ",
                        one.first.substr(1), ", which is not used; ",
                        "once that is deleted, `runs push` sends its results again\n"});
                files_.erase(one.first); // So its results are pushed again.
                continue;
            }
            const std::string folder = join(root, arrivals->fresh_name());
            const pack_place& pack = packs.emplace_back(
                target.results != nullptr ? target.new_pack() : pack_place{.where = folder});
            unpack_archive(
                stored_file::open(path)->bytes().view,
                [&](const job_result& result) {
                    return one.second.contains(name_of_result(result));
                },
                pack, folder);
            offered.insert(one.second.begin(), one.second.end());
            remove_file(path);
            if (target.results != nullptr) target.results->move_in(folder, pack);
        }
        return packs;
    }

    const store_backend& values_;
    bool leaves_store_alone_;
    std::string mirror_;
    remote_listing files_;
    std::map<std::string, std::map<result_name, name_list>> archives_; ///< By code.
    std::map<std::string, std::size_t> ages_; ///< A newer archive has a higher one.
    std::vector<std::shared_ptr<workspace>> kept_;
};

} // namespace stepbind::detail
