// The standard streams, which may be closed or have lost their reader.
#pragma once

#include <stepbind/runtime/os/posix.hpp>

#include <sys/socket.h>

namespace stepbind::detail {

/// Keeps the number of a closed standard stream from going to the next file that a codec or a
/// library opens. What takes its place is a socket with no peer, which fails every use as a closed
/// stream would; /dev/null would let `--out x=/dev/stdout` lose a result.
inline void occupy_closed_streams() {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream)
        if (::fcntl(stream, F_GETFD) < 0)
            if (const int taken = ::socket(AF_UNIX, SOCK_STREAM, 0); taken > STDERR_FILENO)
                ::close(taken);
}

/// Whether a write failed only because nobody is listening.
inline bool is_unheard(int code) { return code == EPIPE || code == EBADF || code == ENOTCONN; }

} // namespace stepbind::detail
