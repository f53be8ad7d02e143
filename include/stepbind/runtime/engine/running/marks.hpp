// How a process of jobs tells its engine how far it is: by lines among what it prints, so that the
// engine knows which job printed what. docs/engines.md describes them.
#pragma once

#include <stepbind/core/function_ref.hpp>
#include <stepbind/runtime/os/posix.hpp>

#include <chrono>

namespace stepbind::detail {

/// What starts a mark. The engine picks the token, so that no step's text passes for one.
inline std::string mark_start(std::string_view token) { return concat({"\x1e", token, " "}); }

class mark_writer {
public:
    explicit mark_writer(std::string_view token) : start_(mark_start(token)) {}

    /// A step may have closed or redirected them, which must not cost the next job its log.
    void restore_streams() const {
        std::fflush(nullptr);
        ::dup2(output_.get(), STDOUT_FILENO);
        ::dup2(log_.get(), STDERR_FILENO);
    }

    /// For every job but the last, whose end is that of the process.
    void end(exit_code code) {
        restore_streams();
        write({"end ", static_cast<int>(code)});
        next_ = {};
    }

    /// Whether a failure of the current job would be its element's own, and what it is, if known.
    void blame(bool is_elements, std::string_view message = {}) const {
        constexpr std::size_t longest = 400;
        write({"blame ", is_elements ? "1 " : "0 ", printable(message.substr(0, longest), "")});
    }

    void ready() const { write({"ready 0"}); }

    void progress(std::size_t done, std::size_t total, std::string_view note) {
        const auto now = std::chrono::steady_clock::now();
        if (now < next_) return;
        next_ = now + std::chrono::milliseconds(100);
        write({"progress ", done, " ", total, " ", printable(note.substr(0, 80), "")});
    }

private:
    void write(pieces mark) const {
        write_all(log_.get(), concat({start_, concat(mark), "\n"}), "the log");
    }

    std::string start_;
    descriptor output_{::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)};
    descriptor log_{::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3)};
    std::chrono::steady_clock::time_point next_{};
};

/// Tells the marks from the rest, in bytes that come in pieces of any size.
class mark_reader {
public:
    using handler = function_ref<void(std::string_view)>;

    explicit mark_reader(std::string_view token) : start_(mark_start(token)) {}

    void read(std::string_view bytes, handler on_text, handler on_mark) {
        const std::string joined =
            held_.empty() ? std::string() : std::exchange(held_, {}).append(bytes);
        for (std::string_view rest = joined.empty() ? bytes : joined; !rest.empty();) {
            const std::size_t end = rest.starts_with(start_) ? rest.find('\n') : 0;
            if (end == rest.npos || (rest.size() < start_.size() && start_.starts_with(rest))) {
                held_ = rest;
                return;
            }
            const std::size_t used =
                end > 0 ? end + 1 : std::min(rest.find(start_[0], 1), rest.size());
            end > 0 ? on_mark(rest.substr(start_.size(), end - start_.size()))
                    : on_text(rest.substr(0, used));
            rest.remove_prefix(used);
        }
    }

    /// What began like a mark, when nothing more will come.
    std::string take_rest() { return std::exchange(held_, {}); }

private:
    std::string start_;
    std::string held_;
};

} // namespace stepbind::detail
