// Other libraries' functions and classes, wrapped as they are.
#include <stepbind/opencv.hpp>
#include <stepbind/stepbind.hpp>

#include <boost/outcome.hpp>
#include <boost/system/result.hpp>
#include <google/protobuf/util/time_util.h>
#include <opencv2/imgproc.hpp>
#include <tl/expected.hpp>

#include <fstream>

namespace sb = stepbind;
using google::protobuf::Timestamp;
using google::protobuf::util::TimeUtil;
using sb::in, sb::in_out, sb::out, sb::out_param, sb::param;

template <>
struct sb::codec<Timestamp> {
    static constexpr std::string_view format = "pb";
    void save(const Timestamp& message, sb::sink& to) const {
        to.write(message.SerializeAsString());
    }
    Timestamp load(sb::source& from) const {
        Timestamp message;
        if (!message.ParseFromString(std::string(from.bytes())))
            throw sb::error("it is no Timestamp");
        return message;
    }
};

namespace {

constexpr auto median =
    sb::step<"median">(cv::medianBlur, in<"image">, out_param<"blurred">, param<"size">(3));
constexpr auto resize =
    sb::step<"resize">(cv::resize, in<"blurred">, out_param<"resized">.via(sb::png()),
                       param<"size">([] { return cv::Size(8, 6); }), param<"fx">(0.0),
                       param<"fy">(0.0), param<"interpolation">(int{cv::INTER_AREA}));
constexpr auto threshold =
    sb::step<"threshold">(cv::threshold, in<"image">, out_param<"mask">, param<"level">(0.0),
                          param<"high">(255.0), param<"type">(int{cv::THRESH_OTSU}), out<"chosen">);
constexpr auto frame = sb::step<"frame">(
    sb::overload<cv::InputOutputArray, cv::Rect, const cv::Scalar&, int, int, int>(cv::rectangle),
    in_out<"image">, param<"box">, param<"colour">, param<"thickness">(1), param<"line">(8),
    param<"shift">(0));
constexpr auto bounds = sb::step<"bounds">(cv::boundingRect, in<"mask">, out<"box">);
constexpr auto total = sb::step<"total">(cv::sum, in<"image">, out<"sums">);
constexpr auto channels = sb::step<"channels">(&cv::Mat::channels, in<"image">, out<"count">);
constexpr auto contains =
    sb::step<"contains">(&cv::Rect::contains, param<"box">, param<"point">, out<"inside">);

constexpr auto parse_time =
    sb::step<"parse_time">(sb::overload<const std::string&, Timestamp*>(TimeUtil::FromString),
                           param<"text">, out_param<"time">, out<"ok">);
constexpr auto set_nanos =
    sb::step<"set_nanos">(&Timestamp::set_nanos, in_out<"time">, param<"nanos">);
constexpr auto seconds = sb::step<"seconds">(&Timestamp::seconds, in<"time">, out<"seconds">);

cv::Mat same(const cv::Mat& image) { return image; }
constexpr auto copy = sb::step<"copy">(same, in<"image">, out<"copy">);
constexpr auto to_png = sb::step<"png">(same, in<"image">, out<"copy">.via(sb::png()));
constexpr auto to_jpeg = sb::step<"jpeg">(same, in<"image">, out<"copy">.via(sb::jpeg(80)));
constexpr auto to_tiff = sb::step<"tiff">(same, in<"image">, out<"copy">.via(sb::tiff()));
constexpr auto colours =
    sb::step<"colours">([](const cv::Mat3f& image) { return image; }, in<"image">, out<"copy">);
constexpr auto volume =
    sb::step<"volume">([](const cv::Mat1f& image) { return std::pair(image, image.dims); },
                       in<"image">, out<"copy">, out<"dims">);
constexpr auto cube = sb::step<"cube">(
    [] { return cv::Mat(std::vector{2, 2, 2}, CV_8U, cv::Scalar()); }, out<"cube">);
/// OpenCV 5 has depths beyond 7, and OpenCV 4 cannot make a matrix of one.
constexpr auto depth_size = sb::step<"depth_size">(
    [](int depth) { return sb::detail::dtype_of_depth(depth).size; }, param<"depth">, out<"size">);
constexpr auto corner = sb::step<"corner">([](const cv::Mat& image) { return image({1, 1, 2, 2}); },
                                           in<"image">, out<"copy">);

/// The file that a matrix's elements are mapped from.
std::string mapped_from(const cv::Mat& image) {
    const auto address = reinterpret_cast<std::uintptr_t>(image.data);
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);)
        if (std::stoull(line, nullptr, 16) <= address &&
            address < std::stoull(line.substr(line.find('-') + 1), nullptr, 16))
            return line.substr(line.rfind('/') + 1);
    return {};
}
constexpr auto mapped = sb::step<"mapped">(mapped_from, in<"image">, out<"file">);

constexpr auto outlives = sb::step<"outlives">(
    [](const std::string& folder) {
        const auto image = sb::load<cv::Mat>(sb::directory_store(folder), "image");
        return cv::sum(image)[0];
    },
    param<"folder">, out<"sum">);

tl::expected<std::pair<int, int>, std::string> halves(int n) {
    if (n < 0) return tl::make_unexpected("it is negative");
    return std::pair(n / 2, n - n / 2);
}
tl::expected<void, std::errc> check_sign(int n) {
    if (n < 0) return tl::make_unexpected(std::errc::argument_out_of_domain);
    return {};
}
boost::system::result<int> with_system(int n) {
    if (n < 0) return make_error_code(boost::system::errc::permission_denied);
    return n;
}
boost::outcome_v2::std_outcome<int> with_outcome(int n) {
    if (n == -2) return std::make_exception_ptr(std::runtime_error("it was thrown"));
    if (n < 0) return std::make_error_code(std::errc::timed_out);
    return n;
}

} // namespace

int main(int argc, char** argv) {
    return sb::run_cli(argc, argv, median, resize, threshold, frame, bounds, total, channels,
                       contains, parse_time, set_nanos, seconds, copy, to_png, to_jpeg, to_tiff,
                       colours, volume, cube, depth_size, corner, mapped, outlives,
                       sb::step<"halves">(halves, param<"n">, out<"low">, out<"high">),
                       sb::step<"check_sign">(check_sign, param<"n">),
                       sb::step<"system">(with_system, param<"n">, out<"same">),
                       sb::step<"outcome">(with_outcome, param<"n">, out<"same">));
}
