// Functions that were not written for stepbind.
#include "../support/checks.hpp"

#include <cstring>

namespace signature_test {

using sb::in, sb::in_out, sb::out, sb::out_param, sb::param;
using support::scratch_store;

struct Account {
    int balance = 0;

    int with_interest(int percent) const noexcept { return balance * (100 + percent) / 100; }
    void deposit(int amount) & { balance += amount; }
    int close() && { return std::exchange(balance, 0); }
    int report(sb::context& ctx, int extra) const {
        ctx.progress(1, 1);
        return balance + extra;
    }
    int peek() { return -balance; }
    int peek() const { return balance; }
};

TEST_CASE_FIXTURE(scratch_store, "a member function takes its object first") {
    constexpr auto interest =
        sb::step<"s">(&Account::with_interest, in<"account">, param<"percent">(10), out<"y">);
    CHECK(interest(Account{200}, 5) == 210);
    sb::save(store, "account", Account{200});
    sb::run(interest, store);
    CHECK(sb::load<int>(store, "y") == 220);
    sb::run(sb::step<"s">(&Account::deposit, in_out<"account">, param<"amount">(5)), store);
    CHECK(sb::load<Account>(store, "account").balance == 205);
    sb::run(sb::step<"s">(&Account::report, in<"account">, param<"extra">(1), out<"y">), store);
    CHECK(sb::load<int>(store, "y") == 206);
    sb::run(sb::step<"s">(&Account::close, param<"given">(Account{7}), out<"y">), store);
    CHECK(sb::load<int>(store, "y") == 7);
    sb::run(sb::step<"s">(sb::overload<>(&Account::peek), in<"account">, out<"y">), store);
    CHECK(sb::load<int>(store, "y") == 205);
}

std::pair<int, int> spread(int a, int& first, int& changed, int b, int* second) {
    first = a + 10;
    *second = b + 20;
    changed *= 2;
    return {a, b};
}

TEST_CASE_FIXTURE(scratch_store, "ports of one type never swap, whichever way their values go") {
    constexpr auto step =
        sb::step<"s">(spread, out<"p">, in<"a">, out_param<"first">, in_out<"changed">, out<"q">,
                      param<"b">(2), out_param<"second">.single());
    sb::save(store, "a", 1);
    sb::save(store, "changed", 50);
    sb::save(store, "first", 999);
    sb::run(step, store);
    for (const auto& [name, value] :
         {std::pair("p", 1), {"q", 2}, {"first", 11}, {"second", 22}, {"changed", 100}})
        CHECK(sb::load<int>(store, name) == value);
}

TEST_CASE_FIXTURE(scratch_store, "what a function changed before it threw is not stored") {
    const auto fail_late = [](std::vector<int>& values) {
        values.clear();
        throw std::runtime_error("too late");
    };
    sb::save(store, "values", std::vector{1, 2});
    CHECK_FAILS("1: s: too late", sb::run(sb::step<"s">(fail_late, in_out<"values">), store));
    CHECK(sb::load<std::vector<int>>(store, "values") == std::vector{1, 2});
}

std::size_t measure(const Account* account, const char* text, std::span<const std::byte> bytes) {
    return static_cast<std::size_t>(account->balance) + std::strlen(text) +
           std::to_integer<std::size_t>(bytes.back());
}

TEST_CASE_FIXTURE(scratch_store, "pointers and spans of bytes view their values") {
    constexpr auto step =
        sb::step<"s">(measure, in<"account">, param<"text">("abc"), in<"bytes">, out<"y">);
    sb::save(store, "account", Account{100});
    sb::save(store, "bytes", std::vector{std::byte{0}, std::byte{20}});
    sb::run(step, store);
    CHECK(sb::load<int>(store, "y") == 123);
    CHECK_FAILS("2: s: parameter `text`: the text holds a zero byte",
                sb::run(step, store, sb::arg<"text"> = std::string("a\0b", 3)));
}

struct handle_codec {
    static constexpr std::string_view format = "handle";
    void save(Account* account, sb::sink& to) const { to.write(std::to_string(account->balance)); }
    Account* load(sb::source& from) const {
        return &from.keep(Account{std::stoi(std::string(from.bytes()))});
    }
};

TEST_CASE_FIXTURE(scratch_store, "a pointer with a codec of its own is still loaded by it") {
    const auto bump = [](Account* account) { return ++account->balance; };
    write("account.handle", "41");
    sb::run(sb::step<"s">(bump, in<"account">, out<"y">).with(handle_codec()), store);
    CHECK(sb::load<int>(store, "y") == 42);
    sb::run(sb::step<"s">(bump, in_out<"account">.via(handle_codec()), out<"y">), store);
    CHECK(read("account.handle") == "42");
}

double area(double side) { return side * side; }
double area(double width, double height) noexcept { return width * height; }

TEST_CASE("sb::overload picks by the exact parameter types") {
    CHECK(sb::overload<double>(area)(3) == 9);
    CHECK(sb::overload<double, double>(area)(3, 2) == 6);
}

/// Real ones are tested in programs/existing.cpp. This is for the kinds of error.
template <class Error>
class failure {
public:
    using value_type = int;
    explicit failure(Error cause) : cause_(std::move(cause)) {}
    bool has_value() const { return false; }
    int value() const { return 0; }
    const Error& error() const { return cause_; }

private:
    Error cause_;
};

enum class Fault { too_hot };
struct Coded {
    int code;
    std::string reason;
};

struct failure_codec {
    static constexpr std::string_view format = "why";
    void save(const failure<Fault>&, sb::sink& to) const { to.write("saved whole"); }
};

TEST_CASE_FIXTURE(scratch_store, "a returned error is put into words") {
    const auto run = [&](auto cause) {
        return support::failure_of(
            [&] { sb::run(sb::step<"s">([=] { return failure(cause); }, out<"y">), store); });
    };
    CHECK(run(Fault::too_hot) == "1: s: the function returned the error \"too_hot\"");
    CHECK(run(7) == "1: s: the function returned the error 7");
    CHECK_HAS(run(Coded{4, "worn"}), "worn");
    CHECK(run(sb::error("bad", sb::exit_code::bad_input)) == "3: s: bad");
    CHECK_FALSE(has("y.json"));
    sb::run(sb::step<"s">([] { return failure(Fault()); }, out<"y">).with(failure_codec()), store);
    CHECK(read("y.why") == "saved whole");
}

struct Seen {
    std::string dtype;
    std::vector<std::size_t> shape;
};
struct asking_codec {
    static constexpr std::string_view format = "npy";
    static constexpr std::array also_loads{"parts", "json"};
    Seen load(sb::source& from) const { return {std::string(from.dtype()), from.shape()}; }
};

TEST_CASE_FIXTURE(scratch_store, "a codec can ask for a tensor's dtype and shape") {
    sb::save(store, "whole", sb::tensor<std::int16_t>{2, 3});
    CHECK(sb::load<Seen>(store, "whole", asking_codec()).dtype == "int16");
    sb::partitioned<sb::tensor<float>> parts;
    parts.add({0, 0}, sb::tensor<float>{2, 3});
    parts.add({1, 0}, sb::tensor<float>{4, 3});
    sb::save(store, "parts", parts);
    const auto seen = sb::load<Seen>(store, "parts", asking_codec());
    CHECK(seen.dtype == "float32");
    CHECK(seen.shape == std::vector<std::size_t>{6, 3});
    sb::save(store, "number", 1);
    CHECK_FAILS("no dtype or shape", sb::load<Seen>(store, "number", asking_codec()));
}

} // namespace signature_test
