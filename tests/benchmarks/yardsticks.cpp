// Hand-written programs that show the limits, and the loop that times whole processes.
#include "stopwatch.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <string>

namespace {

void require(bool succeeded) {
    if (succeeded) return;
    std::perror("yardsticks");
    std::exit(1);
}

void spawn(char** words) {
    pid_t child = 0;
    int status = 0;
    require(::posix_spawnp(&child, words[0], nullptr, nullptr, words, environ) == 0 &&
            ::waitpid(child, &status, 0) == child && status == 0);
}

/// y = 2x + 1, from one mapped .npy of doubles to another.
void transform(const char* from, const char* to) {
    constexpr std::size_t header = 128;
    const int in = ::open(from, O_RDONLY);
    const int out = ::open(to, O_RDWR | O_CREAT | O_TRUNC, 0666);
    struct stat status{};
    require(::fstat(in, &status) == 0 && ::posix_fallocate(out, 0, status.st_size) == 0);
    const auto size = static_cast<std::size_t>(status.st_size);
    const auto* x =
        static_cast<const double*>(::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, in, 0));
    auto* y =
        static_cast<double*>(::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, out, 0));
    ::madvise(y, size, MADV_HUGEPAGE);
    std::memcpy(y, x, header);
    for (std::size_t i = header / sizeof(double); i < size / sizeof(double); ++i)
        y[i] = 2 * x[i] + 1;
}

/// Sixteen values, each made durable by itself: its file is synced, and then its folder.
void sync_pairs(const std::string& folder) {
    const int parent = ::open(folder.c_str(), O_RDONLY);
    for (char name = 'a'; name < 'a' + 16; ++name) {
        const std::string path = folder + "/" + name + ".json";
        const int file = ::open((path + ".new").c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
        require(::write(file, "1\n", 2) == 2 && ::fsync(file) == 0 && ::close(file) == 0 &&
                std::rename((path + ".new").c_str(), path.c_str()) == 0 && ::fsync(parent) == 0);
    }
}

} // namespace

int main(int argc, char** argv) {
    const std::string command = argc > 2 ? argv[1] : "";
    if (command == "spawn")
        report_time([&] { spawn(argv + 3); }, std::stoi(argv[2]));
    else if (command == "transform")
        transform(argv[2], argv[3]);
    else if (command == "sync-pairs")
        sync_pairs(argv[2]);
    else
        return 2;
}
