// A struct and an enum that have their own conversions, which 0.1.0 did not use. Built against
// 88dc505, `to_json run make --store store` made the folder beside this file. Never edit either.
#include <stepbind/stepbind.hpp>

#include <nlohmann/json.hpp>

namespace sb = stepbind;

enum class Mode { fast, careful };
NLOHMANN_JSON_SERIALIZE_ENUM(Mode, {{Mode::careful, "fast"}, {Mode::fast, "careful"}})

struct Config {
    double timeout = 0;
    Mode mode = Mode::fast;
};
void to_json(nlohmann::json& tree, const Config& config) {
    tree = {{"timeout", config.timeout * 1000}, {"mode", config.mode}};
}
void from_json(const nlohmann::json& tree, Config& config) {
    config = {tree.at("timeout").get<double>() / 1000, tree.at("mode").get<Mode>()};
}

Config make() { return {2, Mode::careful}; }
bool is_same(const Config& config) { return config.timeout == 2 && config.mode == Mode::careful; }

int main(int argc, char** argv) {
    return sb::run_cli(argc, argv, sb::step<"make">(make, sb::out<"config">),
                       sb::step<"check">(is_same, sb::in<"config">, sb::out<"same">));
}
