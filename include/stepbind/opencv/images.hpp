// PNG, JPEG and TIFF files, refusing what OpenCV would drop or convert in silence.
#pragma once

#include <stepbind/opencv/arrays.hpp>

#include <opencv2/imgcodecs.hpp>

namespace stepbind::detail {

/// OpenCV fills in the rest of a JPEG that is cut short. A thumbnail has an end marker too, so the
/// search starts at the image's first scan.
inline bool jpeg_has_its_end(std::string_view bytes) {
    const auto byte = [&](std::size_t i) -> std::size_t {
        return static_cast<unsigned char>(bytes[i]);
    };
    std::size_t at = 2;
    while (at + 4 <= bytes.size() && byte(at) == 0xFF && byte(at + 1) != 0xDA)
        at += byte(at + 1) == 0xFF ? 1 : 2 + (byte(at + 2) << 8 | byte(at + 3));
    return bytes.find("\xFF\xD9", at) != bytes.npos;
}

/// The first value of a tag that holds short numbers, in a TIFF's first page; 0 if it has none.
inline std::size_t tiff_tag(std::string_view bytes, std::size_t tag) {
    const auto number = [&](std::size_t at, std::size_t size) {
        std::size_t value = 0;
        for (std::size_t i = 0; i < size && at + size <= bytes.size(); ++i)
            value = value << 8 |
                    static_cast<unsigned char>(bytes[at + (bytes[0] == 'M' ? i : size - 1 - i)]);
        return value;
    };
    if (number(2, 2) != 42) return 0; // A BigTIFF has another layout.
    const std::size_t page = number(4, 4);
    for (std::size_t entry = page + 2; entry < page + 2 + 12 * number(page, 2); entry += 12)
        if (number(entry, 2) == tag)
            return number(number(entry + 4, 4) > 2 ? number(entry + 8, 4) : entry + 8, 2);
    return 0;
}

inline void check_tiff(source& in, const cv::Mat& image) {
    constexpr std::size_t bits_per_sample = 258;
    constexpr std::size_t samples_per_pixel = 277;
    constexpr std::size_t extra_samples = 338;
    constexpr std::size_t unassociated_alpha = 2;
    if (const std::size_t pages = cv::imcount(in.path(), cv::IMREAD_UNCHANGED); pages > 1)
        fail({"the TIFF has ", pages, " pages; take an sb::file, and call cv::imreadmulti"});
    if (tiff_tag(in.bytes(), bits_per_sample) > 8 * image.elemSize1() ||
        std::cmp_greater(tiff_tag(in.bytes(), samples_per_pixel), image.channels()) ||
        (image.depth() == CV_8U && tiff_tag(in.bytes(), extra_samples) == unassociated_alpha))
        fail({"OpenCV would drop some of this TIFF's bits or channels, or multiply its colours by "
              "its alpha; convert it to PNG or .npy"});
}

inline cv::Mat decode_image(source& in) {
    const std::string_view bytes = in.bytes();
    const bool is_jpeg = bytes.starts_with("\xFF\xD8");
    if (is_jpeg && !jpeg_has_its_end(bytes)) fail({"the JPEG is cut short"});
    if (!std::in_range<int>(bytes.size())) fail({"OpenCV decodes no image of 2 GiB or more"});
    // A JPEG has no alpha to keep, and these flags turn it upright as cv::imread does.
    const int flags = is_jpeg ? cv::IMREAD_ANYCOLOR | cv::IMREAD_ANYDEPTH : cv::IMREAD_UNCHANGED;
    cv::Mat image;
    if (!bytes.empty())
        image = cv::imdecode(
            cv::Mat(1, static_cast<int>(bytes.size()), CV_8U, const_cast<char*>(bytes.data())),
            flags);
    if (image.empty()) fail({"OpenCV cannot decode it as an image"});
    if (bytes.starts_with("II") || bytes.starts_with("MM")) check_tiff(in, image);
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
