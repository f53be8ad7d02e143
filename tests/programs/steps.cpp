// Steps for the tests that drive a program from outside.
#include "parameter_steps.hpp"

#include <stepbind/runtime/os/trees.hpp>
#include <stepbind/stepbind.hpp>
#include <stepbind/vineyard.hpp>

#include <nlohmann/json.hpp>

#include <clocale>
#include <cmath>
#include <complex>
#include <fstream>
#include <iostream>
#include <numeric>
#include <set>
#include <thread>

namespace {

namespace sb = stepbind;
using namespace parameter_steps;

constexpr auto divide = sb::step<"divide">(
    [](double a, double b) {
        return std::pair(a / b, std::isfinite(a / b) ? static_cast<std::int64_t>(a / b) : 0);
    },
    sb::in<"a">, sb::in<"b">, sb::out<"real">, sb::out<"whole">);

constexpr auto total = sb::step<"total">(
    [](const std::vector<sb::tensor<double>>& arrays, const optional<sb::tensor<double>>& extra,
       double scale) {
        std::vector<double> sums;
        for (const auto& array : arrays)
            sums.push_back(scale *
                           std::accumulate(array.begin(), array.end(), extra ? extra->at(0) : 0.0));
        const double sum = std::accumulate(sums.begin(), sums.end(), 0.0);
        return std::tuple(sums, sum, sb::metrics{{"count", static_cast<double>(arrays.size())}});
    },
    sb::in<"arrays">, sb::in<"extra">, sb::param<"scale">(1),
    sb::out<"sums">.as_artifact("Dataset"), sb::out<"sum">, sb::out<"figures">);

template <sb::fixed_string Name, class T>
constexpr auto copy = sb::step<Name>([](T x) { return x; }, sb::in<"x">, sb::out<"y">);

struct Row {
    std::int64_t id = 0;
    optional<double> mass;
    optional<std::string> name;
};

struct Spectrum {
    optional<std::string> a, b, c, key, val, first, last, address, city, zip;
};

struct Rich {
    std::map<int, std::string> names;
    std::chrono::sys_days day;
    std::chrono::sys_time<std::chrono::microseconds> at;
    std::chrono::milliseconds took;
    sb::tensor<float> grid;
    std::vector<std::uint8_t> raw;
};

struct Image {
    int width = 0;
    sb::tensor<std::uint8_t> pixels;
};

struct image_codec {
    static constexpr std::string_view format = "npy";
    static constexpr std::array also_loads{"demo::Image"};

    void save(const Image& image, sb::sink& out) const {
        const auto object = sb::vineyard_builder::of(out, "demo::Image");
        if (!object) return out.put(image.pixels);
        object->set("width", image.width);
        object->set("pixels", image.pixels);
    }
    Image load(sb::source& in) const {
        const auto object = sb::vineyard_object::of(in).value();
        return {object.get<int>("width"), object.get<sb::tensor<std::uint8_t>>("pixels")};
    }
};

constexpr auto peek =
    sb::step<"peek">([](std::span<const std::uint8_t> x, std::size_t at) { return int{x[at]}; },
                     sb::in<"x">, sb::param<"at">, sb::out<"element">);

constexpr auto fill = sb::step<"fill">(
    [](sb::context& ctx, std::size_t size, bool fail) {
        auto filled = ctx.allocate<std::uint8_t>({size});
        filled(size - 1) = 7;
        if (fail) throw std::runtime_error("as asked");
        return filled;
    },
    sb::param<"size">, sb::param<"fail">(false), sb::out<"x">);

constexpr auto both = sb::step<"both">([](const sb::tensor<double>& x) { return std::tie(x, x); },
                                       sb::in<"x">, sb::out<"y">, sb::out<"z">);

constexpr auto patient = sb::step<"patient">(
    [](sb::context& ctx, bool listen) {
        for (int i = 0; i <= 1000; ++i) ctx.progress(i, 1000, "a\x1b[31m");
        if (listen) ctx.stop_requested();
        std::cerr << "waiting" << std::endl;
        for (int i = 0; i < 3000 && !(listen && ctx.stop_requested()); ++i)
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        return 1;
    },
    sb::param<"listen">, sb::out<"one">);

/// One output of each kind, all marked with one generation.
constexpr auto write_set = sb::step<"write_set">(
    [](sb::context& ctx, int generation) {
        const auto folder = ctx.scratch() / "tree";
        const auto note = ctx.scratch() / (generation % 2 == 0 ? "note.txt" : "note.md");
        sb::detail::make_folders(folder / "deep"); // Unlike std::filesystem, it survives EINTR.
        for (const auto& path : {note, folder / "a", folder / "deep/b"})
            sb::detail::write_file(path, std::to_string(generation));
        auto array = ctx.allocate<int>({20'000});
        std::fill(array.begin(), array.end(), generation);
        auto parts = ctx.parts<sb::tensor<int>>();
        for (int i = 0; i < 2; ++i) parts.add(sb::tensor<int>({1}, {generation}));
        return std::tuple(generation, sb::file(note), std::move(array), sb::directory(folder),
                          std::move(parts));
    },
    sb::param<"generation">, sb::out<"number">, sb::out<"note">, sb::out<"array">, sb::out<"tree">,
    sb::out<"parts">);

/// Prints every generation that it finds, which should be one.
constexpr auto read_set = sb::step<"read_set">(
    [](int number, const sb::file& note, std::span<const int> array, const sb::directory& tree,
       const sb::partitioned<sb::tensor<int>>& parts) {
        std::set<int> found{number, array.front(), array.back(), parts.load(0)(0),
                            parts.load(1)(0)};
        for (const auto& path : {note.path(), tree.path() / "a", tree.path() / "deep/b"}) {
            int generation = -1;
            std::ifstream(path) >> generation;
            found.insert(generation);
        }
        for (const int generation : found) std::cout << generation << '\n';
    },
    sb::in<"number">, sb::in<"note">, sb::in<"array">, sb::in<"tree">, sb::in<"parts">);

} // namespace

int main(int argc, char** argv) {
    if (const char* locale = std::getenv("TEST_LOCALE");
        locale != nullptr && std::setlocale(LC_ALL, locale) == nullptr)
        return 99;
    return sb::run_cli(
        argc, argv, sb::vineyard_store(), params, awkward, labelled, divide, total, peek, fill,
        both, patient, write_set, read_set, copy<"bools", sb::tensor<bool>>,
        copy<"ints", sb::tensor<int>>, copy<"longs", sb::tensor<std::int64_t>>,
        copy<"floats", sb::tensor<float>>, copy<"doubles", sb::tensor<double>>,
        copy<"complexes", sb::tensor<std::complex<double>>>, copy<"number", double>,
        copy<"parts", sb::partitioned<sb::tensor<double>>>,
        copy<"table_parts", sb::partitioned<std::vector<Row>>>, copy<"table", std::vector<Row>>,
        copy<"spectrum", std::vector<Spectrum>>, copy<"any", nlohmann::json>,
        copy<"file", sb::file>, copy<"folder", sb::directory>,
        copy<"mixed", std::vector<std::variant<int, std::string>>>.with(sb::kale()),
        copy<"rich", Rich>.with(sb::kale()), copy<"image", Image>.with(image_codec()));
}
