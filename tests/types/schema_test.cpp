#include "../support/checks.hpp"

#include <boost/hana/define_struct.hpp>

namespace {

using support::scratch_store;

struct Point {
    BOOST_HANA_DEFINE_STRUCT(Point, (int, x), (double, y));
};

enum Unscoped { first, second = 5 };
enum class Status : std::int16_t { ok = 200, gone = 410 };

struct text_codec {
    static constexpr std::string_view format = "own";
    template <class T>
        requires requires(T value) { value.coded; }
    void save(const T&, sb::sink& out) const {
        out.write("coded");
    }
};

/// Like Eigen's Map, it claims to be assignable, and fails to compile once it is tried.
template <class T>
struct View {
    explicit View(T) {}
    View(const View&) = default;
    View& operator=(const View&) { // NOLINT(cert-oop54-cpp)
        static_assert(sizeof(T) == 0);
        return *this;
    }
    ~View() = default;
};

} // namespace

template <>
struct sb::enumerators<Status> {
    static constexpr std::array values{Status::ok, Status::gone};
};

template <>
struct sb::codec<View<int>> {
    static constexpr std::string_view format = "json";
    View<int> load(sb::source& in) const { return View(in.as<int>()); }
};

TEST_CASE_FIXTURE(scratch_store, "Hana Structs and enums go by their names") {
    sb::save(store, "v", std::tuple(Point{1, 2}, second, Status::gone));
    CHECK(read("v.json") == "[{\"x\":1,\"y\":2.0},\"second\",\"gone\"]\n");
    CHECK(std::get<2>(sb::load<std::tuple<Point, Unscoped, Status>>(store, "v")) == Status::gone);
    CHECK_FAILS("has no name for 7", sb::save(store, "v", Status{7}));
}

TEST_CASE_FIXTURE(scratch_store, "two local structs of one name are two types") {
    const auto make_coded = [] {
        struct R {
            int coded = 1;
        };
        return R();
    };
    const auto make_plain = [] {
        struct R {
            int plain = 2;
        };
        return R();
    };
    sb::save(store, "v", std::pair(make_coded(), make_plain()), text_codec());
    CHECK(read("v.bundle/_value.json") == "[\"0.own\",{\"plain\":2}]\n");
}

TEST_CASE_FIXTURE(scratch_store, "a view that cannot be assigned can be optional") {
    CHECK(!sb::load<std::optional<View<int>>>(store, "v"));
    sb::save(store, "v", 1);
    CHECK(sb::load<std::optional<View<int>>>(store, "v"));
}
