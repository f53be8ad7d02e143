// Steps and pipelines that take secrets, and are careless with them.
#include <stepbind/stepbind.hpp>

#include <fstream>
#include <iostream>
#include <thread>

namespace {

namespace sb = stepbind;

/// Prints the token in two pieces and throws it, if asked to fail.
int measure(const sb::secret& token, bool fail) {
    const std::string& text = token.reveal();
    if (!fail) return static_cast<int>(text.size());
    if (std::getenv("TEST_PRINTS") != nullptr) {
        std::cout << "sending " << text.substr(0, 5) << std::flush;
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        std::cout << text.substr(5) << " now" << std::endl;
    }
    throw std::runtime_error("https://host/?token=" + text + " answered 403");
}

constexpr auto in_cpp =
    sb::step<"in_cpp">(measure, sb::param<"token">, sb::param<"fail">(false), sb::out<"size">)
        .pure();

constexpr auto in_python =
    sb::step<"in_python">(sb::python<int(sb::secret, bool)>("measure.py", "measure"),
                          sb::param<"token">, sb::param<"fail">(false), sb::out<"size">);

/// Fails if any process has the secret on its command line.
constexpr auto in_shell = sb::step<"in_shell">(
    sb::command<int(sb::secret, bool)>(
        "sh", "-c",
        R"(case $(cat /proc/[0-9]*/cmdline 2>/dev/null) in *"$API_TOKEN"*) exit 9; esac
           test $0 = false && printf %s "$API_TOKEN" | wc -c ||
           { test -z "$TEST_PRINTS" || echo "sh: $API_TOKEN" >&2; exit 1; })",
        "{fail}")
        .stdout_to("size"),
    sb::param<"api-token">, sb::param<"fail">(false), sb::out<"size">);

constexpr auto maybe = sb::step<"maybe">(
    [](const std::optional<sb::secret>& token) { return token ? token->reveal().size() : 0; },
    sb::param<"token">, sb::out<"size">);

constexpr auto by_default = sb::step<"by_default">(measure, sb::param<"token">("env:USUAL"),
                                                   sb::param<"fail">(false), sb::out<"size">);

/// Renews its token itself, as another process would.
constexpr auto renew = sb::step<"renew">(
    [](sb::context& ctx, const sb::secret& token, const std::string& file) {
        ctx.progress(1, 2, token.reveal());
        std::ofstream(file) << "renewed-" << token.reveal().size();
        std::cerr << "now " << token.renewed().reveal() << '\n';
        throw std::runtime_error("expired");
    },
    sb::param<"token">, sb::param<"file">);

constexpr auto renewing = sb::pipeline<"renewing">(renew);

constexpr auto twice = sb::step<"twice">([](int x) { return 2 * x; }, sb::in<"x">, sb::out<"y">);

constexpr auto native = sb::pipeline<"native">([](sb::graph& g) {
    const auto size = g.add("in_cpp", in_cpp, sb::arg<"token"> = g.param<sb::secret>("key"),
                            sb::arg<"fail"> = g.param<bool>("fail", false))[sb::out<"size">];
    g.output("y", g.add("twice", twice, sb::arg<"x"> = size)[sb::out<"y">]);
});

constexpr auto mapped = sb::pipeline<"mapped">([](sb::graph& g) {
    g.map("in_cpp", in_cpp, sb::arg<"token"> = g.param<sb::secret>("key"),
          sb::arg<"fail"> = {false, false});
});

constexpr auto everywhere = sb::pipeline<"everywhere">([](sb::graph& g) {
    const auto key = g.param<sb::secret>("key");
    const auto fail = sb::arg<"fail"> = g.param<bool>("fail", false);
    g.output("cpp", g.add("in_cpp", in_cpp, sb::arg<"token"> = key, fail)[sb::out<"size">]);
    g.output("python",
             g.add("in_python", in_python, sb::arg<"token"> = key, fail)[sb::out<"size">]);
    g.output("shell",
             g.add("in_shell", in_shell, sb::arg<"api-token"> = key, fail)[sb::out<"size">]);
});

constexpr auto hard_coded = sb::pipeline<"hard_coded">(
    [](sb::graph& g) { g.add("in_cpp", in_cpp, sb::arg<"token"> = "made-up-1f2e3d"); });

struct Database {
    std::string host;
    std::string password;
};

constexpr auto connect = sb::step<"connect">(
    [](const std::string& api_token, const Database& db, int max_token) {
        std::cerr << "using " << api_token << '\n';
        if (max_token > 1) throw std::runtime_error(api_token + " and " + db.password + " failed");
        return max_token;
    },
    sb::param<"api_token">, sb::param<"db">, sb::param<"max_token">, sb::out<"n">);

constexpr auto plain = sb::pipeline<"plain">(connect);

constexpr auto renamed = sb::pipeline<"renamed">([](sb::graph& g) {
    g.add("connect", connect, sb::arg<"api_token"> = g.param<std::string>("login"),
          sb::arg<"db"> = g.param<Database>("db"),
          sb::arg<"max_token"> = g.param<int>("max_token"));
});

} // namespace

int main(int argc, char** argv) {
    if (std::getenv("TEST_HARD_CODED") != nullptr) return sb::run_cli(argc, argv, hard_coded);
    return sb::run_cli(argc, argv, in_cpp, in_python, in_shell, maybe, by_default, renew, renewing,
                       native, mapped, everywhere, plain, renamed);
}
