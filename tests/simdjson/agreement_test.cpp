// sb::fast_json against the default parser.
#include "../fuzz/agreement.hpp"
#include "../support/random_json.hpp"

#include <stepbind/simdjson.hpp>

#include <doctest/doctest.h>

namespace simdjson_test {

namespace detail = stepbind::detail;

const detail::schema& table = detail::schema_of<std::vector<support::JsonRow>>;

TEST_CASE("the two parsers agree on values and on refusals") {
    const detail::json_parser fast = stepbind::fast_json::extras().fast_json;
    support::random_json random;
    std::size_t refused = 0;
    std::size_t read_by_simdjson = 0;
    for (int round = 0; round < 3000; ++round) {
        const bool is_lines = round % 2 == 0;
        const std::string text = random.table(is_lines);
        INFO(text);
        refused += fuzz::check_json(table, text, is_lines, fast).is_refusal ? 1U : 0U;
        read_by_simdjson +=
            detail::try_read_quickly(table, text, is_lines, {fast}).get() != nullptr ? 1U : 0U;
    }
    CHECK(refused > 300);
    CHECK(read_by_simdjson > 1500);
}

} // namespace simdjson_test
