#include "../../support/checks.hpp"
#include "../../support/memory.hpp"

#include <stepbind/runtime/formats/table.hpp>

namespace {

namespace detail = sb::detail;

struct Record {
    int id = 0;
};

} // namespace

TEST_CASE("no two formats share an extension, and each can do what its outline says") {
    for (const detail::file_format& format : detail::file_formats.entries) {
        CAPTURE(format.outline.extensions[0]);
        for (const std::string_view extension : format.outline.extensions)
            CHECK((detail::file_formats.find(extension) == &format));
        CHECK((format.read != nullptr || format.outline.loads == detail::no_type));
        CHECK((format.write != nullptr || format.outline.saves == detail::no_type));
    }
}

TEST_CASE("the runtime reads every format that the compiler lets a wire bring") {
    for (const detail::format_outline& outline : detail::wire_formats)
        for (const std::string_view extension : outline.extensions)
            CHECK((detail::file_formats.at(extension).outline.loads == outline.loads));
}

TEST_CASE("a file with no extension is known by its first bytes") {
    const sb::tensor<int> array({2}, {1, 2});
    CHECK(support::load<sb::tensor<int>>(support::save(array), "") == array);
    CHECK(support::load<Record>(support::save(Record{3}, sb::kale()), "").id == 3);
    CHECK_FAILS("pass sb::gzip{} to run_cli", support::load<Record>("\x1F\x8B", ""));
    CHECK_FAILS("it is an .npz archive", support::load<sb::tensor<int>>("PK\x03\x04"
                                                                        "a.npy",
                                                                        ""));
    CHECK_FAILS("include <stepbind/arrow.hpp>", support::load<std::vector<Record>>("PAR1", ""));
}

TEST_CASE("a format that the type does not load from is refused with those that it does") {
    CHECK_FAILS("its format is csv, and Record loads from json, jsonl, ndjson, npz, dillpkl, pkl, "
                "pickle, bundle;",
                support::load<Record>("id\n1\n", "csv"));
    CHECK_FAILS("its format is parquet, and int loads from", support::load<int>("", "parquet"));
    CHECK_FAILS("pandas internals", support::load<std::vector<Record>>("", "pdpkl"));
}

TEST_CASE("JSON's null and Python's None are an absent optional") {
    CHECK(!support::load<std::optional<sb::tensor<int>>>("null\n", "json"));
    CHECK(!support::load<std::optional<sb::tensor<int>>>("\x80\x04N.", ""));
    CHECK(support::load<std::optional<std::string>>("null", "txt") == "null");
}
