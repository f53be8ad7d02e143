// The hello step on C++26, where the function's own names are the ports' names.
#include <stepbind/reflect.hpp>
#include <stepbind/stepbind.hpp>
namespace sb = stepbind;

struct Reading {
    std::string sensor;
    std::optional<double> celsius;
};

struct Findings {
    std::vector<std::string> hot;
    int missing = 0;
};

Findings screen(const std::vector<Reading>& readings, double limit) {
    Findings found;
    for (const Reading& row : readings) {
        if (!row.celsius)
            ++found.missing;
        else if (*row.celsius > limit)
            found.hot.push_back(row.sensor);
    }
    return found;
}

constexpr auto step = sb::reflect<^^screen>(sb::param<"limit">(30.0));

int main(int argc, char** argv) { return sb::run_cli(argc, argv, step); }
