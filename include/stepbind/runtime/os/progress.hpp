// Progress on standard error: a bar on a terminal, occasional lines in a log.
#pragma once

#include <stepbind/runtime/os/posix.hpp>

#include <sys/ioctl.h>

#include <chrono>

namespace stepbind::detail {

/// One line at the bottom of a terminal that is redrawn in place.
class status_line {
public:
    status_line() = default;
    status_line(const status_line&) = delete;
    status_line& operator=(const status_line&) = delete;
    ~status_line() { clear(); }

    static bool available() {
        return ::isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb";
    }

    void show(std::string_view text) {
        winsize window{};
        const std::size_t width =
            ::ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col
                                                                                  : 80;
        const std::string safe = printable(text, "");
        std::size_t length = std::min(safe.size(), width - 1);
        while (length < safe.size() && (safe[length] & 0xC0) == 0x80) --length;
        report({"\r", std::string_view(safe).substr(0, length), "\x1b[K"});
        shown_ = true;
    }
    void clear() noexcept {
        if (std::exchange(shown_, false)) std::fputs("\r\x1b[K", stderr);
    }

private:
    bool shown_ = false;
};

constexpr std::size_t percent_of(std::size_t done, std::size_t total) {
    return done >= total ? 100
                         : static_cast<std::size_t>(100.0 * static_cast<double>(done) /
                                                    static_cast<double>(total));
}

class progress_display {
public:
    void update(std::string_view label, std::size_t done, std::size_t total,
                std::string_view note) {
        using namespace std::chrono_literals;
        const auto now = std::chrono::steady_clock::now();
        const bool first_finish = done >= total && !std::exchange(finished_, true);
        if (now < next_ && !first_finish) return;
        const bool on_terminal = status_line::available();
        next_ = now + (on_terminal ? 100ms : 5000ms);
        const std::size_t percent = percent_of(done, total);
        const std::string figures = concat(
            {percent, "% (", done, "/", total, ")", note.empty() ? "" : " ", printable(note, "")});
        if (on_terminal)
            line_.show(concat({label, " [", std::string(percent / 4, '#'),
                               std::string(25 - percent / 4, '.'), "] ", figures}));
        else
            report({label, ": ", figures, "\n"});
    }

private:
    status_line line_;
    std::chrono::steady_clock::time_point next_{};
    bool finished_ = false;
};

} // namespace stepbind::detail
