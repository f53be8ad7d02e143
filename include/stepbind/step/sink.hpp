// What a codec's `save` writes to.
#pragma once

#include <stepbind/step/format_choice.hpp>
#include <stepbind/step/format_outlines.hpp>
#include <stepbind/values/tensor.hpp>

#include <filesystem>

namespace stepbind {

namespace detail {

class value_writer;

/// The runtime's side of a sink.
class sink_host {
public:
    virtual ~sink_host() = default;
    virtual value_writer& writer() = 0;
    virtual void append(std::string_view bytes) = 0;
    virtual std::string path() = 0;
    /// Copies a user's file or folder, which keeps its extension.
    virtual void copy(const std::string& from) = 0;
    /// Saves `value` as a port with these codecs would.
    virtual void save(value_ref value, codec_entries codecs) = 0;
    /// Writes `value` in one built-in format.
    virtual void write(value_ref value, std::string_view format, const format_options& options) = 0;
};

} // namespace detail

/// Where a codec saves a value. Use one of its ways of writing.
class sink {
public:
    explicit sink(detail::sink_host& host) : host_(host) {}

    /// Appends bytes.
    void write(std::string_view bytes) { host_.append(bytes); }
    /// Where a library should create its file or folder. It ends in the codec's format.
    std::filesystem::path path() { return host_.path(); }
    /// Saves `value` as its own type would be. It lets one codec build on another type's.
    template <class T>
    void put(const T& value) {
        host_.save(detail::ref_to(value), detail::checked_codecs<T, detail::direction::save>());
    }
    /// Saves row-major `values` as a tensor of `shape`, without copying them first.
    template <detail::tensor_element T>
    void put_tensor(std::vector<std::size_t> shape, std::span<const T> values) {
        detail::check_fills(shape, values.size());
        const detail::raw_tensor view{detail::dtype_of<T>, std::move(shape),
                                      const_cast<T*>(values.data())};
        host_.write(detail::ref_to(view), "npy", {});
    }

    /// For the library's own codecs.
    friend detail::sink_host& host_of(sink& out) { return out.host_; }

private:
    detail::sink_host& host_;
};

} // namespace stepbind
