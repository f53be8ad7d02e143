// Tables in the shapes that other programs write them in.
#include "../../support/checks.hpp"
#include "../../support/memory.hpp"

namespace json_shapes_test {

struct Bird {
    int body_mass_g = 0;
    std::optional<std::chrono::sys_days> seen;
};

std::string masses(std::string bytes, std::string format = "json", support::files inside = {}) {
    std::string all;
    for (const Bird& bird : support::load<std::vector<Bird>>(
             *support::in_memory(std::move(bytes), std::move(format), std::move(inside))))
        all += std::to_string(bird.body_mass_g) + " ";
    return all;
}

TEST_CASE("a .json file may hold columns, lines, and keys as people spell them") {
    CHECK(masses(R"j({"Body Mass (g)":{"5":1,"2":2},"seen":{"5":null,"2":"2024-03-05"}})j") ==
          "1 2 ");
    CHECK(masses("{\"body_mass_g\": 1}\n{\"body_mass_g\": 2}\n") == "1 2 ");
    CHECK(masses(R"j([{"Body Mass (g)": "heavy", "body_mass_g": 3}])j") == "3 ");
    CHECK_FAILS("date_format=\"iso\"",
                masses(R"({"body_mass_g":{"0":1},"seen":{"0":1709596800000}})"));
    CHECK_FAILS("expected a list", masses(R"({"body_mass_g":{"0":1},"seen":{"1":null}})"));
    CHECK_FAILS("orient=\"records\"", masses(R"({"0":{"body_mass_g":1},"1":{"body_mass_g":2}})"));
}

TEST_CASE("an unknown binary file is called that") {
    using namespace std::string_literals;
    CHECK_FAILS("it is a binary file of no known format; if it is text, add",
                masses("\x38\0\0\0\0\0\0\0{}x"s, "safetensors"));
}

TEST_CASE("a folder's files load in natural order, but a gap in Dask's numbers is a lost part") {
    const auto table = [](int mass) { return "body_mass_g\n" + std::to_string(mass) + "\n"; };
    CHECK(masses("", "", {{"part10.csv", table(10)}, {"part2.csv", table(2)}}) == "2 10 ");
    CHECK(masses("", "", {{"2024.csv", table(2)}, {"2023.csv", table(1)}}) == "1 2 ");
    CHECK(masses("", "", {{"a_1.csv", table(2)}, {"b_0.csv", table(1)}}) == "2 1 ");
    for (const char* copy : {"p.csv~", "q.csv.bak", "p.csv.gz"})
        CHECK_FAILS("looks like a", masses("", "", {{"p.csv", table(1)}, {copy, table(1)}}));
    CHECK_FAILS("part (1) is missing",
                masses("", "", {{"part.0.csv", table(1)}, {"part.2.csv", table(2)}}));
}

} // namespace json_shapes_test
