// Whether a JPEG has all of its data. OpenCV makes up what is missing, and does not tell.
#pragma once

#include <stepbind/core/error.hpp>

#include <algorithm>
#include <csetjmp>
#include <cstdio>

// libjpeg's headers need <cstdio>, and this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace stepbind::detail {

class jpeg_check {
public:
    explicit jpeg_check(std::string_view bytes) {
        decoder_.err = ::jpeg_std_error(&errors_);
        decoder_.client_data = this;
        errors_.error_exit = stop;
        errors_.emit_message = [](j_common_ptr decoder, int level) {
            const int code = decoder->err->msg_code;
            // Some cameras pad their files, or give them versions that libjpeg does not know.
            if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
                code != JWRN_NOT_SEQUENTIAL && code != JWRN_ADOBE_XFORM)
                stop(decoder);
        };
        const bool is_whole = decode(bytes);
        ::jpeg_destroy_decompress(&decoder_);
        if (!is_whole) fail({"the JPEG is damaged or cut short: ", cause_});
    }

private:
    /// libjpeg is C, through which no exception may pass.
    [[noreturn]] static void stop(j_common_ptr decoder) {
        auto* const self = static_cast<jpeg_check*>(decoder->client_data);
        decoder->err->format_message(decoder, self->cause_);
        std::longjmp(self->escape_, 1); // NOLINT(cert-err52-cpp)
    }

    bool decode(std::string_view bytes) {
        if (setjmp(escape_) != 0) return false; // NOLINT(cert-err52-cpp)
        jpeg_create_decompress(&decoder_);
        ::jpeg_mem_src(&decoder_, reinterpret_cast<const unsigned char*>(bytes.data()),
                       bytes.size());
        ::jpeg_read_header(&decoder_, TRUE);
        decoder_.scale_num = 1; // It reads all the data, and computes a 64th of the pixels.
        decoder_.scale_denom = 8;
        ::jpeg_start_decompress(&decoder_);
        for (int i = 0; decoder_.coef_bits != nullptr && i < decoder_.num_components; ++i)
            if (std::count(decoder_.coef_bits[i], decoder_.coef_bits[i] + DCTSIZE2, 0) < DCTSIZE2)
                return false;
        JSAMPARRAY row = decoder_.mem->alloc_sarray(
            reinterpret_cast<j_common_ptr>(&decoder_), JPOOL_IMAGE,
            decoder_.output_width * static_cast<unsigned>(decoder_.output_components), 1);
        while (decoder_.output_scanline < decoder_.output_height)
            ::jpeg_read_scanlines(&decoder_, row, 1);
        ::jpeg_finish_decompress(&decoder_);
        return true;
    }

    jpeg_decompress_struct decoder_{};
    jpeg_error_mgr errors_{};
    std::jmp_buf escape_{};
    char cause_[JMSG_LENGTH_MAX] = "some of its progressive scans are missing";
};

} // namespace stepbind::detail
