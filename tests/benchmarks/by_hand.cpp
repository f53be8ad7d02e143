// The hello step written by hand over nlohmann_json: the yardstick for compile times.
#include <nlohmann/json.hpp>

#include <fstream>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

struct Reading {
    std::string sensor;
    std::optional<double> celsius;
};

void from_json(const nlohmann::json& object, Reading& row) {
    object.at("sensor").get_to(row.sensor);
    if (!object.at("celsius").is_null()) row.celsius = object.at("celsius").get<double>();
}

int main(int argc, char** argv) try {
    if (argc != 4) return 2;
    std::ifstream input(argv[1]);
    const auto rows = nlohmann::json::parse(input).get<std::vector<Reading>>();
    const double limit = std::stod(argv[2]);
    std::vector<std::string> hot;
    int missing = 0;
    for (const Reading& row : rows) {
        if (!row.celsius)
            ++missing;
        else if (*row.celsius > limit)
            hot.push_back(row.sensor);
    }
    std::ofstream(std::string(argv[3]) + "/hot.json") << nlohmann::json(hot);
    std::ofstream(std::string(argv[3]) + "/missing.json") << nlohmann::json(missing);
} catch (const std::exception& cause) {
    std::cerr << cause.what() << '\n';
    return 1;
}
