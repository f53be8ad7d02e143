#include "../../support/command_line.hpp"

#include <nlohmann/json.hpp>

namespace port_flags_test {

using support::command_line;
using support::joined;

enum class Loss { square, hinge };
struct Stop {
    int patience = 0;
    bool early = false;
};
struct Train {
    double rate = 0;
    int max_depth = 0;
    Loss loss = Loss::square;
    Stop stop{};
    std::optional<std::string> note{};
};

/// Its to_json leaves the secret out.
class Login {
public:
    std::string both() const { return user_ + ":" + secret_; }
    friend void to_json(nlohmann::json& tree, const Login& login) {
        tree = {{"user", login.user_}};
    }
    friend void from_json(const nlohmann::json& tree, Login& login) {
        login.user_ = tree.value("user", "");
        login.secret_ = tree.value("secret", "");
    }

private:
    std::string user_ = "guest";
    std::string secret_;
};

std::string spell(const Train& train) {
    return sb::detail::concat({static_cast<int>(train.rate * 10), " ", train.max_depth, " ",
                               static_cast<int>(train.loss), " ", train.stop.patience,
                               train.stop.early ? " early " : " late ", train.note.value_or("-")});
}

constexpr auto fit = sb::step<"fit">(
    spell, sb::param<"x">([] { return Train{0.1, 6, Loss::square, {5, false}}; }), sb::out<"y">);
constexpr auto log_in = sb::step<"log_in">(&Login::both, sb::param<"login">, sb::out<"y">);
constexpr auto add =
    sb::step<"add">([](int a, int b) { return a + b; }, sb::in<"a">, sb::param<"b">, sb::out<"y">);

struct program : command_line {
    program()
        : command_line([](int argc, const char* const* argv) {
              return sb::run_cli(argc, argv, fit, log_in, add, sb::pipeline<"session">(log_in));
          }) {}

    std::string fitted(const support::words& flags) const {
        return call(joined({"run", "fit"}, flags));
    }
    std::string refused(const support::words& flags) const {
        return refusal(joined({"run", "fit"}, flags));
    }
};

TEST_CASE_FIXTURE(program, "a field's flag keeps the rest of the declared default") {
    const support::finished done = attempt({"run", "fit", "--x.max-depth", "3"});
    CHECK(done.out == "y: 1 3 0 5 late -\n");
    CHECK(done.err.empty());
    CHECK(fitted({"--x.stop.early", "--x.loss=hinge", "--x.note", "007"}) ==
          "y: 1 6 1 5 early 007\n");
    CHECK(fitted({"--x.rate", "0.5", "--x", R"({"max_depth": 2})"}) == "y: 5 2 0 5 late -\n");
}

TEST_CASE_FIXTURE(program, "a wrong field's flag is refused") {
    CHECK_HAS(
        refused({"--x.rte", "1"}),
        "2: fit: parameter `x`: field \"rte\": there is no field \"rte\"; did you mean rate?");
    CHECK_HAS(refused({"--x.max_depth", "1.5"}), "2: fit: parameter `x`: field \"max_depth\": ");
    CHECK_HAS(refused({"--x.rate.more", "1"}), "double has no fields");
    CHECK_HAS(refused({"--x.note"}), "it needs a value");
    CHECK_HAS(refused({"--x.", "1"}), "a field's name is missing");
    CHECK_HAS(refused({"--x.max-depth=1", "--x.max_depth=2"}), "is given twice");
    CHECK_HAS(refusal({"run", "add", "--a.b", "1"}), "names a field of an input");
}

TEST_CASE_FIXTURE(program, "JSON that leaves a field out keeps the declared default's") {
    CHECK(fitted({"--x", R"({"max_depth": 3})"}) == "y: 1 3 0 5 late -\n");
    CHECK(fitted({"--x.stop", "{}"}) == "y: 1 6 0 5 late -\n");
}

TEST_CASE_FIXTURE(program, "--help lists the fields") {
    const std::string help = fitted({"--help"});
    CHECK_HAS(help, "    --x.stop.patience int       default 5\n");
    CHECK_HAS(help, "one of square, hinge, default \"square\"");
    CHECK_HAS(call({"run", "log_in", "--help"}), "--login.user VALUE");
}

TEST_CASE_FIXTURE(program, "a class with its own JSON is a parameter with fields") {
    CHECK(call({"run", "log_in", "--login.secret", "pw"}) == "y: guest:pw\n");
    CHECK(call({"run", "log_in", "--login.user", "007"}) == "y: 007:\n");
    CHECK_HAS(refusal({"run", "log_in", "--login.usr", "a"}),
              "2: log_in: parameter `login`: unknown key \"usr\"");
    CHECK_HAS(call({"task", "plan", "--task", "log_in", "session", "--login.secret", "pw"}), "pw");
}

TEST_CASE_FIXTURE(program, "--params has paths relative to itself, and fields") {
    std::filesystem::create_directory("trial");
    write("a.json", "100");
    write("trial/a.json", "1");
    write("trial/add.json", R"({"a": "a.json", "b": 2})");
    CHECK(call({"run", "add", "--params", "trial/add.json"}) == "y: 3\n");
    CHECK(call({"run", "add", "--params", "trial/add.json", "--a", "a.json"}) == "y: 102\n");
    write("trial/add.json", R"({"a": 1})");
    CHECK_HAS(refusal({"run", "add", "--params", "trial/add.json"}),
              "is an input; give its path as text");
    write("trial/add.json", R"({"a": "gs://bucket/a", "b": 2})");
    CHECK_HAS(refusal({"run", "add", "--params", "trial/add.json"}), "URL");

    write("fit.json", R"({"x.rate": 0.3, "x.max_depth": 2})");
    CHECK(fitted({"--params", "fit.json", "--x.max_depth", "4"}) == "y: 3 4 0 5 late -\n");
    CHECK(fitted({"--params", "fit.json", "--x", R"({"rate": 0.5})"}) == "y: 5 2 0 5 late -\n");
}

} // namespace port_flags_test
