// PNG, JPEG and TIFF files, refusing what OpenCV would drop or convert in silence.
#pragma once

#include <stepbind/opencv/arrays.hpp>
#include <stepbind/opencv/jpeg_check.hpp>
#include <stepbind/opencv/tiff_check.hpp>

#include <opencv2/imgcodecs.hpp>

namespace stepbind::detail {

inline cv::Mat decode_image(source& in) {
    const std::string_view bytes = in.bytes();
    const bool is_jpeg = bytes.starts_with("\xFF\xD8");
    if (!std::in_range<int>(bytes.size())) fail({"OpenCV decodes no image of 2 GiB or more"});
    // A JPEG has no alpha to keep, and these flags turn it upright as cv::imread does.
    const int flags = is_jpeg ? cv::IMREAD_ANYCOLOR | cv::IMREAD_ANYDEPTH : cv::IMREAD_UNCHANGED;
    cv::Mat image;
    if (!bytes.empty())
        image = cv::imdecode(
            cv::Mat(1, static_cast<int>(bytes.size()), CV_8U, const_cast<char*>(bytes.data())),
            flags);
    if (is_jpeg && !image.empty()) jpeg_check{bytes};
    if (image.empty()) fail({"OpenCV cannot decode it as an image"});
    if (bytes.starts_with("II") || bytes.starts_with("MM")) tiff_check(in.path(), image);
    return image;
}

/// `image` with the declared type, if every value survives.
inline cv::Mat as_type(const cv::Mat& image, int type) {
    if (image.type() == type) return image;
    cv::Mat converted;
    cv::Mat back;
    image.convertTo(converted, CV_MAT_DEPTH(type));
    converted.convertTo(back, image.depth());
    if (converted.type() != type || !std::equal(image.datastart, image.dataend, back.datastart))
        fail({"the image is ", cv::typeToString(image.type()), ", which does not fit the declared ",
              cv::typeToString(type)});
    return converted;
}

inline void encode_image(const cv::Mat& image, std::string_view format,
                         std::initializer_list<int> depths, std::initializer_list<int> channels,
                         const std::vector<int>& options, sink& out) {
    if (image.empty() || image.dims != 2 ||
        std::count(depths.begin(), depths.end(), image.depth()) == 0 ||
        std::count(channels.begin(), channels.end(), image.channels()) == 0)
        fail({"a .", format, " file cannot hold ", image.empty() ? "an empty " : "a ",
              cv::typeToString(image.type()), " matrix of ", image.dims,
              " dimensions; convert it, or leave out the .via to save it as .npy"});
    std::vector<std::uint8_t> encoded;
    if (!cv::imencode(concat({".", format}), image, encoded, options))
        fail({"OpenCV could not encode it as .", format});
    out.write({reinterpret_cast<const char*>(encoded.data()), encoded.size()});
}

} // namespace stepbind::detail
