#include "targets.hpp"

#include <doctest/doctest.h>

#include <random>

TEST_CASE("seeded mutations of each parser's inputs give a value or an sb::error") {
    for (const fuzz::target& target : fuzz::targets()) {
        std::mt19937 random(1); // NOLINT(cert-msc51-cpp)
        for (std::size_t round = 0; round < 1500; ++round) {
            std::string bytes = target.seeds[round % target.seeds.size()];
            for (std::size_t edits = round % 4; edits > 0 && !bytes.empty(); --edits) {
                const std::size_t at = random() % bytes.size();
                if (random() % 3 == 0)
                    bytes[at] = static_cast<char>(random());
                else if (random() % 2 == 0)
                    bytes.erase(at, random() % 8);
                else
                    bytes.insert(at, bytes.substr(random() % bytes.size(), random() % 16));
            }
            INFO(target.name, ": ", stepbind::detail::printable(bytes));
            CHECK_NOTHROW(fuzz::allow_refusal([&] { target.run(bytes); }));
        }
    }
}

TEST_CASE("the Vineyard and manifest seeds are whole, so that mutations start from deep inside") {
    for (const fuzz::target& target : fuzz::targets())
        for (const std::string& seed : target.seeds)
            if (target.name == "vineyard" || target.name == "manifest")
                CHECK_NOTHROW(target.run(seed));
}

TEST_CASE("a stray exception shows through the sb::error that a reader makes of it") {
    const auto read_inside_a_list = [](void (*fault)()) {
        fuzz::detail::build(fuzz::detail::schema_of<std::vector<int>>,
                            [&](fuzz::detail::events& out) {
                                out.begin_list();
                                fault();
                            });
    };
    const auto stray = [] { (void)std::string().at(1); };
    CHECK_THROWS_AS(read_inside_a_list(stray), stepbind::error);
    CHECK_THROWS_AS(fuzz::allow_refusal([&] { read_inside_a_list(stray); }), std::out_of_range);
    CHECK_NOTHROW(
        fuzz::allow_refusal([&] { read_inside_a_list([] { throw stepbind::error("no"); }); }));
}
