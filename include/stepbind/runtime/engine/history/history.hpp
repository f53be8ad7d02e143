// The runs and the tags of a store, together with those of a shared cache and of a remote.
#pragma once

#include <stepbind/runtime/records/listings.hpp>
#include <stepbind/runtime/records/run_copies.hpp>
#include <stepbind/runtime/records/tags.hpp>
#include <stepbind/runtime/remote/remote_store.hpp>

namespace stepbind::detail {

class history {
public:
    const store_backend& values;
    const std::string cache;    ///< Empty for none.
    remote_store* const remote; ///< Null for none.
    std::set<run_tag> tags;

    history(const store_backend& store, std::string cache_folder, remote_store* its_remote)
        : values(store), cache(std::move(cache_folder)), remote(its_remote) {
        add_folder(values.existing_work_folder());
        if (!cache.empty()) add_folder(history_in_cache(cache));
        if (remote != nullptr) add_remote();
    }

    bool has_pipeline(std::string_view pipeline) const {
        return std::ranges::any_of(paths_,
                                   [&](const auto& one) { return is_of(one.second, pipeline); });
    }

    /// Those of a pipeline, or of all if it is empty. The newest is first.
    std::vector<past_run> runs(std::string_view pipeline = {}) const {
        name_list paths;
        for (const auto& [name, path] : paths_)
            if (pipeline.empty() || is_of(path, pipeline)) paths.push_back(path);
        return read(paths);
    }

    /// The run that has a tag, or whose id starts with `id`. Its details are brought here too.
    past_run find(std::string_view id) const {
        if (id.empty())
            fail(exit_code::usage, {"name a run by its id or its tag; `runs` lists them"});
        name_list paths;
        std::string ids;
        for (const auto& [name, path] : paths_) {
            if (!id_of_run(name).starts_with(id) && !tags.contains({std::string(id), name}))
                continue;
            paths.push_back(path);
            if (paths.size() <= 5) append_item(ids, {id_of_run(name)});
        }
        if (paths.empty())
            fail(exit_code::usage, {"no run in ", where(), " has the id or the tag ", cite(id),
                                    "; `runs` lists them"});
        if (paths.size() > 1)
            fail(exit_code::usage, {"more than one run in ", where(), " has the id or the tag ",
                                    cite(id), "; name one of ", ids});
        std::vector<past_run> found = read(paths);
        if (found.empty()) fail(exit_code::bad_input, {"the record of run ", id, " is unreadable"});
        bring_details(found);
        return std::move(found[0]);
    }

    /// Fetches the details and the listings of those that only the remote has.
    void bring_details(std::span<const past_run> some) const {
        name_list paths;
        for (const past_run& run : some)
            for (const std::string& file : is_remote(run.path) ? files_of_run(run) : name_list())
                paths.push_back(run.history() + file);
        bring(paths);
    }

    /// The shared cache that a run's results may be in; empty if there is none.
    std::string cache_of(const past_run& run) const {
        if (!cache.empty() || !run.record.trace || !values.keeps_files()) return cache;
        return is_folder(join(run.record.trace->cache, results_folder_name)) &&
                       run.record.trace->cache.starts_with('/')
                   ? run.record.trace->cache
                   : "";
    }

    /// For a message.
    std::string where() const {
        return concat({printable(values.address()), cache.empty() ? "" : " or ", printable(cache),
                       remote != nullptr ? " or " + remote->transfers.shown() : ""});
    }

private:
    static bool is_of(const std::string& path, std::string_view pipeline) {
        return file_name_of(parent_of(path)) == pipeline;
    }

    void add_folder(const std::string& folder) {
        for (std::string& path : record_paths(folder))
            paths_.try_emplace(std::string(stem_of(path)), path);
        tags.merge(read_tags(folder));
    }

    void add_remote() {
        remote->read_indexes({}, true);
        const std::string runs = runs_folder(remote_history());
        for (const auto& [path, size] : remote->files()) {
            if (parent_of(parent_of(path)) + "/" == runs && is_record_name(file_name_of(path)))
                paths_.try_emplace(std::string(stem_of(path)), remote->mirror() + path);
            else if (auto tag = run_tag::parse(file_name_of(path));
                     tag && path.ends_with(tag->path()))
                tags.insert(std::move(*tag));
        }
    }

    bool is_remote(const std::string& path) const {
        return remote != nullptr && path.starts_with(remote->mirror() + "/");
    }

    void bring(const name_list& paths) const {
        name_list files;
        for (const std::string& path : paths)
            if (is_remote(path)) files.push_back(path.substr(remote->mirror().size()));
        if (!files.empty()) remote->bring(sorted_set(std::move(files)));
    }

    std::vector<past_run> read(const name_list& paths) const {
        bring(paths);
        std::map<std::string_view, name_list> tags_by_run;
        for (const run_tag& tag : tags) tags_by_run[tag.run].push_back(tag.name);
        std::vector<past_run> found;
        for (const std::string& path : paths) {
            std::optional<past_run> run = read_run(path);
            if (!run) continue;
            if (const auto its = tags_by_run.find(stem_of(path)); its != tags_by_run.end())
                run->tags = its->second;
            found.push_back(std::move(*run));
        }
        return found;
    }

    std::map<std::string, std::string, std::greater<>>
        paths_; ///< Of each run's record, by its name.
};

} // namespace stepbind::detail
