// Appending results to a pack in a folder.
#pragma once

#include <stepbind/runtime/cache/pack_staging.hpp>
#include <stepbind/runtime/cache/usage.hpp>
#include <stepbind/runtime/os/permissions.hpp>

namespace stepbind::detail {

class folder_pack_writer final : public pack_writer {
public:
    /// `root` is the folder of results, and `path` that of the pack.
    folder_pack_writer(pack_place place, const std::string& root, std::string path,
                       const pack_options& options, bool links)
        : place_(std::move(place)), folder_{place_.is, std::move(path)},
          path_(join(folder_.where, pack_file)), staging_root_(join(root, ".staging")),
          usage_{join(root, ".usage")}, options_(options), links_(links) {}
    folder_pack_writer(const folder_pack_writer&) = delete;
    folder_pack_writer& operator=(const folder_pack_writer&) = delete;
    ~folder_pack_writer() override { count(); }

    bool has(std::size_t slot, std::string_view key) override {
        if (!file_) file_ = try_open(path_, O_RDWR | O_APPEND | O_NONBLOCK);
        if (!file_ && errno != ENOENT) fail_to("open", path_);
        if (file_) read_on();
        const auto found = keys_.find(slot);
        return found != keys_.end() && found->second.view() == key;
    }

    transaction& staging() override {
        return staging_ ? *staging_ : staging_.emplace(staging_root_, options_, links_);
    }

    void discard() override { staging_.reset(); }

    job_result add(std::size_t slot, const result_origin& origin,
                   std::span<const output_draft> outputs) override {
        job_result result = result_of(origin, outputs);
        std::string data;
        name_list files;
        name_list targets;
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            const std::shared_ptr<stored_value> value = outputs[i].staged.open();
            if (const auto* packed = dynamic_cast<const packed_value*>(value.get())) {
                data += packed->content;
                continue;
            }
            uncounted_ += size_on_disk(files.emplace_back(staging_->path_of(outputs[i].staged)));
            targets.push_back(folder_.address_of(result, slot, outputs[i].port).where);
        }
        if (options_.durable) sync_trees(files);
        const turn held = take_turn();
        if (has(slot, origin.key)) return {};
        if (!files.empty()) move_in(files, targets);
        write(slot, result, data);
        return {result.text(), size_ - data.size()};
    }

    void withdraw(std::size_t slot) override {
        const turn held = take_turn();
        write(slot, {}, {});
        finish();
    }

    void finish() override {
        if (std::exchange(is_unsynced_, false) && options_.durable) {
            sync(file_, path_);
            if (!std::exchange(is_name_synced_, true)) sync(folder_.where);
        }
        next_sync_ = std::chrono::steady_clock::now() + longest_unsynced;
    }

private:
    /// A sync for each quick job would take longer than the job, so they share one.
    static constexpr std::chrono::milliseconds longest_unsynced{100};

    struct unlocker {
        void operator()(const descriptor* file) const { ::flock(file->get(), LOCK_UN); }
    };
    using turn = std::unique_ptr<const descriptor, unlocker>;

    /// Where a cache has no locks, two entries that mix fail their checksums.
    turn take_turn() {
        if (!file_) {
            make_folders(folder_.where, options_.durable);
            file_ = open_file(path_, O_RDWR | O_CREAT | O_APPEND | O_NONBLOCK);
            uncounted_ += size_of_empty_pack;
        }
        if (retrying([&] { return ::flock(file_.get(), LOCK_EX); }) != 0 && !is_unsupported(errno))
            fail_to("lock", path_);
        return turn(&file_);
    }

    void read_on() {
        const auto size = static_cast<std::size_t>(status_of(file_).st_size);
        if (size == size_) return;
        if (size < read_) fail({cite(path_), " was cut short"});
        read_ = parse_pack(
            place_, map_privately(file_, size, path_).view.substr(read_), read_,
            [&](std::size_t slot, const job_result& result) { keys_[slot] = result.key(); });
        size_ = size;
    }

    void move_in(const name_list& files, const name_list& targets) {
        count(); // First, so that the count stays an upper bound after a kill.
        const std::string folder = parent_of(targets[0]);
        make_folders(folder, options_.durable);
        for (std::size_t i = 0; i < files.size(); ++i) {
            remove_tree(targets[i]); // An attempt that was killed may have left it.
            rename_path(files[i], targets[i]);
        }
        if (options_.durable) sync(folder);
    }

    void write(std::size_t slot, const job_result& result, std::string_view data) {
        const std::string entry = pack_entry(place_, slot, result, data);
        write_all(file_.get(), entry, path_);
        keys_[slot] = result.key();
        if (read_ == size_) read_ += entry.size();
        size_ += entry.size();
        uncounted_ += entry.size();
        is_unsynced_ = true;
        if (std::chrono::steady_clock::now() < next_sync_) return;
        count();
        finish();
    }

    void count() {
        if (uncounted_ > 0 && !place_.where.starts_with(task_packs))
            usage_.add({std::exchange(uncounted_, 0)});
    }

    static constexpr std::uint64_t size_of_empty_pack = 2 * std::uint64_t{4096};

    pack_place place_;
    pack_place folder_; ///< The same, as a path.
    std::string path_;
    std::string staging_root_;
    usage_file usage_;
    pack_options options_;
    bool links_;
    std::optional<pack_staging> staging_;
    descriptor file_;
    std::map<std::size_t, job_key> keys_; ///< By slot.
    std::size_t read_ = 0;                ///< Where the last whole entry ends,
    std::size_t size_ = 0;                ///< and where the file did then.
    std::uint64_t uncounted_ = 0;
    bool is_unsynced_ = false;
    bool is_name_synced_ = false;
    std::chrono::steady_clock::time_point next_sync_ =
        std::chrono::steady_clock::now() + longest_unsynced;
};

} // namespace stepbind::detail
