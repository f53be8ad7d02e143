// Running a program's `main` in this process, and seeing what it prints.
#pragma once

#include "checks.hpp"

namespace support {

using words = std::vector<std::string>;

struct finished {
    int code = 0;
    std::string out;
    std::string err;
};

/// While it lives, its folder is the working one.
class command_line : public scratch_folder {
public:
    using main_function = int (*)(int, const char* const*);

    explicit command_line(main_function main);
    command_line(const command_line&) = delete;
    command_line& operator=(const command_line&) = delete;
    ~command_line();

    finished attempt(const words& given, std::string_view input = {}) const;
    /// Its standard output. The test fails unless it exits with 0.
    std::string call(const words& given, std::string_view input = {}) const;
    /// Its exit code and standard error, as "CODE: message".
    std::string refusal(const words& given, std::string_view input = {}) const;

private:
    main_function main_;
    std::filesystem::path started_in_ = std::filesystem::current_path();
};

inline words joined(words first, const words& more) {
    first.insert(first.end(), more.begin(), more.end());
    return first;
}

} // namespace support
