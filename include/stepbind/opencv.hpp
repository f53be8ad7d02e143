// OpenCV's matrices, images and small geometric types as the values of ports.
#pragma once

// First, as in cli.hpp.
#include <stepbind/core/refusal.hpp>

#include <stepbind/opencv/arrays.hpp>
#include <stepbind/opencv/geometry.hpp>
#include <stepbind/opencv/images.hpp>
#include <stepbind/step.hpp>

namespace stepbind {
namespace detail {

/// `Matrix` is `cv::Mat` or a `cv::Mat_`.
template <class Matrix>
struct opencv_codec {
    static constexpr std::string_view format = "npy";
    static constexpr std::array also_loads{"png", "jpg", "jpeg", "tif", "tiff"};
    static constexpr bool is_typed = !std::is_same_v<Matrix, cv::Mat>;

    void save(const Matrix& matrix, sink& out) const { save_array(matrix, is_typed, out); }

    Matrix load(source& in) const {
        if constexpr (is_typed) {
            constexpr int type = cv::traits::Type<typename Matrix::value_type>::value;
            return in.format() == "npy" ? load_array(in, CV_MAT_DEPTH(type), CV_MAT_CN(type))
                                        : as_type(decode_image(in), type);
        } else {
            return in.format() == "npy" ? load_array(in, depth_for(in.dtype()), 0)
                                        : decode_image(in);
        }
    }
};

template <class T>
concept opencv_matrix = std::is_same_v<T, cv::Mat> || is_instance<T, cv::Mat_>;

/// What the codecs for image files share. They load whatever a matrix does.
struct image_codec {
    static constexpr std::array also_loads{"npy", "png", "jpg", "jpeg", "tif", "tiff"};

    template <opencv_matrix Matrix>
    Matrix load(source& in) const {
        return opencv_codec<Matrix>().load(in);
    }
};

// OpenCV's functions take these in place of references to matrices.
template <>
struct passing<cv::_InputArray> : passing_as_is<cv::Mat> {};
template <>
struct passing<cv::_OutputArray> : passing_to_change<cv::Mat> {};
template <>
struct passing<cv::_InputOutputArray> : passing_to_change<cv::Mat> {};

} // namespace detail

template <>
struct codec<cv::Mat> : detail::opencv_codec<cv::Mat> {};

template <class Element>
struct codec<cv::Mat_<Element>> : detail::opencv_codec<cv::Mat_<Element>> {};

/// A matrix as a PNG: 8 or 16 unsigned bits, and 1, 3 or 4 channels.
struct png : detail::image_codec {
    static constexpr std::string_view format = "png";

    template <detail::opencv_matrix Matrix>
    void save(const Matrix& image, sink& out) const {
        detail::encode_image(image, format, {CV_8U, CV_16U}, {1, 3, 4}, {}, out);
    }
};

/// A matrix as a JPEG, which loses detail: 8 unsigned bits, and 1 or 3 channels.
struct jpeg : detail::image_codec {
    static constexpr std::string_view format = "jpg";
    int quality = 95; ///< From 0 to 100.

    constexpr jpeg() = default;
    constexpr explicit jpeg(int chosen_quality) : quality(chosen_quality) {}

    template <detail::opencv_matrix Matrix>
    void save(const Matrix& image, sink& out) const {
        detail::encode_image(image, format, {CV_8U}, {1, 3}, {cv::IMWRITE_JPEG_QUALITY, quality},
                             out);
    }
};

/// A matrix as a TIFF: one channel of any depth but CV_16F, or 3 or 4 of CV_8U, CV_16U or CV_32F.
struct tiff : detail::image_codec {
    static constexpr std::string_view format = "tiff";

    template <detail::opencv_matrix Matrix>
    void save(const Matrix& image, sink& out) const {
        // Left to itself, OpenCV writes three channels of floats in a lossy encoding.
        constexpr int lzw = 5;
        const std::vector<int> options{cv::IMWRITE_TIFF_COMPRESSION, lzw};
        if (image.channels() == 1)
            detail::encode_image(image, format,
                                 {CV_8U, CV_8S, CV_16U, CV_16S, CV_32S, CV_32F, CV_64F}, {1},
                                 options, out);
        else
            detail::encode_image(image, format, {CV_8U, CV_16U, CV_32F}, {3, 4}, options, out);
    }
};

} // namespace stepbind
