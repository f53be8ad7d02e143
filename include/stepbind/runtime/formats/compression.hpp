// What the formats ask of <stepbind/zlib.hpp>, and how far they let data grow.
#pragma once

#include <stepbind/runtime/formats/value_writer.hpp>

namespace stepbind::detail {

struct compression {
    /// The file inside a .gz, which is unpacked as it is read.
    std::shared_ptr<stored_value> (*unpack)(std::shared_ptr<stored_value> packed);
    /// A deflated member of a zip archive, which must have this size and checksum.
    owned_bytes (*inflate)(std::string_view packed, std::size_t size, std::uint32_t checksum);
    /// Writes a .gz to `target`. Closing it leaves `target` open.
    std::shared_ptr<value_writer> (*pack)(value_writer& target);
};

inline constexpr const char* gzip_advice =
    "it is compressed; include <stepbind/zlib.hpp> and pass sb::gzip{} to run_cli";

constexpr std::size_t unpacking_limit(std::size_t packed_size) {
    return std::max(limits::unpacked_bytes, limits::unpacked_growth * packed_size);
}

[[noreturn]] inline void refuse_growth(std::size_t packed_size, std::string_view advice) {
    fail({"it would unpack to more than the limit of ", unpacking_limit(packed_size), " bytes; ",
          advice});
}

} // namespace stepbind::detail
