#include "../../support/checks.hpp"

#include <stepbind/runtime/text/sizes.hpp>

TEST_CASE("a size is read as people write it, in powers of 1024") {
    using sb::detail::parse_size;
    CHECK((parse_size("0") == 0U && parse_size("500") == 500U && parse_size("1.5k") == 1536U));
    for (const char* text : {"10G", "10g", "10GB", "10 GiB", "10240M"})
        CHECK(parse_size(text) == 10ULL << 30);
    for (const char* text : {"", "G", "-1G", "1X", "1Gx", "1ib", "1.2.3", "1e3", "9999999P"})
        CHECK_MESSAGE(!parse_size(text), text);
}

TEST_CASE("a size is spelled in the largest unit that it fills") {
    using sb::detail::spell_size;
    CHECK(spell_size(1023) == "1023 bytes");
    CHECK(spell_size(1536) == "1.5 KiB");
    CHECK(spell_size(10ULL << 30) == "10.0 GiB");
}
