// Blurs a folder of images: as a batched map, or with `loop FROM TO` or `one FROM TO` by itself.
#include <stepbind/opencv.hpp>
#include <stepbind/stepbind.hpp>

#include <opencv2/imgproc.hpp>

namespace sb = stepbind;

namespace {

cv::Mat soften(const cv::Mat& image) {
    cv::Mat softened;
    cv::GaussianBlur(image, softened, {5, 5}, 0);
    return softened;
}

void soften_file(const std::filesystem::path& from, const std::filesystem::path& to) {
    if (!cv::imwrite(to, soften(cv::imread(from)))) throw std::runtime_error("cannot write");
}

constexpr auto blur = sb::step<"blur">(soften, sb::in<"image">, sb::out<"blurred">.via(sb::png()));

constexpr auto all = sb::pipeline<"all">([](sb::graph& g) {
    const auto images = g.input<std::vector<cv::Mat>>("images");
    g.output("blurred",
             g.map("blur", blur, sb::arg<"image"> = images).batch(500)[sb::out<"blurred">]);
});

} // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() != 3 || (words[0] != "one" && words[0] != "loop"))
        return sb::run_cli(argc, argv, all);
    if (words[0] == "one") soften_file(words[1], words[2]);
    if (words[0] == "loop")
        for (const auto& entry : std::filesystem::directory_iterator(words[1]))
            soften_file(entry.path(), words[2] / entry.path().filename());
} catch (const std::exception& failure) {
    std::fputs(failure.what(), stderr);
    return 1;
}
