// Compressed files: .gz, and what np.savez_compressed writes. Needs zlib.
#pragma once

// First, as in cli.hpp.
#include <stepbind/core/refusal.hpp>

#include <stepbind/step/format_extras.hpp>
#include <stepbind/zlib/packing.hpp>
#include <stepbind/zlib/unpacking.hpp>

namespace stepbind {
namespace detail {

inline constexpr compression zlib_compression{
    .unpack = [](std::shared_ptr<stored_value> packed,
                 const read_settings& settings) -> std::shared_ptr<stored_value> {
        return std::make_shared<unpacked_value>(std::move(packed), settings);
    },
    .inflate = inflate_member,
    .pack = [](value_writer& target) -> std::shared_ptr<value_writer> {
        return std::make_shared<packing_writer>(target);
    },
};

} // namespace detail

/// Lets inputs be compressed, and `--out` write a .gz. Pass it to `run_cli` for every step, to a
/// step's `.with`, or to `sb::load`.
struct gzip : detail::opt_in_format {
    static detail::format_extras extras() { return {.gzip = &detail::zlib_compression}; }
};

} // namespace stepbind
