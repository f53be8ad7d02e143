// Steps and pipelines for the tests of everyday mishaps.
#pragma once

#include "orders.hpp"

#include <stepbind/stepbind.hpp>

#include <numeric>

namespace mishap {

namespace sb = stepbind;
using Block = sb::tensor<double>;
using sb::arg;
using sb::in;
using sb::out;

struct Picture {
    int process = 0;
};

/// It opens its own file, and prints while that is open, as an image library may.
struct picture_codec {
    static constexpr std::string_view format = "png";
    static constexpr std::array also_loads{"jpg", "pic"};

    void save(const Picture& picture, sb::sink& to) const {
        std::ofstream file(to.path());
        std::cout << "saving" << std::endl;
        std::cerr << "saving" << std::endl;
        file << picture.process;
    }
    Picture load(sb::source&) const { return {}; }
};

constexpr auto paint = sb::step<"paint">(
    [](sb::context& ctx) {
        Block made = ctx.allocate<double>({10'000});
        const sb::file note(ctx.scratch() / "note.txt");
        std::ofstream(note.path()) << "kept";
        obey("paint");
        return std::tuple(Picture{::getpid()}, std::move(made), note);
    },
    out<"image">.via(picture_codec()), out<"zeros">, out<"note">);

constexpr auto add_late = sb::step<"add_late">(
    [](const sb::partitioned<Block>& x) {
        obey("add_late");
        double total = 0;
        for (const Block& part : x) total += std::accumulate(part.begin(), part.end(), 0.0);
        return total;
    },
    in<"x">, out<"total">);

constexpr auto same = sb::step<"same">([](Block x) { return x; }, in<"x">, out<"y">);

constexpr auto late = sb::pipeline<"late">([](sb::graph& g) {
    const auto parts = g.map("same", same, arg<"x"> = g.input<sb::partitioned<Block>>("x"));
    g.output("total", g.add("add_late", add_late, arg<"x"> = parts[out<"y">])[out<"total">]);
});

constexpr auto make_folder = sb::step<"make_folder">(
    [](sb::context& ctx, int x) {
        sb::directory folder(ctx.scratch() / "folder");
        std::filesystem::create_directory(folder.path());
        std::ofstream(folder.path() / "x") << x;
        return folder;
    },
    in<"x">, out<"folder">);

constexpr auto add_folders = sb::step<"add_folders">(
    [](const std::vector<sb::directory>& all) {
        int total = 0;
        for (const sb::directory& folder : all) {
            int x = -1'000'000;
            std::ifstream(folder.path() / "x") >> x;
            total += x;
        }
        return total;
    },
    in<"all">, out<"total">);

constexpr auto folders = sb::pipeline<"folders">([](sb::graph& g) {
    const auto made = g.map("make", make_folder, arg<"x"> = g.input<std::vector<int>>("xs"));
    g.output("total", g.add("add", add_folders, arg<"all"> = made[out<"folder">])[out<"total">]);
});

constexpr auto make_file = sb::step<"make_file">(
    [](sb::context& ctx, const std::string& name) {
        sb::file made(ctx.scratch() / name);
        std::ofstream(made.path()) << name;
        return made;
    },
    sb::param<"name">, out<"f">);

constexpr auto name_file = sb::step<"name_file">(
    [](const sb::file& f) { return f.path().filename().string(); }, in<"f">, out<"called">);

constexpr auto naming = sb::pipeline<"naming">(make_file, name_file).pure();

constexpr auto greedy = sb::pipeline<"greedy">(
    [](sb::graph& g) { g.add("make", make_file, arg<"name"> = "a.txt").cpus(4).gpus(1); });

} // namespace mishap
