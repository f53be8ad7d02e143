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
            const auto parse = [&] {
                try {
                    target.run(bytes);
                } catch (const stepbind::error&) {
                    return;
                }
            };
            INFO(target.name, ": ", stepbind::detail::printable(bytes));
            CHECK_NOTHROW(parse());
        }
    }
}

TEST_CASE("the Vineyard and manifest seeds are whole, so that mutations start from deep inside") {
    for (const fuzz::target& target : fuzz::targets())
        for (const std::string& seed : target.seeds)
            if (target.name == "vineyard" || target.name == "manifest")
                CHECK_NOTHROW(target.run(seed));
}
