// What the formats ask of <stepbind/zlib.hpp>, and how far they let data grow.
#pragma once

#include <stepbind/runtime/formats/read_settings.hpp>
#include <stepbind/runtime/formats/value_writer.hpp>

namespace stepbind::detail {

struct compression {
    /// The file inside a .gz, which is unpacked as it is read.
    std::shared_ptr<stored_value> (*unpack)(std::shared_ptr<stored_value> packed,
                                            const read_settings&);
    /// A deflated member of a zip archive, which must have this size and checksum.
    owned_bytes (*inflate)(std::string_view packed, std::size_t size, std::uint32_t checksum);
    /// Writes a .gz to `target`. Closing it leaves `target` open.
    std::shared_ptr<value_writer> (*pack)(value_writer& target);
};

inline constexpr const char* gzip_advice =
    "it is compressed; include <stepbind/zlib.hpp> and pass sb::gzip{} to run_cli";

/// How much memory a compressed file may unpack into.
class unpacking_limit {
public:
    unpacking_limit(std::size_t packed_size, const read_settings& settings)
        : bytes_(settings.unpacked_limit.value_or(
              std::max(limits::unpacked_bytes, limits::unpacked_growth * packed_size))),
          flag_(settings.flag("unpacked_limit", "SIZE")) {}

    std::size_t bytes() const { return bytes_; }

    std::string refusal(std::string_view advice) const {
        return concat({"it would unpack to more than the limit of ", bytes_, " bytes; ", advice,
                       ", or add ", flag_});
    }

private:
    std::size_t bytes_;
    std::string flag_;
};

} // namespace stepbind::detail
