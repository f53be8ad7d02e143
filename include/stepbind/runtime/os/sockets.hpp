// Unix sockets, and the descriptors that pass over them. No child inherits either.
#pragma once

#include <stepbind/runtime/os/portable.hpp>

#include <sys/socket.h>

namespace stepbind::detail {

/// Returns what `recvmsg` does. `received` stays empty if the message had no descriptor.
inline ssize_t receive_with(int flags, const descriptor& socket, descriptor& received) {
    char byte = 0;
    iovec data{&byte, 1};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    msghdr message{};
    message.msg_iov = &data;
    message.msg_iovlen = 1;
    message.msg_control = control;
    message.msg_controllen = sizeof control;
    const ssize_t size = retrying([&] { return ::recvmsg(socket.get(), &message, flags); });
    const cmsghdr* header = size > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
    if (header != nullptr && header->cmsg_type == SCM_RIGHTS) {
        int number = -1;
        std::memcpy(&number, CMSG_DATA(header), sizeof number);
        received = descriptor(number);
    }
    return size;
}

namespace portable {

inline descriptor open_unix_socket() {
    descriptor socket(::socket(AF_UNIX, SOCK_STREAM, 0));
    close_on_exec(socket);
#ifdef SO_NOSIGPIPE
    const int on = 1;
    ::setsockopt(socket.get(), SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof on);
#endif
    return socket;
}

inline ssize_t receive_descriptor(const descriptor& socket, descriptor& received) {
    const ssize_t size = receive_with(0, socket, received);
    close_on_exec(received);
    return size;
}

} // namespace portable

inline descriptor open_unix_socket() {
#ifdef SOCK_CLOEXEC
    return descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
#else
    return portable::open_unix_socket();
#endif
}

/// Reads one byte and the descriptor that comes with it. Returns what `recvmsg` does.
inline ssize_t receive_descriptor(const descriptor& socket, descriptor& received) {
#ifdef MSG_CMSG_CLOEXEC
    return receive_with(MSG_CMSG_CLOEXEC, socket, received);
#else
    return portable::receive_descriptor(socket, received);
#endif
}

/// Returns what `send` does. A peer that has gone is an error rather than SIGPIPE.
inline ssize_t send_some(const descriptor& socket, std::string_view bytes) {
#ifdef MSG_NOSIGNAL
    constexpr int flags = MSG_NOSIGNAL;
#else
    constexpr int flags = 0; // The socket has SO_NOSIGPIPE instead.
#endif
    return retrying([&] { return ::send(socket.get(), bytes.data(), bytes.size(), flags); });
}

} // namespace stepbind::detail
