// How the library's own codecs let a table go in and out a few rows at a time.
#pragma once

#include <stepbind/step/format_outlines.hpp>
#include <stepbind/values/row_store.hpp>

namespace stepbind::detail {

class stored_value;
class value_writer;
struct read_settings;

class row_writer {
public:
    virtual ~row_writer() = default;
    virtual void add(const void* row) = 0;
    virtual void finish() = 0;
};

/// Without `read` and `write`, the codec only picks a built-in format and its options.
struct row_format {
    format_options options{};
    std::unique_ptr<batch_reader> (*read)(const schema& table, std::shared_ptr<stored_value>,
                                          const read_settings&) = nullptr;
    std::unique_ptr<row_writer> (*write)(const schema& table, value_writer&) = nullptr;
};

/// A specialisation has a static `of(codec)` that gives the codec's `row_format`. It is not a
/// member of the codec, because a user's codec could inherit it, and its own `load` or `save` would
/// then be bypassed.
template <class Codec>
struct row_format_traits {};

} // namespace stepbind::detail
