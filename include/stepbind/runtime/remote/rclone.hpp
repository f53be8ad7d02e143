// The few things that stepbind asks of rclone, which does every transfer and holds the credentials.
#pragma once

#include <stepbind/runtime/external/finding.hpp>
#include <stepbind/runtime/os/capture.hpp>
#include <stepbind/runtime/os/workspace.hpp>
#include <stepbind/runtime/run/redactor.hpp>

namespace stepbind::detail {

/// Has a connection string's parameters hidden, since they may be credentials.
inline void hide_parameters_of_remote(std::string_view address, redactor& hidden) {
    const std::size_t start = address.find(',');
    if (start == address.npos || address.find(':', 1) < start || address.find('/') < start) return;
    char quote = 0;
    std::size_t value = 0;
    for (std::size_t at = start + 1; at < address.size(); ++at) {
        const char c = address[at];
        if (quote != 0 || contains("\"'", c)) {
            quote = quote == 0 ? c : quote == c ? '\0' : quote;
        } else if (c == '=' && value == 0) {
            value = at + 1;
        } else if (contains(",:", c)) {
            std::string_view text = address.substr(value, value > 0 ? at - value : 0);
            if (text.size() > 1 && contains("\"'", text[0])) text = text.substr(1, text.size() - 2);
            hidden.add_text(text);
            value = 0;
            if (c == ':') return hidden.add_text(address.substr(start + 1, at - start - 1));
        }
    }
    hidden.add_text(address.substr(start + 1));
}

/// The size of each file, by its path from the remote's root, such as `/a/b`.
using remote_listing = std::map<std::string, std::uint64_t, std::less<>>;

class rclone {
public:
    /// Fails with exit 2 if `address` is no remote path, or rclone is not installed.
    explicit rclone(std::string address)
        : address_(std::move(address)), program_(find_program("rclone")) {
        hide_parameters_of_remote(address_, hidden_);
        if (is_url(address_) && address_.find("://") == address_.find(':'))
            fail(exit_code::usage,
                 {"--remote takes no URL; add the storage with `rclone config`, and "
                  "give NAME:BUCKET/FOLDER"});
        // rclone would take a name without its colon for a folder here.
        if (!contains(address_, ':') && !address_.starts_with('/') && !address_.starts_with('.'))
            fail(exit_code::usage,
                 {"--remote takes NAME:PATH, or a folder that starts with / or ./, "
                  "found ",
                  cite(shown())});
        if (program_.empty())
            fail(exit_code::usage,
                 {"--remote needs rclone, which is not on the PATH; install it with `apt install "
                  "rclone`, `brew install rclone` or `conda install -c conda-forge rclone`"});
        if (address_.starts_with('.')) address_ = absolute(address_);
    }

    std::string shown() const { return printable(hidden_.hide(address_), ""); }

    /// All that is below some folders. A remote that does not exist yet has nothing.
    remote_listing list(const name_list& folders) const {
        std::string rules;
        for (const std::string& folder : folders) append(rules, {"+ ", folder, "/**\n"});
        const std::shared_ptr<workspace> scratch = temporary_workspace();
        write_file(scratch->path() + "/rules", rules + "- **\n");
        // This is always the first call, so it is the one that finds a remote to be out of reach.
        const captured_run answer =
            call({"lsf", "--recursive", "--files-only", "--format=sp", "--separator=/",
                  "--filter-from=" + scratch->path() + "/rules", "--", address_},
                 std::chrono::seconds(30));
        constexpr int folder_not_found = 3;
        if (answer.status != folder_not_found) require_success(answer);
        remote_listing files;
        for (std::string_view rest = answer.output; !rest.empty();) {
            std::string_view line = take_until(rest, '\n');
            if (std::uint64_t size = 0;
                parse_all(take_until(line, '/'), size) && is_store_name(line))
                files[concat({"/", line})] = size;
        }
        return files;
    }

    /// Each file lands at its path below `folder`. One that is gone is passed over.
    void download(const name_list& files, const std::string& folder) const {
        std::string lines;
        for (const std::string& file : files) append(lines, {file.substr(1), "\n"});
        write_file(folder + "/.wanted", lines);
        require_success(call({"copy", "--no-traverse", "--files-from-raw=" + folder + "/.wanted",
                              "--", address_, folder},
                             {}));
    }

    /// A name always stands for the same content, so a file of the right size is left alone.
    void upload(const std::string& folder) const {
        require_success(call({"copy", "--no-traverse", "--size-only", "--", folder, address_}, {}));
    }

    void remove(const std::string& file) const {
        const bool is_root = address_.ends_with(':') || address_.ends_with('/');
        require_success(call({"deletefile", "--", address_ + file.substr(is_root ? 1 : 0)}, {}));
    }

private:
    /// By rclone's own defaults, a server that never answers would take hours to give up on.
    captured_run call(name_list words, std::optional<std::chrono::seconds> patience) const try {
        name_list variables;
        for (const auto& [name, usual] : {std::pair("RCLONE_CONTIMEOUT", "10s"),
                                          {"RCLONE_TIMEOUT", "60s"},
                                          {"RCLONE_RETRIES", "1"},
                                          {"RCLONE_LOW_LEVEL_RETRIES", "3"},
                                          {"RCLONE_TRANSFERS", "16"},
                                          {"RCLONE_ASK_PASSWORD", "false"}})
            if (environment(name).empty()) variables.push_back(concat({name, "=", usual}));
        words.insert(words.begin(), "rclone");
        return capture({program_, std::move(words), std::move(variables)}, patience);
    } catch (...) {
        rethrow_at({"the remote ", shown()});
    }

    void require_success(const captured_run& answer) const {
        if (answer.status == 0) return;
        std::string_view said = trim(answer.errors);
        said.remove_prefix(said.rfind('\n', said.rfind("ailed to ")) + 1);
        fail({"the remote ", shown(), ": rclone ended with ", answer.status, ": ",
              printable(hidden_.hide(said).substr(0, 1000))});
    }

    std::string address_;
    std::string program_;
    redactor hidden_;
};

} // namespace stepbind::detail
