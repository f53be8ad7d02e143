// Every name of release 0.1.0's Arrow, Eigen and Vineyard headers. Never edit this.
#include <stepbind/arrow.hpp>
#include <stepbind/eigen.hpp>
#include <stepbind/stepbind.hpp>
#include <stepbind/vineyard.hpp>

namespace sb = stepbind;

struct Row {
    int id = 0;
};

struct Image {
    int width = 0;
};

struct image_codec {
    static constexpr std::string_view format = "json";
    static constexpr std::array also_loads{"demo::Image"};

    void save(const Image& image, sb::sink& out) const {
        const auto object = sb::vineyard_builder::of(out, "demo::Image");
        if (!object) return out.put(image.width);
        object->set("width", image.width);
    }
    Image load(sb::source& in) const {
        const auto object = sb::vineyard_object::of(in);
        return {object && !object->type_name().empty() ? object->get<int>("width") : in.as<int>()};
    }
};

constexpr auto make =
    sb::step<"make">(
        [] {
            const std::vector<Row> rows{{1}, {2}};
            return std::tuple(rows, rows, Eigen::VectorXd(Eigen::VectorXd::Ones(3)), Image{10});
        },
        sb::out<"a">.via(sb::arrow_ipc{}), sb::out<"b">, sb::out<"v">, sb::out<"image">)
        .with(sb::parquet{}, image_codec{});

constexpr auto use =
    sb::step<"use">(
        [](const std::vector<Row>& a, const std::shared_ptr<arrow::Table>& b,
           const Eigen::Ref<const Eigen::VectorXd>& v, const Eigen::Map<const Eigen::VectorXd>& w,
           Image image) {
            return a.at(1).id + static_cast<int>(b->num_rows()) + v.dot(w) + image.width;
        },
        sb::in<"a">, sb::in<"b">, sb::in<"v">, sb::in<"w">, sb::in<"image">, sb::out<"sum">)
        .with(sb::parquet{}, image_codec{});

int main(int argc, char** argv) { return sb::run_cli(argc, argv, sb::vineyard_store{}, make, use); }
