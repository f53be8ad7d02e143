#include "../../support/checks.hpp"

#include <stepbind/runtime/os/file_times.hpp>

TEST_CASE_FIXTURE(support::scratch_folder,
                  "once a file has settled, any edit gets a later change time") {
    namespace detail = sb::detail;
    const auto status = [&] { return detail::status_of(folder / "f").value(); };
    for (int i = 0; i < 20; ++i) {
        write("f", "a");
        const detail::file_status before = status();
        REQUIRE(detail::settle(before));
        write("f", "b");
        CHECK(detail::changed_at(status()) > detail::changed_at(before));
    }
}

TEST_CASE("a recent time in whole seconds, or one in the future, is not waited for or trusted") {
    const auto settles = [](std::time_t from_now, long nanoseconds) {
        sb::detail::file_status status{};
        status.st_ctim = {std::time(nullptr) + from_now, nanoseconds};
        return sb::detail::settle(status);
    };
    CHECK((!settles(0, 0) && !settles(60, 1)));
    CHECK((settles(-3, 0) && settles(-1, 1)));
}
