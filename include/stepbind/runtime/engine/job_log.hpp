// A job's log, which keeps the start and the end of whatever its attempts print.
#pragma once

#include <stepbind/core/limits.hpp>
#include <stepbind/core/on_demand.hpp>
#include <stepbind/runtime/os/portable.hpp>

#include <chrono>

namespace stepbind::detail {

template <class = on_demand>
class job_log {
public:
    explicit job_log(std::string path) : path_(std::move(path)) { write_file(path_, {}); }

    /// Where the next attempt prints to.
    descriptor open_inlet() {
        auto [reading, writing] = make_pipe(0);
        if (::fcntl(reading.get(), F_SETFL, O_NONBLOCK) != 0) fail_to("set up", "a pipe");
        outlet_ = std::move(reading);
        return std::move(writing);
    }

    /// What to wait on; negative once every writer has gone.
    int outlet() const { return outlet_.get(); }

    /// Takes in what has been printed, up to a pipe's largest size, so that no job holds up the
    /// rest.
    void drain() {
        char bytes[1 << 16];
        for (int turn = 0; turn < 16 && outlet_; ++turn) {
            const ssize_t got =
                retrying([&] { return ::read(outlet_.get(), bytes, sizeof bytes); });
            if (got < 0 && errno == EAGAIN) break;
            if (got <= 0) outlet_ = descriptor();
            if (got > 0) add({bytes, static_cast<std::size_t>(got)});
        }
        if (std::chrono::steady_clock::now() >= next_save_) save_end();
    }

    /// After an attempt has ended. Whatever it left running may still hold the pipe.
    void finish() {
        drain();
        outlet_ = descriptor();
        save_end();
    }

private:
    static constexpr std::size_t kept = limits::log_end_bytes;

    void add(std::string_view bytes) {
        const std::string_view start = bytes.substr(0, kept - std::min(kept, printed_));
        if (!start.empty()) write_at(printed_, start);
        end_ += bytes.substr(start.size());
        if (end_.size() > 2 * kept) end_.erase(0, end_.size() - kept);
        printed_ += bytes.size();
    }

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

    /// A job is not failed for want of a log.
    void write_at(std::size_t offset, std::string_view bytes) const try {
        const descriptor file = open_file(path_, O_WRONLY);
        if (::lseek(file.get(), static_cast<off_t>(offset), SEEK_SET) >= 0)
            write_all(file.get(), bytes, path_);
    } catch (const error&) {
        return;
    }

    std::string path_;
    descriptor outlet_;
    std::string end_; ///< The latest of what came after the start.
    std::size_t printed_ = 0;
    std::size_t saved_ = 0;
    std::chrono::steady_clock::time_point next_save_{};
};

} // namespace stepbind::detail
