// Every file format. To add one, give it a folder beside this file and an entry here.
#pragma once

#include <stepbind/runtime/formats/bundle/format.hpp>
#include <stepbind/runtime/formats/csv/format.hpp>
#include <stepbind/runtime/formats/foreign.hpp>
#include <stepbind/runtime/formats/json/format.hpp>
#include <stepbind/runtime/formats/npy/format.hpp>
#include <stepbind/runtime/formats/npz/format.hpp>
#include <stepbind/runtime/formats/parts/format.hpp>
#include <stepbind/runtime/formats/pickle/format.hpp>

namespace stepbind::detail {

/// Messages list formats in this order.
inline constexpr file_format format_entries[] = {
    json_format,   json_lines_format, csv_format,    text_format,  npy_format,      npz_format,
    pickle_format, arrow_formats,     bundle_format, parts_format, archive_formats, kale_formats,
};

#ifdef STEPBIND_COMPILED
/// definitions.hpp defines it, so that no other file compiles every reader and writer.
extern const format_table file_formats;
#else
inline constexpr format_table file_formats{format_entries};
#endif

} // namespace stepbind::detail
