// A library for LD_PRELOAD that counts a process's file-system calls and makes one go wrong.
//
//     FAULT_AT=N FAULT=kill|short|ERRNO    what happens at the Nth call
//     FAULT_REFUSE=NAME                    a call that always fails, as on a poor file system
//     FAULT_LOG=PATH                       where each call is listed, as "name<TAB>path<TAB>path"
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

enum class verdict { proceed, fail, shorten };

std::string path_of(int file) {
    char path[4096];
    const long size = syscall(SYS_readlinkat, AT_FDCWD,
                              ("/proc/self/fd/" + std::to_string(file)).c_str(), path, sizeof path);
    return {path, size > 0 ? static_cast<std::size_t>(size) : 0};
}

verdict judge(const std::string& name, const std::string& path, const std::string& other = {}) {
    static long count = 0;
    if (const char* log = std::getenv("FAULT_LOG")) {
        static const long file =
            syscall(SYS_openat, AT_FDCWD, log, O_WRONLY | O_CREAT | O_TRUNC, 0666);
        const std::string line = name + "\t" + path + "\t" + other + "\n";
        syscall(SYS_write, file, line.data(), line.size());
    }
    if (const char* refused = std::getenv("FAULT_REFUSE"); refused != nullptr && name == refused) {
        errno = ENOTSUP;
        return verdict::fail;
    }
    const char* at = std::getenv("FAULT_AT");
    const char* fault = std::getenv("FAULT");
    if (at == nullptr || fault == nullptr || ++count != std::stol(at)) return verdict::proceed;
    if (fault == std::string("kill")) std::raise(SIGKILL);
    if (fault == std::string("short")) return verdict::shorten;
    errno = std::stoi(fault);
    return verdict::fail;
}

bool fails(const std::string& name, const std::string& path, const std::string& other = {}) {
    return judge(name, path, other) == verdict::fail;
}

} // namespace

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int openat(int folder, const char* path, int flags, ...) {
    const bool creates = (flags & O_CREAT) != 0;
    va_list more;
    va_start(more, flags);
    const unsigned mode = creates ? va_arg(more, unsigned) : 0;
    va_end(more);
    return fails(creates ? "create" : "open", path) ? -1 : REAL(openat)(folder, path, flags, mode);
}

// Python calls these two.
int open64(const char* path, int flags, ...) {
    va_list more;
    va_start(more, flags);
    const unsigned mode = (flags & O_CREAT) != 0 ? va_arg(more, unsigned) : 0;
    va_end(more);
    return openat(AT_FDCWD, path, flags, mode);
}
int lstat64(const char* path, struct stat64* status) noexcept {
    return fails("stat", path) ? -1 : REAL(lstat64)(path, status);
}

// A signal handler wakes its process by writing one byte to a pipe that does not block. It may have
// interrupted malloc or dlsym, so that write must call neither.
ssize_t write(int file, const void* data, size_t size) {
    const bool wakes = size == 1 && (::fcntl(file, F_GETFL) & O_NONBLOCK) != 0;
    const verdict chosen =
        file <= STDERR_FILENO || wakes ? verdict::proceed : judge("write", path_of(file));
    return chosen == verdict::fail
               ? -1
               : syscall(SYS_write, file, data, chosen == verdict::shorten ? (size + 1) / 2 : size);
}

ssize_t pread(int file, void* data, size_t size, off_t offset) {
    const verdict chosen = judge("pread", path_of(file));
    return chosen == verdict::fail
               ? -1
               : REAL(pread)(file, data, chosen == verdict::shorten ? (size + 1) / 2 : size,
                             offset);
}

// Linux releases the descriptor even when close reports an error.
int close(int file) {
    const bool failing = fails("close", path_of(file));
    const int fault = errno;
    const int result = REAL(close)(file);
    if (failing) errno = fault;
    return failing ? -1 : result;
}

void* mmap(void* at, size_t size, int protection, int flags, int file, off_t offset) noexcept {
    return file >= 0 && fails("mmap", path_of(file))
               ? MAP_FAILED
               : REAL(mmap)(at, size, protection, flags, file, offset);
}

ssize_t read(int file, void* data, size_t size) {
    return fails("read", path_of(file)) ? -1 : REAL(read)(file, data, size);
}
int fsync(int file) { return fails("fsync", path_of(file)) ? -1 : REAL(fsync)(file); }
int flock(int file, int how) noexcept {
    return fails("flock", path_of(file)) ? -1 : REAL(flock)(file, how);
}
int fstat(int file, struct stat* status) noexcept {
    return fails("fstat", path_of(file)) ? -1 : REAL(fstat)(file, status);
}
int fstatat(int folder, const char* path, struct stat* status, int flags) noexcept {
    return fails("stat", path) ? -1 : REAL(fstatat)(folder, path, status, flags);
}
int posix_fallocate(int file, off_t offset, off_t size) {
    return fails("fallocate", path_of(file)) ? errno : REAL(posix_fallocate)(file, offset, size);
}
int fallocate(int file, int how, off_t offset, off_t size) {
    return fails("fallocate", path_of(file)) ? -1 : REAL(fallocate)(file, how, offset, size);
}
int fchmod(int file, mode_t mode) noexcept {
    return fails("fchmod", path_of(file)) ? -1 : REAL(fchmod)(file, mode);
}
int chmod(const char* path, mode_t mode) noexcept {
    return fails("chmod", path) ? -1 : REAL(chmod)(path, mode);
}
int setxattr(const char* path, const char* name, const void* value, size_t size,
             int flags) noexcept {
    return fails("setxattr", path) ? -1 : REAL(setxattr)(path, name, value, size, flags);
}
int mkdir(const char* path, mode_t mode) noexcept {
    return fails("mkdir", path) ? -1 : REAL(mkdir)(path, mode);
}
int rename(const char* from, const char* to) noexcept {
    const char* refused = std::getenv("FAULT_REFUSE");
    struct stat status{};
    if (refused != nullptr && refused == std::string("rename folder") &&
        ::stat(from, &status) == 0 && S_ISDIR(status.st_mode)) {
        errno = ENOTSUP;
        return -1;
    }
    return fails("rename", from, to) ? -1 : REAL(rename)(from, to);
}
int unlink(const char* path) noexcept { return fails("unlink", path) ? -1 : REAL(unlink)(path); }
int unlinkat(int folder, const char* path, int flags) noexcept {
    return fails("unlink", path) ? -1 : REAL(unlinkat)(folder, path, flags);
}
int linkat(int a, const char* from, int b, const char* to, int flags) noexcept {
    return fails("link", from, to) ? -1 : REAL(linkat)(a, from, b, to, flags);
}
int symlink(const char* target, const char* path) noexcept {
    return fails("symlink", path) ? -1 : REAL(symlink)(target, path);
}
ssize_t readlink(const char* path, char* target, size_t size) noexcept {
    return fails("readlink", path) ? -1 : REAL(readlink)(path, target, size);
}
DIR* opendir(const char* path) { return fails("opendir", path) ? nullptr : REAL(opendir)(path); }
dirent* readdir(DIR* folder) {
    return fails("readdir", path_of(dirfd(folder))) ? nullptr : REAL(readdir)(folder);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
