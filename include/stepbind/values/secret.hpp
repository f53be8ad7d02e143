// A parameter that must not be shown. Only where it is kept, `env:NAME` or `file:PATH`, passes
// through flags, jobs, records and exports. The process that runs the step reads it from there.
#pragma once

#include <stepbind/core/error.hpp>
#include <stepbind/types/schema_traits.hpp>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>

namespace stepbind {
namespace detail {

inline constexpr std::string_view secret_rule =
    "a secret is given as env:NAME or file:PATH, and never as itself";

constexpr bool is_secret_source(std::string_view text) {
    const std::string_view place = take_until(text, ':');
    return is_one_of(place, {"env", "file"}) && !text.empty() && !contains(text, '\n');
}

/// Empty if the secret is not in a file.
constexpr std::string_view file_of_secret(std::string_view source) {
    return take_until(source, ':') == "file" ? source : "";
}

/// Without the byte-order mark and the line endings that an editor gives one line.
inline std::string read_secret_file(const std::string& path) {
    constexpr std::size_t longest = 1 << 20;
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                               std::fclose);
    std::string text(longest + 1, '\0');
    if (file != nullptr) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
    if (file == nullptr || std::ferror(file.get()) != 0)
        fail(exit_code::usage, {"cannot read ", path, ": ", std::strerror(errno)});
    if (text.size() > longest || contains(text, '\0'))
        fail(exit_code::usage, {path, " is not text of up to 1 MiB; save it as UTF-8"});
    std::string_view rest = text;
    if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
    const std::string_view line = trim(rest);
    if (contains(line, '\n')) return std::string(rest);
    for (std::string_view lines = rest; !line.empty() && !lines.empty();)
        if (const std::string_view one = take_until(lines, '\n');
            trim(one) == line && one != line && one != concat({line, "\r"}))
            fail(exit_code::usage, {path, " has a space before or after the secret; remove it, or "
                                          "if it belongs there, use env:NAME"});
    return std::string(line);
}

} // namespace detail

/// A token, a password or a key, as the type of an `sb::param`. stepbind never prints or stores it,
/// and it is no part of a job's key.
class secret {
public:
    secret() = default;
    /// Reads it from `source`, which is `env:NAME` or `file:PATH`. Throws `sb::error` if it cannot.
    explicit secret(std::string_view source) {
        locate(source);
        reveal();
    }

    /// The secret's text.
    const std::string& reveal() const {
        if (text_.empty() && !source_.empty()) read();
        return text_;
    }

    /// The secret as it is now, for a step that outlasts a token which is renewed in a file.
    secret renewed() const {
        const bool was_pipe = !path_.empty() && !std::filesystem::is_regular_file(path_);
        return path_.empty() || was_pipe ? *this : secret("file:" + path_);
    }

private:
    friend detail::schema_traits<secret>;

    void locate(std::string_view source) {
        if (!detail::is_secret_source(source))
            detail::fail(exit_code::usage, {detail::secret_rule});
        *this = {};
        source_ = source;
    }

    void read() const {
        if (const std::string_view file = detail::file_of_secret(source_); !file.empty()) {
            text_ = detail::read_secret_file(std::string(file));
            path_ = std::filesystem::absolute(file);
        } else if (const char* value = std::getenv(source_.substr(4).c_str())) {
            text_ = value;
        }
        if (!text_.empty()) return;
        if (!path_.empty()) detail::fail(exit_code::usage, {source_, " is empty"});
        // After `env:$NAME`, typed by mistake, the shell has put the secret in the name's place.
        const bool is_usual_name =
            source_.find_first_of("abcdefghijklmnopqrstuvwxyz-.", 4) == source_.npos;
        detail::fail(exit_code::usage, {is_usual_name ? source_ : "its variable",
                                        " is not set, or is empty; export it"});
    }

    std::string source_;
    mutable std::string path_; ///< Of its file, whatever the working folder becomes.
    mutable std::string text_; ///< Empty until it is read, which planning and exporting never do.
};

namespace detail {

/// To every format, a secret is the text of its source.
template <>
struct schema_traits<secret> : leaf_traits {
    static constexpr void describe(schema& type) {
        type.kind = kind::text;
        type.is_secret = true;
        type.get_text = [](const void* object) -> std::string_view {
            return as<secret>(object).source_;
        };
        type.set_text = [](void* object, std::string_view text) {
            as<secret>(object).locate(text);
        };
    }
};

template <class T>
inline constexpr bool is_secret_type =
    std::is_same_v<T, secret> || std::is_same_v<T, std::optional<secret>>;

} // namespace detail
} // namespace stepbind
