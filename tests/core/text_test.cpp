#include "../support/checks.hpp"

namespace detail = sb::detail;

TEST_CASE("a message spells numbers shortly and exactly") {
    CHECK(detail::concat({"a", 1, " ", -2.5, " ", UINT64_MAX}) == "a1 -2.5 18446744073709551615");
    CHECK(detail::zero_padded(255, 4, 16) == "00ff");
}

TEST_CASE("text that a terminal would obey is spelled out, and long text is cut") {
    CHECK(detail::printable("é\x1b[2J\xFF\n") == "é\\x1b[2J\\xff\n");
    CHECK(detail::cite("a\nb") == "\"a\\x0ab\"");
    CHECK(detail::cite(std::string(100, 'x')) == '"' + std::string(80, 'x') + "...\"");
}

TEST_CASE("overlong sequences and surrogates are not UTF-8") {
    CHECK(detail::is_utf8("plain, é and 😀"));
    for (const char* text : {"\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "eight ok\xE2\x82"})
        CHECK(!detail::is_utf8(text));
}

TEST_CASE("names collide once case, dashes and underscores are folded") {
    CHECK(detail::folded_hash("Learning__rate") == detail::folded_hash("learning-rate"));
    CHECK(detail::folded_hash("learningrate") != detail::folded_hash("learning-rate"));
    CHECK(detail::is_valid_name(std::string(63, 'a')));
    for (const std::string& name :
         {std::string(), std::string(64, 'a'), std::string("1a"), std::string("a.b")})
        CHECK(!detail::is_valid_name(name));
}
