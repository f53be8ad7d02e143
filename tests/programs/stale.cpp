// Steps that read more than their ports. Each one first obeys the test's orders, by its own name.
#include "orders.hpp"

#include <stepbind/stepbind.hpp>
#include <stepbind/vineyard.hpp>

#include <boost/describe.hpp>
#include <nlohmann/json.hpp>

#include <fstream>
#include <sstream>

namespace sb = stepbind;
namespace fs = std::filesystem;
using sb::arg;

struct Recipe {
    std::vector<fs::path> paths;
    std::string note;
    std::vector<Recipe> parts;
    const char* unset = nullptr;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Recipe, paths, note, parts)

/// Its path is in no JSON, and it cannot be saved.
struct Named {
    fs::path path;
};
inline void from_json(const nlohmann::json& given, Named& named) {
    named.path = given.at("stem").get<std::string>() + ".txt";
}

/// Only its JSON shows its path.
class Sealed {
public:
    const fs::path& path() const { return path_; }
    friend void from_json(const nlohmann::json& given, Sealed& into) { given.get_to(into.path_); }

private:
    fs::path path_;
};

/// Its path has a default, which only `to_json` shows.
class Lining {
public:
    const fs::path& path() const { return path_; }
    NLOHMANN_DEFINE_TYPE_INTRUSIVE_WITH_DEFAULT(Lining, path_, layers_)

private:
    fs::path path_ = "config.txt";
    int layers_ = 1;
};

/// The list of its fields leaves out its path.
class Wrapping {
public:
    const fs::path& path() const { return path_; }
    NLOHMANN_DEFINE_TYPE_INTRUSIVE(Wrapping, path_, note_)

private:
    fs::path path_;
    std::string note_;
    BOOST_DESCRIBE_CLASS(Wrapping, (), (), (), (note_))
};

struct Parcel {
    Sealed sealed;
    std::string note;
    std::optional<Lining> lining;
};

template <>
struct sb::codec<Recipe> : sb::nlohmann_json {};
template <>
struct sb::codec<Named> : sb::nlohmann_json {};
template <>
struct sb::codec<Wrapping> : sb::nlohmann_json {};

namespace {

constexpr auto text = sb::out<"text">;

std::string content_of(const fs::path& path) {
    std::ostringstream all;
    all << std::ifstream(fs::is_directory(path) ? path / "a.txt" : path).rdbuf();
    return all.str();
}

std::string read_file(const fs::path& path) {
    obey("read");
    std::string content = content_of(path);
    obey("after");
    return content;
}

std::string read_settings() {
    const char* const site = std::getenv("SITE");
    return read_file("config.txt") + (site != nullptr ? site : "nowhere");
}

struct Sources {
    std::optional<fs::path> first;
    std::map<std::string, std::vector<fs::path>> others;
};

std::string read_all(const Sources& sources) {
    std::string all = sources.first ? read_file(*sources.first) : "";
    for (const auto& [name, paths] : sources.others)
        for (const fs::path& path : paths) all += content_of(path);
    return all;
}

constexpr auto settings = sb::step<"settings">(read_settings, text);
constexpr auto by_path = sb::step<"by_path">(read_file, sb::param<"path">("config.txt"), text);
constexpr auto shout = sb::step<"shout">(
    [](const std::string& given) {
        obey("shout");
        return given + "!";
    },
    sb::in<"text">, sb::out<"loud">);
constexpr auto name_file =
    sb::step<"name_file">([] { return fs::path("config.txt"); }, sb::out<"path">);
constexpr auto shell = sb::step<"shell">(
    sb::command<std::string()>("sh", "job.sh", "--config=config.txt", ".").stdout_to("text"), text);
constexpr auto line =
    sb::step<"line">(sb::command<std::string(std::string)>("sh", "-c", "{line}").stdout_to("text"),
                     sb::param<"line">, text);
constexpr auto on_file = sb::step<"on_file">(
    sb::command<sb::file(const sb::file&)>("sh", "job.sh", "{given}", "{made}.txt"),
    sb::in<"given">, sb::out<"made">);
constexpr auto follow = sb::step<"follow">(
    [](const Recipe& recipe) { return read_file(recipe.paths.at(0)); }, sb::param<"recipe">, text);
constexpr auto named = sb::step<"named">([](const Named& given) { return read_file(given.path); },
                                         sb::param<"named">, text);
constexpr auto unpack = sb::step<"unpack">(
    [](const Parcel& parcel) {
        return read_file(parcel.lining ? parcel.lining->path() : parcel.sealed.path());
    },
    sb::param<"parcel">, text);
constexpr auto unwrap = sb::step<"unwrap">(
    [](const Wrapping& given) { return read_file(given.path()); }, sb::param<"wrapping">, text);
constexpr auto script =
    sb::step<"script">(sb::python<std::string(int)>("script.py", "main"), sb::param<"n">(0), text);

constexpr auto each = sb::pipeline<"each">([](sb::graph& g) {
    const auto paths = g.param<std::vector<fs::path>>("paths");
    g.output("texts", g.map("read", by_path, arg<"path"> = paths).batch(8)[text]);
});
constexpr auto scripts = sb::pipeline<"scripts">([](sb::graph& g) {
    g.output("texts", g.map("script", script, arg<"n"> = {1, 2, 3}).batch(2)[text]);
});

constexpr auto count_up = sb::step<"count_up">(
    [](std::optional<int> count) {
        obey("count");
        return count.value_or(0) + 1;
    },
    sb::in<"count">, sb::out<"count">);

constexpr auto counting = sb::pipeline<"counting">([](sb::graph& g) {
    const auto count = g.input<std::optional<int>>("count");
    g.output("count", g.add("up", count_up, arg<"count"> = count)[sb::out<"count">]);
});

} // namespace

int main(int argc, char** argv) {
    return sb::run_cli(
        argc, argv, sb::vineyard_store(), sb::pipeline<"unmarked">(settings, shout),
        sb::pipeline<"declared">(settings.depends_on("config.txt").pure().env("SITE")),
        sb::pipeline<"declared_unmarked">(settings.env("SITE").depends_on("config.txt")),
        sb::pipeline<"folder">(
            sb::step<"folder">([] { return read_file("lib"); }, text).depends_on("lib"))
            .pure(),
        sb::pipeline<"path">(by_path).pure(), sb::pipeline<"path_unmarked">(by_path),
        sb::pipeline<"wired_path">(name_file, by_path).pure(),
        sb::pipeline<"nested">(sb::step<"nested">(read_all, sb::param<"sources">, text)).pure(),
        each.pure(), sb::pipeline<"rate">(settings.version("1").pure()),
        sb::pipeline<"shared_rate">(settings.version("1", "the lab").pure()),
        sb::pipeline<"shell">(shell).pure(), sb::pipeline<"shell_unmarked">(shell),
        sb::pipeline<"line">(line).pure(), sb::pipeline<"on_file">(on_file),
        sb::pipeline<"recipe">(follow).pure(), sb::pipeline<"from_stem">(named).pure(),
        sb::pipeline<"parcel">(unpack).pure(), sb::pipeline<"wrapped">(unwrap).pure(),
        sb::pipeline<"python">(script, shout).pure(), sb::pipeline<"python_unmarked">(script),
        sb::pipeline<"python_folder">(script.depends_on("lib").pure()), scripts.pure(), counting);
}
