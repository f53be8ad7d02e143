// The "any store" suite runs against Vineyard when STEPBIND_TEST_SOCKET names a daemon.
#include "../../support/secret.hpp"

#include <stepbind/runtime/os/posix.hpp>
#include <stepbind/runtime/store/backend.hpp>
#include <stepbind/vineyard.hpp>

#include <cmath>

namespace {

using support::scratch_store;
using Block = sb::tensor<int>;

struct any_store {
    scratch_store local;
    std::string socket = sb::detail::environment("STEPBIND_TEST_SOCKET");
    sb::vineyard_store daemon{socket};
    const sb::store& store = socket.empty() ? static_cast<const sb::store&>(local.store) : daemon;
};

struct Entry {
    std::string name;
    std::optional<int> count;
    std::optional<std::string> note;
    bool ok = false;
    bool operator==(const Entry&) const = default;
};
using Entries = std::vector<Entry>;

struct Model {
    sb::tensor<float> weights;
    std::optional<Secret> key;
    std::map<std::string, std::vector<Secret>> more;
    std::variant<std::string, Block> either;
    double bias = 0;
    bool operator==(const Model&) const = default;
};

struct folder_codec {
    static constexpr std::string_view format = "vault";
    const char* file_name;
    void save(const Secret& value, sb::sink& out) const {
        std::filesystem::create_directories(out.path() / "deep");
        std::ofstream(out.path() / "deep" / file_name) << value.text();
    }
    Secret load(sb::source& in) const {
        std::string text;
        std::ifstream(in.path() / "deep" / file_name) >> text;
        return Secret(text);
    }
};

} // namespace

TEST_SUITE_BEGIN("any store");

TEST_CASE_FIXTURE(any_store, "values of every kind round-trip") {
    const auto round_trips = [&]<class T>(const T& value) {
        sb::save(store, "value", value);
        return sb::load<T>(store, "value") == value;
    };
    CHECK(round_trips(UINT64_MAX));
    CHECK(round_trips(0.1));
    CHECK(round_trips(-HUGE_VAL));
    CHECK(round_trips(true));
    CHECK(round_trips(std::string("{\"a\": é}")));
    CHECK(round_trips(std::optional<Block>()));
    CHECK(round_trips(std::optional(Block({2, 1}, {1, 2}))));
    CHECK(round_trips(Block({0, 2})));
    CHECK(round_trips(Entries{{"a", 1, "", true}, {"", {}, {}, false}}));
    CHECK(round_trips(Entries()));
    CHECK(round_trips(Secret("")));
    CHECK(round_trips(Model{sb::tensor<float>({0, 2}),
                            Secret("k"),
                            {{"m", {Secret("a"), Secret("b")}}},
                            Block({1}),
                            0.5}));
}

TEST_CASE_FIXTURE(any_store, "a path codec writes its own folder") {
    sb::save(store, "secret", std::vector{Secret("word")}, folder_codec{"text"});
    CHECK(sb::load<std::vector<Secret>>(store, "secret", folder_codec{"text"}).at(0).text() ==
          "word");
}

TEST_CASE_FIXTURE(any_store, "files and folders pass through as they are") {
    sb::run(sb::step<"s">(
                [](sb::context& ctx) {
                    std::filesystem::create_directories(ctx.scratch() / "tree/empty");
                    std::ofstream(ctx.scratch() / "tree/a.BST") << "content";
                    return std::pair(sb::file(ctx.scratch() / "tree/a.BST"),
                                     sb::directory(ctx.scratch() / "tree"));
                },
                sb::out<"one">, sb::out<"all">),
            store);
    const auto one = sb::load<sb::file>(store, "one");
    const auto all = sb::load<sb::directory>(store, "all");
    sb::save(store, "one", 1);
    sb::save(store, "all", 1);
    CHECK(one.path().extension() == ".bst");
    CHECK(std::filesystem::file_size(one.path()) +
              std::filesystem::file_size(all.path() / "a.BST") ==
          14);
    CHECK(std::filesystem::is_directory(all.path() / "empty"));
}

