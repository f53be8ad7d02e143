// The one owner of digests that were taken before, so that nothing is read twice.
//
// A file is known again by its metadata. That is racy: a write in the same tick of the clock as the
// last one, or through a mapping, leaves the times as they were. So a digest outlives this process
// only if its file "is watched": the clock had moved on before it was read, and mapped writes show.
//
// Those are kept in a file of lines "QUESTION ANSWER CHECK", to which any process may append. A
// line that is lost or damaged only means that something is read again.
#pragma once

#include <stepbind/runtime/digests/survey.hpp>
#include <stepbind/runtime/os/workspace.hpp>

#include <map>

namespace stepbind::detail {

enum class digest_trust {
    all,
    only_new, ///< What is added from now on, by any process.
    only_own, ///< What this object is told. The file is never read.
};

struct file_digest {
    std::string text{};      ///< Empty if it is not known.
    bool is_watched = false; ///< Whether the next write to the file would change its times.
};

class remembered_digests {
public:
    remembered_digests(std::string path, digest_trust trusted)
        : path_(std::move(path)), trusted_(trusted) {
        if (const descriptor file =
                trusted == digest_trust::only_new ? try_open(path_, O_RDONLY) : descriptor())
            bytes_read_ = static_cast<std::size_t>(status_of(file).st_size);
    }

    /// Empty if it is not known. With `look_again`, what others have added since counts too.
    std::string recall(const std::string& question, bool look_again) {
        if (!std::exchange(loaded_, true) || (look_again && !answers_.contains(question)))
            read_on();
        const auto found = answers_.find(question);
        if (found == answers_.end()) return {};
        found->second.is_used = true;
        return found->second.answer.text;
    }

    void remember(const std::string& question, const std::string& answer) {
        entry& known = answers_[question];
        if (known.answer.text != answer) unsaved_ += line_of(question, answer);
        known = {{answer}, true};
    }

    /// For a file that has not changed in any way since some process read it.
    file_digest of_unchanged(const file_status& status, bool look_again) {
        const std::string text = recall(change_stamp(status), look_again);
        if (!text.empty()) note_seen(status, {text, true});
        return {text, !text.empty()};
    }

    /// For a file that this process has written or read, and may have linked or renamed since.
    file_digest of_seen(const file_status& status) const {
        const auto found = answers_.find(edit_stamp(status));
        return found != answers_.end() ? found->second.answer : file_digest();
    }

    void note_seen(const file_status& status, const file_digest& found) {
        answers_[edit_stamp(status)] = {found};
    }

    void note_watched(const file_status& status, const std::string& text) {
        remember(change_stamp(status), text);
    }

    /// Adds what was learned to the file, if it can.
    void save() noexcept {
        try {
            if (unsaved_.empty()) return;
            make_folders(parent_of(path_));
            write_all(open_file(path_, O_WRONLY | O_CREAT | O_APPEND).get(),
                      std::exchange(unsaved_, {}), path_);
        } catch (const std::exception&) {
            return;
        }
    }

    /// Like `save`, but drops the entries that this run did not use. Call it after a complete run.
    void save_only_used() noexcept {
        try {
            std::size_t used = 0;
            for (const auto& [question, known] : answers_) used += known.is_used;
            // Waiting until half is unused keeps a run that changes little from rewriting it all.
            if (trusted_ == digest_trust::all && bytes_read_ <= (2 * used + 64) * line_size)
                return save();
            std::string lines;
            for (const auto& [question, known] : answers_)
                if (known.is_used) lines += line_of(question, known.answer.text);
            make_folders(parent_of(path_));
            replace_file_unsynced(path_, lines);
            unsaved_.clear();
        } catch (const std::exception&) {
            return;
        }
    }

private:
    struct entry {
        file_digest answer;
        bool is_used = false; ///< Whether it is worth a line in the file.
    };
    static constexpr std::size_t line_size = 2 * digest_size + 11;

    static std::string line_of(std::string_view question, std::string_view answer) {
        const std::string check = xxh3().add(question).add(answer).text();
        return concat({question, " ", answer, " ", std::string_view(check).substr(0, 8), "\n"});
    }

    void read_on() try {
        const descriptor file =
            trusted_ == digest_trust::only_own ? descriptor() : try_open(path_, O_RDONLY);
        if (!file) return;
        const auto size = static_cast<std::size_t>(status_of(file).st_size);
        std::string text(size - std::min(size, bytes_read_), '\0');
        text.resize(read_into(file.get(), text.data(), text.size(), static_cast<off_t>(bytes_read_),
                              path_));
        text.resize(text.rfind('\n') + 1);
        bytes_read_ += text.size();
        for (std::string_view rest = text; !rest.empty();) {
            const std::string_view line = take_until(rest, '\n');
            if (line.size() + 1 != line_size) continue;
            const std::string question(line.substr(0, digest_size));
            const std::string_view answer = line.substr(digest_size + 1, digest_size);
            if (line_of(question, answer).starts_with(line))
                answers_[question].answer.text = answer;
        }
    } catch (const error&) {
        return;
    }

    std::string path_;
    digest_trust trusted_;
    bool loaded_ = false;
    std::size_t bytes_read_ = 0;
    std::map<std::string, entry> answers_;
    std::string unsaved_;
};

} // namespace stepbind::detail
