#include "../../support/checks.hpp"
#include "../../support/sockets.hpp"

#include <stepbind/runtime/os/child_process.hpp>
#include <stepbind/runtime/os/signals.hpp>
#include <stepbind/runtime/os/sockets.hpp>

#include <sys/wait.h>

namespace {

namespace detail = sb::detail;

bool closes_on_exec(const detail::descriptor& file) {
    return (::fcntl(file.get(), F_GETFD) & FD_CLOEXEC) != 0;
}
bool blocks(const detail::descriptor& file) {
    return (::fcntl(file.get(), F_GETFL) & O_NONBLOCK) == 0;
}

} // namespace

// Each runs on the system's own call, and on what stands in for it where that is missing.

TEST_CASE("a pipe carries bytes, and no child inherits it") {
    for (const auto make : {detail::make_pipe, detail::portable::make_pipe}) {
        const auto [reading, writing] = make(0);
        CHECK((closes_on_exec(reading) && closes_on_exec(writing) && blocks(reading) &&
               blocks(writing)));
        detail::write_all(writing.get(), "x", "the pipe");
        char byte = 0;
        CHECK((detail::read_into(reading.get(), &byte, 1, -1, "the pipe") == 1 && byte == 'x'));
        const auto [first, second] = make(O_NONBLOCK);
        CHECK((!blocks(first) && !blocks(second)));
    }
}

TEST_CASE_FIXTURE(support::scratch_folder, "claiming space backs a range, and changes no byte") {
    constexpr std::size_t size = 300'000;
    for (const auto claim : {detail::claim_space, detail::portable::claim_space}) {
        write("file", "kept");
        const detail::descriptor file = detail::open_file(folder / "file", O_RDWR);
        claim(file.get(), 2, size, "the file");
        CHECK(read("file") == "kept" + std::string(size - 2, '\0'));
        CHECK(static_cast<std::size_t>(detail::status_of(file).st_blocks) * 512 >= size);
        CHECK_FAILS("cannot reserve 10 bytes in the file",
                    claim(detail::open_file(folder / "file", O_RDONLY).get(), 0, 10, "the file"));
    }
}

TEST_CASE("no child inherits a socket, or a descriptor that came over one") {
    for (const auto open : {detail::open_unix_socket, detail::portable::open_unix_socket})
        CHECK(closes_on_exec(open()));
    for (const auto receive : {detail::receive_descriptor, detail::portable::receive_descriptor}) {
        int ends[2];
        REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
        const detail::descriptor sender(ends[0]);
        const detail::descriptor receiver(ends[1]);
        const detail::descriptor sent = detail::open_file("/dev/null", O_RDONLY);
        support::send_descriptor(sender.get(), sent.get());
        detail::descriptor received;
        CHECK(receive(receiver, received) == 1);
        CHECK((closes_on_exec(received) &&
               detail::is_same_file(detail::status_of(received), detail::status_of(sent))));
    }
}

TEST_CASE_FIXTURE(support::scratch_folder,
                  "a child gets its input, and its output goes to the log") {
    const detail::signal_waiter waiter;
    write("job", "job ");
    const detail::descriptor log = detail::open_file(folder / "log", O_WRONLY | O_CREAT);
    const detail::descriptor input = detail::open_file(folder / "job", O_RDONLY);
    detail::child_process child({"sh",
                                 {"sh", "-c", "cat; echo failed >&2; exit 3"},
                                 {},
                                 input.get(),
                                 log.get(),
                                 log.get(),
                                 true});
    while (!child.status())
        waiter.wait_until(std::chrono::steady_clock::now() + std::chrono::seconds(1), {});
    CHECK(child.status() == 3);
    CHECK(read("log") == "job failed\n");
}

TEST_CASE("a step that exits with 0 has failed, with or without on_exit") {
    for (const bool is_quick : {false, true}) {
        std::fflush(nullptr);
        const pid_t child = ::fork();
        if (child == 0) {
            ::close(STDERR_FILENO);
            const detail::program_signals serving;
            is_quick ? std::quick_exit(0) : std::exit(0);
        }
        int status = 0;
        REQUIRE(::waitpid(child, &status, 0) == child);
        CHECK(WEXITSTATUS(status) == 1);
    }
}
