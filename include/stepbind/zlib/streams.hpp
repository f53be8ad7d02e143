// zlib's streams, as objects that throw.
#pragma once

#include <stepbind/core/error.hpp>
#include <stepbind/core/function_ref.hpp>

#include <zlib.h>

#include <algorithm>

namespace stepbind::detail {

class zlib_stream {
public:
    /// zlib's `windowBits` for each wrapping.
    enum class wrapping { none = -MAX_WBITS, gzip = MAX_WBITS + 16 };

    zlib_stream(const zlib_stream&) = delete;
    zlib_stream& operator=(const zlib_stream&) = delete;

protected:
    zlib_stream() = default;
    ~zlib_stream() = default;

    /// Calls `work` once, and moves `input` and `output` past what it used.
    int advance(std::string_view& input, std::span<char>& output, function_ref<int()> work) {
        constexpr std::size_t most = std::size_t{1} << 30; // zlib counts in 32 bits.
        stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
        stream.next_out = reinterpret_cast<Bytef*>(output.data());
        const uInt given = stream.avail_in = static_cast<uInt>(std::min(input.size(), most));
        const uInt room = stream.avail_out = static_cast<uInt>(std::min(output.size(), most));
        const int status = require(work());
        input.remove_prefix(given - stream.avail_in);
        output = output.subspan(room - stream.avail_out);
        return status;
    }

    int require(int status) const {
        if (status == Z_MEM_ERROR) throw shortage("not enough memory");
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
            fail({"the compressed data is damaged: ",
                  stream.msg != nullptr ? stream.msg : ::zError(status)});
        return status;
    }

    z_stream stream{};
};

class inflater : public zlib_stream {
public:
    explicit inflater(wrapping around) { require(inflateInit2(&stream, static_cast<int>(around))); }
    ~inflater() { ::inflateEnd(&stream); }

    void restart() { require(::inflateReset(&stream)); }
    /// Whether the data has ended.
    bool run(std::string_view& input, std::span<char>& output) {
        return advance(input, output, [&] { return ::inflate(&stream, Z_NO_FLUSH); }) ==
               Z_STREAM_END;
    }
};

class deflater : public zlib_stream {
public:
    deflater() {
        require(deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                             static_cast<int>(wrapping::gzip), 8, Z_DEFAULT_STRATEGY));
    }
    ~deflater() { ::deflateEnd(&stream); }

    /// Whether the data has ended, which takes `finishes`.
    bool run(std::string_view& input, std::span<char>& output, bool finishes) {
        return advance(input, output, [&] {
                   return ::deflate(&stream, finishes ? Z_FINISH : Z_NO_FLUSH);
               }) == Z_STREAM_END;
    }
};

} // namespace stepbind::detail
