// Passing a descriptor over a socket, as a Vineyard daemon does.
#pragma once

#include <sys/socket.h>

#include <cstring>

namespace support {

inline void send_descriptor(int socket, int sent) {
    char byte = 0;
    iovec data{&byte, 1};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))]{};
    const msghdr message{nullptr, 0, &data, 1, control, sizeof control, 0};
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &sent, sizeof sent);
    ::sendmsg(socket, &message, 0);
}

} // namespace support
