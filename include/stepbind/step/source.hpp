// What a codec's `load` reads from.
#pragma once

#include <stepbind/step/format_choice.hpp>
#include <stepbind/values/file.hpp>
#include <stepbind/values/raw_tensor.hpp>

namespace stepbind {

namespace detail {

class stored_value;
struct read_settings;

/// The runtime's side of a source.
class source_host {
public:
    virtual ~source_host() = default;
    virtual stored_value& value() = 0;
    virtual read_settings settings(const schema& type) const = 0;
    virtual bool is_folder() const = 0;
    /// Valid for as long as the host.
    virtual std::string_view bytes() = 0;
    virtual owned_path path() = 0;
    /// The dtype and shape of a stored array, without its elements.
    virtual raw_tensor measure(std::string_view format) = 0;
    /// Keeps `owner` until the step ends.
    virtual void keep(std::shared_ptr<void> owner) = 0;
    /// Loads the value as a port with these codecs would.
    virtual box load(const schema& type, codec_entries codecs) = 0;
    /// Reads the value in one built-in format.
    virtual box read(const schema& type, std::string_view format,
                     const format_options& options) = 0;
};

} // namespace detail

/// The stored value that a codec loads. It is valid during `load`.
class source {
public:
    source(detail::source_host& host, std::string format)
        : host_(host), format_(std::move(format)) {}

    /// Its extension in lower case, or the format that its first bytes show; empty if unknown.
    const std::string& format() const { return format_; }
    /// NumPy's name for the elements of a stored tensor, such as "float32". Throws unless the value
    /// is an .npy file, or parts that are.
    std::string_view dtype() { return detail::names_of(host_.measure(format_).type).numpy; }
    /// The shape of such a tensor.
    std::vector<std::size_t> shape() { return host_.measure(format_).shape; }
    /// Its content.
    std::string_view bytes() { return host_.bytes(); }
    /// Where a library can open it, as a file or a folder. Only read it.
    std::filesystem::path path() {
        detail::owned_path where = host_.path();
        host_.keep(std::move(where.owner));
        return where.path;
    }
    /// The value as a `T` would load it. It lets one codec build on another type's.
    template <class T>
    T as() {
        return detail::unbox<T>(
            host_.load(detail::schema_of<T>, detail::checked_codecs<T, detail::direction::load>()));
    }
    /// Keeps `value` alive until the step ends, so that what `load` returns can be a view of it.
    template <class T>
    T& keep(T value) {
        const auto kept = std::make_shared<T>(std::move(value));
        host_.keep(kept);
        return *kept;
    }

    /// For the library's own codecs.
    friend detail::source_host& host_of(source& in) { return in.host_; }

private:
    detail::source_host& host_;
    std::string format_;
};

} // namespace stepbind
