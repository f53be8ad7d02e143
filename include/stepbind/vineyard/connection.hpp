// Vineyard's IPC protocol: JSON messages, each after its length, and file descriptors.
#pragma once

#include <stepbind/runtime/formats/json/reader.hpp>
#include <stepbind/runtime/formats/json/writer.hpp>
#include <stepbind/runtime/os/sockets.hpp>

#include <sys/time.h>
#include <sys/un.h>

namespace stepbind::detail::vineyard {

class connection {
public:
    /// Gives up on any one read or write after `patience`.
    connection(descriptor socket, std::string name, std::chrono::milliseconds patience)
        : socket_(std::move(socket)), name_(std::move(name)), patience_(patience) {}

    static connection open(const std::string& path, std::chrono::milliseconds patience) {
        sockaddr_un address{};
        address.sun_family = AF_UNIX;
        if (path.empty() || path.size() >= sizeof address.sun_path)
            fail({"the Vineyard socket ", cite(path),
                  " is empty or too long; give vineyard://SOCKET, or set VINEYARD_IPC_SOCKET"});
        path.copy(address.sun_path, path.size());
        descriptor socket = open_unix_socket();
        const timeval limit{patience.count() / 1000,
                            static_cast<suseconds_t>(patience.count() % 1000 * 1000)};
        for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
            ::setsockopt(socket.get(), SOL_SOCKET, option, &limit, sizeof limit);
        if (retrying([&] {
                return ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address),
                                 sizeof address);
            }) != 0)
            fail_to("reach a Vineyard daemon at", path);
        return {std::move(socket), path, patience};
    }

    /// Sends `NAME_request` and returns its reply, which is the daemon's error if it has a `code`.
    document exchange(std::string_view name, document fields) {
        if (!socket_) fail({fault_}); // Whoever met it first may not have reported it.
        fields.add("type", concat({name, "_request"}));
        const std::string body = to_json(fields);
        const std::uint64_t size = body.size();
        send(concat({std::string_view(reinterpret_cast<const char*>(&size), sizeof size), body}));

        const auto length = read_as<std::uint64_t>(receive(sizeof size).data());
        if (length > limits::vineyard_reply_bytes)
            give_up("sent a reply that is too long to be one");
        document reply = parse_document(receive(length));
        if (!reply["code"] && reply["type"].text() != concat({name, "_reply"}))
            give_up("gave a reply to something else");
        return reply;
    }

    /// The descriptor that follows a reply.
    descriptor receive_descriptor() {
        descriptor received;
        check(detail::receive_descriptor(socket_, received));
        if (!received) give_up("sent no descriptor for its memory");
        return received;
    }

private:
    /// What follows in the stream can no longer be told apart, so the connection is closed.
    [[noreturn]] void give_up(std::string_view what) {
        socket_ = descriptor();
        fault_ = concat({"the Vineyard daemon at ", printable(name_), " ", what});
        fail({fault_});
    }

    std::size_t check(ssize_t moved) {
        if (moved < 0 && errno == EAGAIN)
            give_up(concat({"did not answer within ", patience_.count(), " ms"}));
        if (moved <= 0) give_up("closed the connection; has it stopped?");
        return static_cast<std::size_t>(moved);
    }

    void send(std::string_view bytes) {
        while (!bytes.empty()) bytes.remove_prefix(check(send_some(socket_, bytes)));
    }

    /// Never reads ahead, which would drop a descriptor, and allocates only as bytes arrive.
    std::string receive(std::size_t size) {
        std::string bytes;
        for (std::size_t done = 0; done < size;) {
            bytes.resize(std::max(bytes.size(), std::min(size, 2 * done + 65'536)));
            done += check(retrying([&] {
                return ::recv(socket_.get(), bytes.data() + done, bytes.size() - done, 0);
            }));
        }
        return bytes;
    }

    descriptor socket_;
    std::string name_;
    std::chrono::milliseconds patience_;
    std::string fault_; ///< Why the socket was closed.
};

} // namespace stepbind::detail::vineyard
