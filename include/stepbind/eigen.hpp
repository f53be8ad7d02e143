// Eigen matrices as .npy tensors. A Map or a Ref input of a vector, or of a row-major matrix, is a
// view of the stored file.
#pragma once

// First, as in cli.hpp.
#include <stepbind/core/refusal.hpp>
#include <stepbind/step.hpp>

#include <Eigen/Core>

namespace stepbind {
namespace detail {

template <class Matrix>
struct eigen_codec {
    using scalar = typename Matrix::Scalar;
    using row_major = Eigen::Matrix<scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    static constexpr bool is_vector = Matrix::IsVectorAtCompileTime;
    static constexpr bool is_laid_out_as_stored = is_vector || Matrix::IsRowMajor;

    using stored_as = tensor<scalar>;
    static constexpr std::string_view format = "npy";
    static constexpr std::array also_loads{"json", "parts"};

    void save(const Matrix& matrix, sink& out) const {
        const auto rows = static_cast<std::size_t>(matrix.rows());
        const auto columns = static_cast<std::size_t>(matrix.cols());
        const row_major reordered = is_laid_out_as_stored ? row_major() : row_major(matrix);
        out.put_tensor<scalar>(
            is_vector ? std::vector{rows * columns} : std::vector{rows, columns},
            {is_laid_out_as_stored ? matrix.data() : reordered.data(), rows * columns});
    }

    Matrix load(source& in) const { return view_of(in.as<stored_as>()); }

    static Eigen::Map<const row_major> view_of(const stored_as& values) {
        std::vector<Eigen::Index> shape(values.shape().begin(), values.shape().end());
        if (is_vector && shape.size() == 1)
            shape.insert(shape.begin() + (Matrix::ColsAtCompileTime == 1 ? 1 : 0), 1);
        const auto allows = [](Eigen::Index size, int fixed, int most) {
            return (fixed == Eigen::Dynamic || size == fixed) &&
                   (most == Eigen::Dynamic || size <= most);
        };
        if (shape.size() != 2 ||
            !allows(shape[0], Matrix::RowsAtCompileTime, Matrix::MaxRowsAtCompileTime) ||
            !allows(shape[1], Matrix::ColsAtCompileTime, Matrix::MaxColsAtCompileTime))
            throw error("the shape " + spell_extents(values.shape()) +
                        " does not fit the declared matrix");
        return {values.data(), shape[0], shape[1]};
    }
};

template <class View, class Matrix>
struct eigen_view_codec : eigen_codec<Matrix> {
    View load(source& in) const {
        const auto& values = in.keep(in.as<typename eigen_codec<Matrix>::stored_as>());
        const auto view = eigen_codec<Matrix>::view_of(values);
        const auto* first =
            eigen_codec<Matrix>::is_laid_out_as_stored ? view.data() : in.keep(Matrix(view)).data();
        return Eigen::Map<const Matrix>(first, view.rows(), view.cols());
    }
};

} // namespace detail

template <class Scalar, int... Sizes>
struct codec<Eigen::Matrix<Scalar, Sizes...>>
    : detail::eigen_codec<Eigen::Matrix<Scalar, Sizes...>> {};

template <class Matrix>
struct codec<Eigen::Map<const Matrix>>
    : detail::eigen_view_codec<Eigen::Map<const Matrix>, Matrix> {};

template <class Matrix, class Stride>
struct codec<Eigen::Ref<const Matrix, 0, Stride>>
    : detail::eigen_view_codec<Eigen::Ref<const Matrix, 0, Stride>, Matrix> {};

} // namespace stepbind
