// Structs, enums and pointers as other code declares them.
#include "../support/checks.hpp"
#include "../support/memory.hpp"

#include <boost/describe.hpp>
#include <nlohmann/json.hpp>

namespace existing_types_test {

template <class T>
std::string again(std::string json) {
    return support::save(support::load<T>(std::move(json), "json"));
}

struct Sensor {
    char name[6];
    double matrix[2][2];
    std::optional<int> id;
    std::byte flags[2];
};

TEST_CASE("a C array is a list of its length, and one of char is text") {
    const std::string json =
        R"({"name":"north","matrix":[[1.0,2.0],[3.0,4.0]],"id":7,"flags":[0,255]})";
    CHECK(again<Sensor>(json) == json + '\n');
    CHECK(support::load<Sensor>(json, "json").matrix[1][0] == 3);
    CHECK_FAILS("at .matrix[0]: expected a list of 2, found 1",
                again<Sensor>(R"({"matrix":[[1]]})"));
    CHECK_FAILS("more than 2 elements", again<Sensor>(R"({"flags":[1,2,3]})"));
    CHECK_FAILS("does not fit a char[6]", again<Sensor>(R"({"name":"northe"})"));
    CHECK_FAILS("does not fit a char[6]", again<Sensor>(R"({"name":"a\u0000b"})"));
    CHECK_FAILS("does not fit a char[6]", support::save(Sensor{{'a', 'b', 'c', 'd', 'e', 'f'}}));
}

struct Animal {
    std::string name;
};
struct Bird : Animal {
    int eggs = 0;
};
BOOST_DESCRIBE_STRUCT(Animal, (), (name))
BOOST_DESCRIBE_STRUCT(Bird, (Animal), (eggs))

class Nest {
public:
    int size() const { return bird_.eggs; }

private:
    Bird bird_;
    BOOST_DESCRIBE_CLASS(Nest, (), (size), (), (bird_))
};

struct Partly {
    int listed = 0;
    int unlisted = 0;
};
BOOST_DESCRIBE_STRUCT(Partly, (), (listed))

TEST_CASE("Boost.Describe gives the fields of bases and private members") {
    CHECK(again<Nest>(R"({"bird_":{"eggs":3,"name":"wren"}})") ==
          "{\"bird_\":{\"name\":\"wren\",\"eggs\":3}}\n");
    CHECK(support::load<std::vector<Bird>>("eggs,name\n2,tit\n", "csv").at(0).name == "tit");
    CHECK(support::save(Partly{1, 2}) == "{\"listed\":1,\"unlisted\":2}\n");
}

enum class Status { ok = 200, not_found = 404 };
enum class Listed { low = -1000, ok = 200, not_found = 404 };
BOOST_DESCRIBE_ENUM(Listed, low, ok, not_found)

TEST_CASE("an enumerator out of the searched range is found if described, and else explained") {
    CHECK(again<std::vector<Listed>>(R"(["low","ok","not_found"])") ==
          "[\"low\",\"ok\",\"not_found\"]\n");
    CHECK_FAILS("expected one of ok, low, not_found, found", again<Listed>(R"("gone")"));
    const std::string advice =
        "from -16 to 255 are found by themselves, so list any others in sb::enumerators";
    CHECK_FAILS(advice, again<Status>(R"("not_found")"));
    CHECK_FAILS(advice, support::save(Status::not_found));
}

struct Link {
    int value = 0;
    std::shared_ptr<const Link> next;
};

TEST_CASE("a shared pointer is its value or null, and a cycle is an error") {
    const std::string json = R"({"value":1,"next":{"value":2,"next":null}})";
    CHECK(again<std::shared_ptr<Link>>(json) == json + '\n');
    const auto ring = std::make_shared<Link>();
    ring->next = ring;
    CHECK_FAILS("nested deeper", support::save(ring));
    ring->next = nullptr;
}

struct text_file {
    static constexpr std::string_view format = "note";
    void save(const std::shared_ptr<std::string>& text, sb::sink& out) const { out.write(*text); }
    std::shared_ptr<std::string> load(sb::source& in) const {
        return std::make_shared<std::string>(in.bytes());
    }
};

TEST_CASE_FIXTURE(support::scratch_store,
                  "a shared pointer with a codec is a file inside an optional too") {
    using notes = std::vector<std::optional<std::shared_ptr<std::string>>>;
    sb::save(store, "notes", notes{std::make_shared<std::string>("hello")}, text_file());
    CHECK(read("notes.bundle/0.note") == "hello");
    CHECK(*sb::load<notes>(store, "notes", text_file()).at(0).value_or(nullptr) == "hello");
}

struct Loose {
    nlohmann::json extra;
};

TEST_CASE("a struct's only field may be one that converts to anything") {
    CHECK(nlohmann::json::parse(again<Loose>(R"({"extra": [1]})")).dump() == R"({"extra":[1]})");
}

// A codec must still be able to save each of these, so none may stop the compiler.
struct Bits {
    char magic[4];
    unsigned version : 4;
};
struct Overlaid {
    char tag[2];
    union {
        int whole;
        float real;
    };
};
struct Borrowing {
    const int& count;
};
struct Hiding : Animal {
    std::string name;
};
BOOST_DESCRIBE_STRUCT(Hiding, (Animal), (name))
struct Incomplete;

TEST_CASE("a type whose fields cannot all be reached has none") {
    namespace detail = sb::detail;
    for (const detail::schema* type :
         {&detail::schema_of<Bits>, &detail::schema_of<Overlaid>, &detail::schema_of<Borrowing>,
          &detail::schema_of<Hiding>, &detail::schema_of<std::shared_ptr<Incomplete>>,
          &detail::schema_of<std::shared_ptr<std::exception>>})
        CHECK(type->kind == detail::kind::opaque);
}

} // namespace existing_types_test
