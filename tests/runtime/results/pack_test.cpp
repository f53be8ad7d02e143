#include "../../support/checks.hpp"

#include <stepbind/runtime/cache/usage.hpp>
#include <stepbind/runtime/results/task_list.hpp>

namespace pack_test {

namespace detail = sb::detail;
using words = std::vector<std::string>;

std::string entry(const std::string& pack, std::size_t slot, const std::string& data) {
    detail::job_result result({.key = "key"});
    result.add({.port = "y", .suffix = ".txt", .packed_size = data.size()});
    return pack_entry(detail::pack_place{.where = pack}, slot, result, data);
}

/// "SLOT=DATA" for each result.
words read(const std::string& bytes) {
    words found;
    parse_pack(detail::pack_place{.where = "p"}, bytes, 0,
               [&](std::size_t slot, const detail::job_result& result) {
                   const detail::result_output made = result.output("y").value();
                   found.push_back(std::to_string(slot) + "=" +
                                   bytes.substr(made.packed_at, made.packed_size.value()));
               });
    return found;
}

TEST_CASE("an entry that is cut or changed anywhere is lost, and no other is") {
    const std::string middle = entry("p", 1, "two\x1e\n");
    CHECK(read(entry("p", 0, "one") + middle + entry("p", 2, "")) ==
          words{"0=one", "1=two\x1e\n", "2="});
    for (std::size_t at = 0; at < middle.size(); ++at) {
        std::string changed = middle;
        changed[at] ^= 1;
        for (const std::string& damaged : {middle.substr(0, at), changed})
            CHECK(read(entry("p", 0, "one") + damaged + entry("p", 2, "")) == words{"0=one", "2="});
    }
}

TEST_CASE("another pack inside a torn output gives no result") {
    const std::string outer = entry("p", 0, entry("other", 5, "inner") + "more");
    CHECK(read(outer.substr(0, outer.size() - 1)).empty());
}

TEST_CASE("a list keeps its labels and indices, and only the packs that it uses") {
    detail::task_list list{{.packs = {{.where = "a"}, {.where = "b"}, {.where = "b"}}}};
    list.jobs = {
        {.key = {std::string(32, '1')}, .pack = 1, .slot = 7, .index = {0, 2}, .label = " a b "},
        {.key = {std::string(32, '2')}, .pack = 2},
        {.key = {std::string(32, '3')}}};
    const detail::task_list again = detail::parse_list(list_text(list));
    CHECK((again.packs.size() == 1 && again.packs[0].where == "b"));
    CHECK((again.jobs.at(0).label == " a b " && again.jobs[0].index == detail::extents{0, 2} &&
           again.jobs[0].slot == 7));
    CHECK((again.jobs.at(1).pack == 0 && again.jobs.at(2).pack == detail::no_pack));
}

TEST_CASE_FIXTURE(support::scratch_folder, "a full cache is listed again only after a tenth more") {
    const detail::usage_file usage{folder / "usage"};
    CHECK(usage.may_exceed(1000));
    usage.add({"=5000 1000"});
    usage.add({100});
    CHECK(!usage.may_exceed(1000));
    CHECK(usage.may_exceed(2000));
    usage.add({1});
    CHECK(usage.may_exceed(1000));
    CHECK(!usage.may_exceed(6000));
}

} // namespace pack_test
