// One push: gathering results and records, and sending them in two calls.
#pragma once

#include <stepbind/runtime/records/listings.hpp>
#include <stepbind/runtime/records/run_copies.hpp>
#include <stepbind/runtime/records/tags.hpp>
#include <stepbind/runtime/remote/remote_store.hpp>

namespace stepbind::detail {

class upload {
public:
    std::size_t result_count = 0;

    upload(remote_store& remote, const store_backend& values, digester& digests)
        : remote_(remote), values_(values), outputs_(values, digests) {}

    /// Whether the remote has that result, or is about to. It must have read the indexes of `code`.
    bool has(const std::string& code, const result_name& result) const {
        return remote_.has(code, result) || added_.contains({code, result});
    }

    void add(const std::string& code, const found_result& found) {
        if (const result_name name = name_of_result(found.result);
            remote_.has(code, name) || !added_.emplace(code, name).second)
            return;
        // A large result is by itself, so that nobody has to fetch it to get another.
        const bool is_large = size_of_files(found, values_) >= shared_archive_size;
        if (is_large || code != code_) close_archive();
        code_ = code;
        if (!archive_) archive_.emplace(join(scratch_->path(), scratch_->fresh_name()));
        archive_->add(found, outputs_);
        ++result_count;
        if (is_large || archive_->size() >= shared_archive_size) close_archive();
        if (staged_size_ >= most_staged) send_first_files();
    }

    /// The run must have ended.
    void add(const past_run& run) {
        const std::string history = remote_history();
        copy_run(run, first_ + history, last_ + history);
        for (const std::string& tag : run.tags) write_tag(last_ + history, {tag, run.name()});
    }

    /// What names other files goes last: indexes, records and tags.
    void send() {
        send_first_files();
        for (const auto& [code, index] : indexes_) {
            const std::string folder = last_ + archives_folder(code);
            make_folders(folder);
            write_file(
                concat({folder, "/", unique_name(), "-", xxh3().add(index).text(), ".index"}),
                index);
        }
        if (exists(last_)) remote_.transfers.upload(last_);
    }

private:
    static constexpr std::uint64_t shared_archive_size = 4 << 20;
    static constexpr std::uint64_t most_staged = std::uint64_t{4}
                                                 << 30; ///< On this machine's disk.

    void close_archive() {
        if (!archive_) return;
        const std::string name = archive_->finish(first_ + archives_folder(code_));
        for (const result_name& result : archive_->results)
            append(indexes_[code_], {result.key, " ", result.imprint, " ", name, "\n"});
        staged_size_ += archive_->size();
        archive_.reset();
    }

    void send_first_files() {
        close_archive();
        if (exists(first_)) remote_.transfers.upload(first_);
        remove_whole(first_);
        staged_size_ = 0;
    }

    remote_store& remote_;
    const store_backend& values_;
    value_opener outputs_;
    std::shared_ptr<workspace> scratch_ = remote_.scratch();
    std::string first_ = join(scratch_->path(), "first");
    std::string last_ = join(scratch_->path(), "last");
    std::set<std::pair<std::string, result_name>> added_;
    std::optional<archive_writer> archive_;
    std::string code_; ///< Of that archive's results.
    std::map<std::string, std::string> indexes_;
    std::uint64_t staged_size_ = 0;
};

} // namespace stepbind::detail
