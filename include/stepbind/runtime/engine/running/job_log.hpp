// A job's log, which keeps the start and the end of whatever its attempts print.
#pragma once

#include <stepbind/core/limits.hpp>
#include <stepbind/runtime/os/trees.hpp>

#include <chrono>

namespace stepbind::detail {

class job_log {
public:
    /// With `only_if_used`, a job that prints nothing leaves no file, to avoid thousands of
    /// empty logs.
    job_log(std::string path, bool only_if_used) : path_(std::move(path)) {
        remove_tree(path_);
        if (!only_if_used) write_at(0, {});
    }

    const std::string& path() const { return path_; }

    void add(std::string_view bytes) {
        const std::string_view start = bytes.substr(0, kept - std::min(kept, printed_));
        if (!start.empty()) write_at(printed_, start);
        end_ += bytes.substr(start.size());
        if (end_.size() > 2 * kept) end_.erase(0, end_.size() - kept);
        printed_ += bytes.size();
    }

    void save_now_and_then() {
        if (std::chrono::steady_clock::now() >= next_save_) save_end();
    }

    /// Also once an attempt has ended.
    void save_end() {
        if (printed_ <= kept || std::exchange(saved_, printed_) == printed_) return;
        const std::string gap =
            printed_ > 2 * kept
                ? concat({"\n[", printed_ - 2 * kept, " bytes of this log were left out]\n"})
                : "";
        write_at(kept, concat({gap, std::string_view(end_).substr(end_.size() -
                                                                  std::min(end_.size(), kept))}));
        next_save_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    }

private:
    static constexpr std::size_t kept = limits::log_end_bytes;

    /// Errors are ignored, so that a log that cannot be written does not fail the job.
    void write_at(std::size_t offset, std::string_view bytes) const try {
        const descriptor file = open_file(path_, O_WRONLY | O_CREAT);
        if (::lseek(file.get(), static_cast<off_t>(offset), SEEK_SET) >= 0)
            write_all(file.get(), bytes, path_);
    } catch (const error&) {
        return;
    }

    std::string path_;
    std::string end_; ///< The latest of what came after the start.
    std::size_t printed_ = 0;
    std::size_t saved_ = 0;
    std::chrono::steady_clock::time_point next_save_{};
};

/// The last lines of a log, each after `indent`.
inline std::string tail_of(const std::string& path, std::string_view indent = {}) {
    const descriptor file = try_open(path, O_RDONLY);
    if (!file) return {};
    std::string text(4096, '\0');
    text.resize(read_into(file.get(), text.data(), text.size(),
                          std::max<off_t>(status_of(file).st_size - 4096, 0), path));
    std::string_view rest = trim(text);
    for (auto lines = std::count(rest.begin(), rest.end(), '\n'); lines >= 10; --lines)
        take_until(rest, '\n');
    std::string tail;
    while (!rest.empty()) append(tail, {indent, printable(take_until(rest, '\n'), "\t"), "\n"});
    return tail;
}

} // namespace stepbind::detail
