#include <stepbind/runtime/records/run_details.hpp>

#include "../../support/checks.hpp"

#include <stepbind/runtime/records/run_record.hpp>

namespace detail = sb::detail;

namespace {

constexpr const char* released_store = STEPBIND_TESTS "/released/0.1.0/store-gcc";

} // namespace

TEST_CASE_FIXTURE(support::scratch_store,
                  "a receipt of release 0.1.0 is known for one, and gives no result") {
    std::filesystem::copy(released_store, folder, std::filesystem::copy_options::recursive);
    const detail::latest_results latest = read_latest(*backend_of(store), "wired/count");
    CHECK(latest.version_1_names ==
          std::vector<std::string>{"wired/count/_receipt", "wired/count/numbers"});
    CHECK((latest.list.jobs.size() == 1 && !latest.list.jobs[0].result));
}

TEST_CASE_FIXTURE(support::scratch_folder, "the run records of format version 1 are read whole") {
    std::filesystem::copy(std::string(released_store) + "/.stepbind/runs/wired", folder);
    std::filesystem::remove(folder / "lock");
    const auto record = detail::parse_json_as<detail::run_record>(
        read(std::filesystem::directory_iterator(folder)->path()));
    CHECK((record.pipeline == "wired" && record.outcome == "done" &&
           record.labels.at("team") == "ml"));
    CHECK(to_json(record.parameters) == R"({"n":4})");
    CHECK((record.tasks.size() == 8 && record.tasks[1].jobs == 4));
}

TEST_CASE("a run's parameters are recorded exactly") {
    const std::string text =
        R"({"z":[18446744073709551615,-1,0.1,3.0],"a":{"b":null,"c":"NaN","d":true}})";
    const detail::run_record record{.parameters = detail::parse_document(text)};
    CHECK(to_json(detail::parse_json_as<detail::run_record>(json_of(record)).parameters) == text);
}

TEST_CASE("an imprint has the outputs in the order of their names, as a map's record lists them") {
    const std::string a(32, 'a'), b(32, 'b');
    sb::detail::job_result result({a, a, "run", 0, 0});
    result.add({"y", b});
    result.add({"_imports", b});
    result.add({"x", a});
    CHECK(imprint_of(result).starts_with(a.substr(16) + b));
}
