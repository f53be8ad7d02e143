#include "../../support/checks.hpp"
#include "../../support/memory.hpp"

#include <set>

template <class T>
struct Box {
    int id = 0;
};

template <auto Value>
struct Sized {
    int id = 0;
};

namespace left {
struct Item {};
} // namespace left

namespace right {
struct Item {};
} // namespace right

namespace library {
inline namespace v1 {
struct Item {};
} // namespace v1
} // namespace library

namespace {

using support::save;

struct Disc {
    double radius = 0;
};
struct Tile {
    int side = 0;
};

template <class T>
std::string tag_of() {
    const std::string text = save(std::variant<Disc, T>(T()));
    return text.substr(2, text.find('"', 2) - 2);
}

template <class T>
bool loads_from(const std::string& tag) {
    return support::load<std::variant<Disc, T, Box<short>>>("{\"" + tag + "\":{\"id\":1}}", "json")
               .index() == 1;
}

} // namespace

TEST_CASE("a variant is tagged only if its alternatives look alike") {
    CHECK(save(std::vector<std::variant<int, std::string>>{1, "a"}) == "[1,\"a\"]\n");
    CHECK(save(std::variant<Disc, Tile>(Disc{1})) == "{\"Disc\":{\"radius\":1.0}}\n");
}

TEST_CASE("a tag has one spelling on every compiler and standard library") {
    struct Local {};
    CHECK(tag_of<Box<long>>() == "Box<long>");
    CHECK(tag_of<Box<unsigned short>>() == "Box<unsigned short>");
    CHECK(tag_of<Box<Box<unsigned long long>>>() == "Box<Box<unsigned long long>>");
    CHECK(tag_of<Box<const char*>>() == "Box<const char*>");
    CHECK(tag_of<Box<const long>>() == "Box<const long>");
    CHECK(tag_of<Box<std::string>>() == "Box<std::string>");
    CHECK(tag_of<Box<std::map<std::string, std::set<long>>>>() ==
          "Box<std::map<std::string, std::set<long>>>");
    CHECK(tag_of<Box<std::filesystem::path>>() == "Box<std::filesystem::path>");
    CHECK(tag_of<Box<nlohmann::json>>() == "Box<nlohmann::basic_json<>>");
    CHECK(tag_of<Box<left::Item>>() == "Box<left::Item>");
    CHECK(tag_of<Box<Tile>>() == "Box<Tile>");
    CHECK(tag_of<Box<Local>>() == "Box<Local>");
    CHECK(tag_of<Sized<std::size_t{3}>>() == "Sized<3>");
    CHECK(tag_of<Sized<short{-3}>>() == "Sized<-3>");
}

TEST_CASE("the tags that either compiler wrote before they had one spelling still load") {
    for (const char* tag : {"Box<long int>", "Box<long>"}) CHECK(loads_from<Box<long>>(tag));
    for (const char* tag :
         {"Box<std::__cxx11::basic_string<char> >", "Box<std::basic_string<char>>",
          "Box<std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> > >"})
        CHECK(loads_from<Box<std::string>>(tag));
    for (const char* tag : {"Box<{anonymous}::Tile>", "Box<(anonymous namespace)::Tile>"})
        CHECK(loads_from<Box<Tile>>(tag));
    CHECK(loads_from<Sized<std::size_t{3}>>("Sized<3UL>"));
    CHECK_FAILS("expected one key out of Disc, Box<long>, Box<short>, found \"Box<long long int>\"",
                loads_from<Box<long>>("Box<long long int>"));
}

TEST_CASE("a tag loads with or without an inline namespace, which only g++ names") {
    for (const char* tag : {"Box<library::v1::Item>", "Box<library::Item>"})
        CHECK(loads_from<Box<library::Item>>(tag));
    CHECK_FAILS("expected one key out of", loads_from<Box<left::Item>>("Box<right::Item>"));
    CHECK_FAILS("expected one key out of", loads_from<Box<left::Item>>("Box<Item>"));
    CHECK_FAILS("expected one key out of", loads_from<Box<left::Item>>("Box<left::v1::Other>"));
}

TEST_CASE("alternatives whose names differ only in scope are never mixed up") {
    using Scoped = std::variant<Box<left::Item>, Box<right::Item>>;
    CHECK(support::load<Scoped>(save(Scoped(Box<right::Item>())), "json").index() == 1);
    using Alike = std::variant<left::Item, right::Item>;
    CHECK(save(Alike(right::Item())) == "{\"1\":{}}\n");
    CHECK(support::load<Alike>(R"({"1":{}})", "json").index() == 1);
    CHECK_FAILS("expected one key out of 0, 1", support::load<Alike>(R"({"Item":{}})", "json"));
}