TEST_CASE_FIXTURE(any_store, "a step cannot change its stored input") {
    sb::save(store, "x", Block({100'000}));
    sb::run(sb::step<"s">(
                [](Block x) {
                    x(7) = 1;
                    return x;
                },
                sb::in<"x">, sb::out<"y">),
            store);
    CHECK(sb::load<Block>(store, "x")(7) == 0);
    CHECK(sb::load<Block>(store, "y")(7) == 1);
}

TEST_CASE_FIXTURE(any_store, "an allocated tensor is stored whatever becomes of it") {
    Block kept;
    sb::run(sb::step<"s">(
                [&](sb::context& ctx) {
                    ctx.allocate<int>({5})(0) = 9;
                    kept = ctx.allocate<int>({3});
                    kept(1) = 4;
                    return std::tie(kept, kept, kept);
                },
                sb::out<"a">, sb::out<"b">, sb::out<"c">.via(sb::json())),
            store);
    kept(1) = 5;
    for (const char* name : {"a", "b", "c"})
        CHECK(sb::load<Block>(store, name) == Block({3}, {0, 4, 0}));
}

TEST_CASE_FIXTURE(any_store, "a failed step leaves every old value whole") {
    sb::save(store, "a", 1);
    sb::save(store, "b", std::string("old"));
    CHECK_FAILS("1: s: no luck",
                sb::run(sb::step<"s">([](int) -> int { throw std::runtime_error("no luck"); },
                                      sb::in<"a">, sb::out<"a">),
                        store));
    CHECK_FAILS("4: s: output `b`: the text \"\\xe9\" is not UTF-8",
                sb::run(sb::step<"s">([] { return std::pair(2, std::string("\xE9")); },
                                      sb::out<"a">, sb::out<"b">),
                        store));
    CHECK(sb::load<int>(store, "a") == 1);
    CHECK(sb::load<std::string>(store, "b") == "old");
}

TEST_CASE_FIXTURE(any_store, "a missing value's error lists what the store holds") {
    sb::save(store, "aaa", 1);
    CHECK_FAILS("3: s: input `absent`: no value `absent` in ",
                sb::run(sb::step<"s">([](int) {}, sb::in<"absent">), store));
    CHECK_FAILS("aaa", sb::load<int>(store, "absent"));
}

TEST_CASE_FIXTURE(any_store, "parts are placed by index, whatever their order and sizes") {
    sb::run(sb::step<"s">(
                [](sb::context& ctx) {
                    auto grid = ctx.parts<Block>();
                    grid.add({1, 1}, Block({1, 2}, {8, 9}));
                    grid.add({0, 0}, Block({2, 1}, {1, 4}));
                    grid.add({1, 0}, Block({1, 1}, {7}));
                    grid.add({0, 1}, Block({2, 2}, {2, 3, 5, 6}));
                    CHECK(grid.load(2)(0, 0) == 7);
                    return grid;
                },
                sb::out<"grid">),
            store);
    CHECK(sb::load<Block>(store, "grid") == Block({3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9}));
    const auto lazy = sb::load<sb::partitioned<sb::tensor<double>>>(store, "grid");
    CHECK(lazy.shape() == std::vector<std::size_t>{3, 3});
    CHECK(lazy.index(2) == std::vector<std::size_t>{1, 0});
    CHECK(lazy.load(3)(0, 1) == 9);
}

TEST_CASE_FIXTURE(any_store, "part 10 follows part 9, and fewer parts replace more") {
    const auto save_parts = [&](int count) {
        sb::partitioned<Entries> table;
        for (int i = 0; i < count; ++i) table.add({{"r", i, {}, true}});
        sb::save(store, "table", table);
    };
    save_parts(11);
    for (int next = 0; const Entry& row : sb::load<Entries>(store, "table"))
        CHECK(row.count == next++);
    CHECK(sb::load<Entries>(store, "table").size() == 11);
    save_parts(1);
    CHECK(sb::load<Entries>(store, "table").size() == 1);
    save_parts(0);
    CHECK(sb::load<sb::partitioned<Entries>>(store, "table").empty());
}

TEST_CASE_FIXTURE(any_store, "gaps, duplicates and wrong shapes name the part") {
    const auto save_parts = [&](const std::vector<std::vector<std::size_t>>& indices,
                                std::size_t last_width = 1) {
        sb::partitioned<Block> grid;
        for (const auto& index : indices)
            grid.add(index, Block({1, &index == &indices.back() ? last_width : 1}));
        sb::save(store, "broken", grid);
    };
    CHECK_FAILS("part (1, 1) is missing", save_parts({{0, 0}, {0, 1}, {1, 0}}));
    CHECK_FAILS("part (0, 1) is there twice", save_parts({{0, 0}, {0, 1}, {0, 1}, {1, 1}}));
    CHECK_FAILS("part (1, 0) has the shape (1, 2)", save_parts({{0, 0}, {1, 0}}, 2));
}

TEST_CASE_FIXTURE(any_store, "a removed value is gone, yet whoever has it open can still read it") {
    const sb::detail::store_backend& backend = *backend_of(store);
    sb::partitioned<Block> parts;
    parts.add(Block({1}, {7}));
    sb::save(store, "doomed", parts);
    sb::save(store, "spared", 1);
    const auto open = sb::load<sb::partitioned<Block>>(store, "doomed");
    CHECK(backend.remove(std::array<std::string, 1>{"doomed"}, true));
    CHECK(!backend.remove(std::array<std::string, 1>{"doomed"}, true));
    CHECK_FAILS("no value `doomed`", sb::load<Block>(store, "doomed"));
    CHECK(open.load(0)(0) == 7);
    CHECK(sb::load<int>(store, "spared") == 1);
    sb::save(store, "doomed", 2);
    CHECK(sb::load<int>(store, "doomed") == 2);
}

TEST_CASE_FIXTURE(any_store, "a value between tasks can be removed too") {
    const sb::detail::store_backend& backend = *backend_of(store);
    const std::string key = "removal/task/x";
    sb::detail::commit_value(*backend.begin(false), key,
                             [](sb::detail::value_writer& out) { out.write("1"); });
    CHECK(store.keys(true) == std::vector{key});
    CHECK(backend.remove(std::array<std::string, 1>{key}, false));
    CHECK(store.keys(true).empty());
    CHECK_FAILS("is not a name in a store",
                backend.remove(std::array<std::string, 1>{"../x"}, false));
}

TEST_SUITE_END();

TEST_CASE_FIXTURE(scratch_store,
                  "removing a value frees its space, and keeps a file that may be no value") {
    sb::save(store, "v", std::pair(Block({1}), 1));
    write("model.py", "mine");
    CHECK((backend_of(store)->remove(std::array<std::string, 1>{"v"}, true) &&
           backend_of(store)->remove(std::array<std::string, 1>{"model"}, true)));
    CHECK(store.keys(false).empty());
    CHECK((std::filesystem::is_empty(folder / ".stepbind/staging") &&
           std::filesystem::is_empty(folder / ".stepbind/names")));
    const std::filesystem::directory_iterator displaced(folder / ".stepbind/displaced");
    CHECK(read(displaced->path() / "model.py") == "mine");
}

TEST_CASE_FIXTURE(scratch_store, "an interrupted commit cannot bring a removed value back") {
    sb::save(store, "v", 1);
    write(".stepbind/staging/w/0.json", "2");
    write(".stepbind/commit.json", R"({"workspace":"w","values":{"v":"0.json"}})");
    CHECK(backend_of(store)->remove(std::array<std::string, 1>{"v"}, true));
    CHECK(!sb::load<std::optional<int>>(store, "v"));
}

TEST_CASE_FIXTURE(scratch_store,
                  "a value loads by what its file is, whatever the case of its extension") {
    const Entries expected{{"a", {}, {}, true}};
    const std::string csv = "name,ok\na,yes\n";
    const std::string line = R"({"name":"a","ok":true})";
    for (const auto& [file, text] :
         std::map<std::string, std::string>{{"a.CSV", csv},
                                            {"b.txt", csv},
                                            {"c", csv},
                                            {"d.Tsv", "name\tok\na\t1"},
                                            {"e.jsonl", line},
                                            {"f", line},
                                            {"g.dat", "[" + line + "]"}}) {
        write(file, text);
        CHECK_MESSAGE((sb::load<Entries>(store, file.substr(0, 1)) == expected), file);
    }
}

TEST_CASE_FIXTURE(scratch_store,
                  "two files with one stem are an error, and saving the name again ends it") {
    sb::save(store, "v", 1);
    write("v.npy", "");
    CHECK_FAILS("have one name", sb::load<int>(store, "v"));
    sb::save(store, "v", Entries(), sb::csv());
    CHECK((has("v.csv") && !has("v.json") && !has("v.npy")));
    write("w.json", "1");
    write("w.unusual", "2");
    CHECK_FAILS("have one name", sb::load<int>(store, "w"));
}

TEST_CASE_FIXTURE(scratch_store, "a file that another program replaced is a value like any other") {
    sb::save(store, "v", std::vector{1});
    std::filesystem::remove(folder / "v.npy");
    write("v.json", "[2]");
    CHECK(sb::load<std::vector<int>>(store, "v") == std::vector{2});
}
