#include <stepbind/cli.hpp>
namespace sb = stepbind;

struct Reading {
    std::string sensor;
    std::optional<double> celsius;
};

std::tuple<std::vector<std::string>, int> find_hot(const std::vector<Reading>& rows, double limit) {
    std::vector<std::string> hot;
    int missing = 0;
    for (const Reading& row : rows) {
        if (!row.celsius)
            ++missing;
        else if (*row.celsius > limit)
            hot.push_back(row.sensor);
    }
    return {hot, missing};
}

constexpr auto screen = sb::step<"screen">(find_hot, sb::in<"readings">, sb::param<"limit">(30.0),
                                           sb::out<"hot">, sb::out<"missing">);

int main(int argc, char** argv) { return sb::run_cli(argc, argv, screen); }
