// Standardises the columns of a matrix that is split into blocks of rows.
#include <stepbind/stepbind.hpp>
#include <stepbind/vineyard.hpp>

#include <cmath>

namespace sb = stepbind;
using Block = sb::tensor<double>;

struct Moments {
    double rows = 0;
    std::vector<double> mean;
    std::vector<double> squares; // Of the deviations from the mean
};

Moments measure(const Block& block) {
    if (block.rank() != 2) throw sb::error("expected a matrix", sb::exit_code::bad_input);
    const std::size_t rows = block.shape()[0];
    const std::size_t columns = block.shape()[1];
    Moments moments{static_cast<double>(rows), std::vector<double>(columns),
                    std::vector<double>(columns)};
    for (std::size_t i = 0; i < rows; ++i)
        for (std::size_t j = 0; j < columns; ++j) moments.mean[j] += block(i, j) / moments.rows;
    for (std::size_t i = 0; i < rows; ++i)
        for (std::size_t j = 0; j < columns; ++j)
            moments.squares[j] += std::pow(block(i, j) - moments.mean[j], 2);
    return moments;
}

// Pooled by Chan's formula, which keeps its precision when the mean dwarfs the spread.
std::pair<std::vector<double>, std::vector<double>> pool(const std::vector<Moments>& blocks) {
    if (blocks.empty()) throw sb::error("the matrix has no parts", sb::exit_code::bad_input);
    const std::size_t columns = blocks[0].mean.size();
    Moments all{0, std::vector<double>(columns), std::vector<double>(columns)};
    for (const Moments& block : blocks) {
        if (block.mean.size() != columns)
            throw sb::error("split the matrix by rows only", sb::exit_code::bad_input);
        const double share = block.rows > 0 ? block.rows / (all.rows + block.rows) : 0;
        for (std::size_t j = 0; j < columns; ++j) {
            const double shift = block.mean[j] - all.mean[j];
            all.squares[j] += block.squares[j] + shift * shift * all.rows * share;
            all.mean[j] += shift * share;
        }
        all.rows += block.rows;
    }
    for (double& value : all.squares) value = std::sqrt(value / all.rows);
    return {all.mean, all.squares};
}

Block rescale(sb::context& ctx, const Block& block, std::span<const double> mean,
              std::span<const double> deviation) {
    Block scaled = ctx.allocate<double>(block.shape());
    for (std::size_t i = 0; i < block.shape()[0]; ++i)
        for (std::size_t j = 0; j < mean.size(); ++j)
            scaled(i, j) = deviation[j] > 0 ? (block(i, j) - mean[j]) / deviation[j] : 0;
    return scaled;
}

constexpr auto moments = sb::step<"moments">(measure, sb::in<"block">, sb::out<"moments">);
constexpr auto combine =
    sb::step<"combine">(pool, sb::in<"blocks">, sb::out<"mean">, sb::out<"deviation">);
constexpr auto scale = sb::step<"scale">(rescale, sb::in<"block">, sb::in<"mean">,
                                         sb::in<"deviation">, sb::out<"scaled">);

constexpr auto standardise =
    sb::pipeline<"standardise">([](sb::graph& g) {
        const auto matrix = g.input<sb::partitioned<Block>>("matrix");
        const auto measured = g.map("moments", moments, sb::arg<"block"> = matrix);
        const auto pooled =
            g.add("combine", combine, sb::arg<"blocks"> = measured[sb::out<"moments">]);
        const auto scaled = g.map("scale", scale, sb::arg<"block"> = matrix,
                                  sb::arg<"mean"> = pooled[sb::out<"mean">],
                                  sb::arg<"deviation"> = pooled[sb::out<"deviation">]);
        g.output("mean", pooled[sb::out<"mean">]);
        g.output("scaled", scaled[sb::out<"scaled">]);
    }).pure();

int main(int argc, char** argv) {
    return sb::run_cli(argc, argv, sb::vineyard_store{}, standardise);
}
