// The C++ step between prepare.py and report.py: a least-squares fit of sales on temperature and
// price.
#include <stepbind/arrow.hpp>
#include <stepbind/eigen.hpp>
#include <stepbind/stepbind.hpp>

#include <Eigen/Cholesky>

namespace sb = stepbind;

using Features = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Day {
    std::chrono::sys_days date;
    double sales = 0;
};

struct Settings {
    double ridge = 0;
};

struct Residual {
    std::chrono::sys_days date;
    double residual = 0;
};

struct Fit {
    Eigen::VectorXd weights;
    std::vector<Residual> residuals;
    double rmse = 0;
};

Fit least_squares(const Eigen::Map<const Features>& features, const std::vector<Day>& days,
                  const Settings& settings) {
    if (days.empty() || std::ssize(days) != features.rows())
        throw std::runtime_error("each day needs one row of features");
    Eigen::VectorXd sales(features.rows());
    for (Eigen::Index i = 0; const Day& day : days) sales[i++] = day.sales;
    Eigen::MatrixXd gram = features.transpose().lazyProduct(features);
    gram.diagonal().array() += settings.ridge;

    Fit fit;
    fit.weights = gram.ldlt().solve(features.transpose().lazyProduct(sales));
    const Eigen::VectorXd errors = sales - features.lazyProduct(fit.weights);
    for (Eigen::Index i = 0; const Day& day : days)
        fit.residuals.push_back({day.date, errors[i++]});
    fit.rmse = std::sqrt(errors.squaredNorm() / static_cast<double>(days.size()));
    return fit;
}

// Tables as Parquet, and other plain values as the pickles that Kale loads.
constexpr auto regress =
    sb::step<"regress">(least_squares, sb::in<"features">, sb::in<"days">, sb::in<"settings">,
                        sb::field<"weights">, sb::field<"residuals">, sb::field<"rmse">)
        .with(sb::parquet{}, sb::kale{});

int main(int argc, char** argv) { return sb::run_cli(argc, argv, regress); }
