// What the unit tests share.
#pragma once

#include <stepbind/stepbind.hpp>

#include <doctest/doctest.h>

#include <fstream>

namespace sb = stepbind;

namespace support {

/// What `action` throws, as "CODE: message".
inline std::string failure_of(sb::detail::function_ref<void()> action) {
    try {
        action();
    } catch (const sb::error& cause) {
        return std::to_string(static_cast<int>(cause.code())) + ": " + cause.what();
    }
    return "nothing was thrown";
}

/// A directory store that is removed afterwards.
struct scratch_store {
    std::shared_ptr<sb::detail::workspace> space = sb::detail::temporary_workspace();
    std::filesystem::path folder = space->path();
    sb::directory_store store{folder};

    void write(const std::string& name, std::string_view content) const {
        std::ofstream(folder / name) << content;
    }
    std::string read(const std::string& name) const {
        return std::string(sb::detail::stored_file::open(folder / name)->bytes().view);
    }
    bool has(const std::string& name) const { return std::filesystem::exists(folder / name); }
};

} // namespace support

#define CHECK_FAILS(text, ...)                                                                     \
    do {                                                                                           \
        const std::string said = support::failure_of([&] { (void)(__VA_ARGS__); });                \
        CHECK_MESSAGE(said.find(text) != std::string::npos, said);                                 \
    } while (false)
