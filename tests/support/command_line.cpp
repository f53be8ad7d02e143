#include "command_line.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

namespace support {
namespace {

/// Points a standard stream at a file for as long as it lives.
class redirection {
public:
    redirection(int stream, const std::filesystem::path& file)
        : stream_(stream), original_(::dup(stream)) {
        std::fflush(nullptr);
        const int opened = ::open(file.c_str(), O_RDWR | O_CREAT, 0600);
        ::dup2(opened, stream);
        ::close(opened);
    }
    redirection(const redirection&) = delete;
    redirection& operator=(const redirection&) = delete;
    ~redirection() {
        std::fflush(nullptr);
        ::dup2(original_, stream_);
        ::close(original_);
    }

private:
    int stream_;
    int original_;
};

} // namespace

command_line::command_line(main_function main) : main_(main) {
    std::filesystem::current_path(folder);
}

command_line::~command_line() {
    std::error_code ignored;
    std::filesystem::current_path(started_in_, ignored);
}

finished command_line::attempt(const words& given, std::string_view input) const {
    std::vector<const char*> pointers{"prog"};
    for (const std::string& word : given) pointers.push_back(word.c_str());
    const scratch_folder streams;
    streams.write("in", input);
    const int code = [&] {
        const redirection in(STDIN_FILENO, streams.folder / "in");
        const redirection out(STDOUT_FILENO, streams.folder / "out");
        const redirection err(STDERR_FILENO, streams.folder / "err");
        return main_(static_cast<int>(pointers.size()), pointers.data());
    }();
    return {code, streams.read("out"), streams.read("err")};
}

std::string command_line::call(const words& given, std::string_view input) const {
    const finished done = attempt(given, input);
    REQUIRE_MESSAGE(done.code == 0, done.err);
    return done.out;
}

std::string command_line::refusal(const words& given, std::string_view input) const {
    const finished done = attempt(given, input);
    return std::to_string(done.code) + ": " + done.err;
}

} // namespace support
