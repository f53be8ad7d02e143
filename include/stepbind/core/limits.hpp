// The limits on inputs, logs and mappings. docs/promises.md states them for users.
#pragma once

#include <cstddef>

namespace stepbind::detail::limits {

inline constexpr std::size_t nesting = 256;
inline constexpr std::size_t rank = 64; // NumPy's own bound
inline constexpr std::size_t npy_header_bytes = std::size_t{1} << 20;
inline constexpr std::size_t parts = std::size_t{1} << 20;
inline constexpr std::size_t csv_rows_above_header = 100;
inline constexpr std::size_t streamed_row_bytes = std::size_t{256} << 20;
inline constexpr std::size_t log_end_bytes = std::size_t{4} << 20; // Of its start, and of its end
inline constexpr std::size_t shown_warnings = 3;                   // For each task
inline constexpr long mapped_files = 60'000; // Linux allows a process 65,530 mappings by default.
inline constexpr std::size_t vineyard_reply_bytes = std::size_t{1} << 30;

/// A pickle may unfold to this many bytes, or to `pickle_growth` times its size if that is more.
inline constexpr std::size_t pickle_bytes = std::size_t{1} << 30;
inline constexpr std::size_t pickle_growth = 64;

/// Compressed data may unpack into this many bytes of memory, or into `unpacked_growth` times its
/// size if that is more.
inline constexpr std::size_t unpacked_bytes = std::size_t{1} << 30;
inline constexpr std::size_t unpacked_growth = 64;

} // namespace stepbind::detail::limits
