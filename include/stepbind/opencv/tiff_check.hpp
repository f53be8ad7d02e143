// Whether OpenCV gives a TIFF's samples as they are stored. It reads many kinds as a viewer would,
// and some wrongly, so only those that it is known to keep are accepted.
#pragma once

#include <stepbind/core/error.hpp>

#include <opencv2/core.hpp>
#include <tiffio.h>

#include <memory>

namespace stepbind::detail {

class tiff_check {
public:
    tiff_check(const std::string& path, const cv::Mat& image)
        : file_(::TIFFOpen(path.c_str(), "r"), ::TIFFClose) {
        if (file_ == nullptr) fail({"libtiff cannot read its tags"});
        if (const auto pages = ::TIFFNumberOfDirectories(file_.get()); pages > 1)
            fail({"the TIFF has ", pages, " pages; take an sb::file, and call cv::imreadmulti"});
        if (const std::string_view fault = find_fault(image); !fault.empty())
            fail(
                {"OpenCV would ", fault, "; convert the TIFF to PNG or .npy, or take an sb::file"});
    }

private:
    template <class Value = std::uint16_t>
    Value tag(std::uint32_t which, Value fallback = {}) const {
        ::TIFFGetFieldDefaulted(file_.get(), which, &fallback);
        return fallback;
    }

    /// ImageJ and tifffile may describe only the first image of a stack, which the others follow.
    bool is_stack() const {
        const std::string_view about = tag<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
        const bool counts_images = about.starts_with("ImageJ=") &&
                                   about.find("\nimages=") != about.npos &&
                                   about.find("\nimages=1\n") == about.npos;
        constexpr std::uint32_t metamorph_planes = 33629;
        return counts_images || about.find("\"truncated\": true") != about.npos ||
               tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1 ||
               ::TIFFFindField(file_.get(), metamorph_planes, TIFF_ANY) != nullptr;
    }

    bool has_separate_alpha() const {
        std::uint16_t count = 0;
        const std::uint16_t* kinds = nullptr;
        ::TIFFGetField(file_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
        return count > 0 && kinds[0] == EXTRASAMPLE_UNASSALPHA;
    }

    std::string_view find_fault(const cv::Mat& image) const {
        const int samples = tag(TIFFTAG_SAMPLESPERPIXEL);
        const int colours = tag(TIFFTAG_PHOTOMETRIC, std::uint16_t{PHOTOMETRIC_MINISBLACK});
        const bool is_bytes = image.elemSize1() == 1;
        if (is_stack()) return "read only the first image of its stack";
        if (colours == PHOTOMETRIC_PALETTE) return "give the colours of its palette for its values";
        if (samples != image.channels() || (is_bytes && has_separate_alpha()))
            return "drop some of its channels, or multiply its colours by its alpha";
        if (tag(TIFFTAG_BITSPERSAMPLE) != 8 * image.elemSize1())
            return "scale its values to another number of bits";
        if (samples > 1 && !is_bytes && tag(TIFFTAG_PLANARCONFIG) != PLANARCONFIG_CONTIG)
            return "scramble its planes";
        if (colours == PHOTOMETRIC_MINISWHITE && is_bytes) return "invert its values";
        if (tag(TIFFTAG_ORIENTATION) != ORIENTATION_TOPLEFT) return "turn or mirror it";
        const bool is_plain_colour =
            colours == PHOTOMETRIC_RGB ||
            (colours == PHOTOMETRIC_YCBCR && tag(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG);
        const bool is_grey = colours == PHOTOMETRIC_MINISBLACK || colours == PHOTOMETRIC_MINISWHITE;
        return (samples == 1 ? is_grey : is_plain_colour) ? "" : "convert or reorder its channels";
    }

    std::unique_ptr<::tiff, void (*)(::tiff*)> file_;
};

} // namespace stepbind::detail
