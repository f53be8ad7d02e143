// What the unit tests share.
#pragma once

#include <stepbind/stepbind.hpp>

#include <doctest/doctest.h>

#include <fstream>
#include <functional>

namespace sb = stepbind;

namespace support {

/// What `action` throws, as "CODE: message".
std::string failure_of(sb::detail::function_ref<void()> action);

inline bool has_text(std::string_view text, std::string_view wanted) {
    return text.find(wanted) != text.npos;
}

/// An empty folder that is removed afterwards.
struct scratch_folder {
    std::filesystem::path folder;

    scratch_folder();
    scratch_folder(const scratch_folder&) = delete;
    scratch_folder& operator=(const scratch_folder&) = delete;
    ~scratch_folder();

    void write(const std::string& name, std::string_view content) const;
    std::string read(const std::string& name) const;
    bool has(const std::string& name) const;
};

struct scratch_store : scratch_folder {
    sb::directory_store store{folder};
};

} // namespace support

#define CHECK_HAS(text, wanted)                                                                    \
    [&](std::string_view said) {                                                                   \
        CHECK_MESSAGE(support::has_text(said, wanted), std::string(said));                         \
    }(text)

#define CHECK_FAILS(wanted, ...)                                                                   \
    CHECK_HAS(support::failure_of([&] { (void)(__VA_ARGS__); }), wanted)
