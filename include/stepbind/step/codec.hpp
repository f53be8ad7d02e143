// Codecs: how a type is saved and loaded.
//
// A codec is a constexpr value with these members, of which it may leave out `save` or `load`:
//
//     static constexpr std::string_view format = "png";   // the extension that it writes
//     static constexpr std::array also_loads{"jpg"};       // optional
//     void save(const Image& value, sb::sink& out) const;
//     Image load(sb::source& in) const;                    // or template <class T> T load(...)
#pragma once

#include <stepbind/runtime/formats/npy/file.hpp>
#include <stepbind/types/json_traits.hpp>
#include <stepbind/types/schema_of.hpp>
#include <stepbind/values/tensor.hpp>

#include <filesystem>

namespace stepbind {

/// Specialise this as the codec of `T` in every step.
template <class T>
struct codec {};

class source;
class sink;

namespace detail {

/// What loaded values still point into. It lives until the step ends.
using keepalive = std::vector<std::shared_ptr<void>>;

struct codec_access;

} // namespace detail

/// The stored value that a codec loads. It is valid during `load`.
class source {
public:
    /// Its extension in lower case, or the format that its first bytes show; empty if unknown.
    const std::string& format() const { return format_; }
    /// Its content.
    std::string_view bytes() { return keep_during_load(value_.bytes()).view; }
    /// Where a library can open it, as a file or a folder. Only read it.
    std::filesystem::path path() { return keep(value_.path()).path; }
    /// The value as a `T` would load it. It lets one codec build on another type's.
    template <class T>
    T as();
    /// Keeps `value` alive until the step ends, so that what `load` returns can be a view of it.
    template <class T>
    T& keep(T value) {
        return *static_cast<T*>(kept_.emplace_back(std::make_shared<T>(std::move(value))).get());
    }

private:
    friend detail::codec_access;
    source(detail::stored_value& value, std::string format, detail::keepalive& kept)
        : value_(value), format_(std::move(format)), kept_(kept) {}
    const detail::owned_bytes& keep_during_load(detail::owned_bytes bytes) {
        return bytes_.owner != nullptr ? bytes_ : bytes_ = std::move(bytes);
    }

    detail::stored_value& value_;
    std::string format_;
    detail::keepalive& kept_;
    detail::owned_bytes bytes_;
};

/// Where a codec saves a value. Use one of its ways of writing.
class sink {
public:
    /// Appends bytes.
    void write(std::string_view bytes) { target_.write(bytes); }
    /// Where a library should create its file or folder. It ends in the codec's format.
    std::filesystem::path path() { return target_.path(); }
    /// Saves `value` as its own type would be. It lets one codec build on another type's.
    template <class T>
    void put(const T& value);
    /// Saves row-major `values` as a tensor of `shape`, without copying them first.
    template <detail::tensor_element T>
    void put_tensor(std::vector<std::size_t> shape, std::span<const T> values) {
        if (detail::volume(shape) != values.size())
            detail::fail(
                {values.size(), " values do not fill the shape ", detail::spell_extents(shape)});
        detail::write_npy({detail::dtype_of<T>, std::move(shape), const_cast<T*>(values.data())},
                          target_);
    }

private:
    friend detail::codec_access;
    explicit sink(detail::value_writer& target) : target_(target) {}

    detail::value_writer& target_;
};

namespace detail {

/// Lets the library's own codecs reach the store's side of a source or a sink.
struct codec_access {
    static source make(stored_value& value, std::string format, keepalive& kept) {
        return {value, std::move(format), kept};
    }
    static sink make(value_writer& target) { return sink(target); }
    static stored_value& of(source& in) { return in.value_; }
    static value_writer& of(sink& out) { return out.target_; }
};

template <class Codec>
concept has_format = requires {
    std::string_view(Codec::format);
    typename std::bool_constant<std::string_view(Codec::format).empty()>;
};

template <class T, class Result, class Value>
std::is_same<std::remove_cvref_t<Value>, T> saves_exactly(Result (*)(Value, sink&));
template <class T, class Result, class Codec, class Value>
std::is_same<std::remove_cvref_t<Value>, T> saves_exactly(Result (Codec::*)(Value, sink&) const);

/// A lone `save` must name the very type: one for `double` is not to claim every `int`.
template <class Codec, class T>
concept codec_saves = has_format<Codec> && requires(const Codec& codec, const T& value, sink& out) {
    codec.save(value, out);
} && (!requires { &Codec::save; } || decltype(saves_exactly<T>(&Codec::save))::value);

template <class Codec, class T>
concept loads_one_type = requires(const Codec& codec, source& in) {
    { codec.load(in) } -> std::same_as<T>;
};

template <class Codec, class T>
concept codec_loads =
    has_format<Codec> && (loads_one_type<Codec, T> || requires(const Codec& codec, source& in) {
        { codec.template load<T>(in) } -> std::same_as<T>;
    });

/// A base for codecs that take nearly any type. They apply to a whole value and to parts, but do
/// not turn each of a struct's fields into a file.
struct general_codec {};

/// One codec for one type, as plain data.
struct codec_entry {
    std::uint64_t type = 0;
    std::size_t position = 0; ///< Which of the port's codec objects it uses.
    std::string_view format{};
    std::span<const std::string_view> also_loads{};
    bool general = false;
    bool saves = false;
    bool loads = false;
    void (*save)(const void* codec, const void* value, sink&) = nullptr;
    void* (*load)(const void* codec, source&) = nullptr;

    constexpr bool lists(std::string_view wanted) const {
        for (const std::string_view other : also_loads)
            if (other == wanted) return true;
        return format == wanted || format.empty();
    }
};

/// The codecs that a port's type and the types inside it have, in order of precedence. Types that
/// have none here get the built-in formats.
struct codec_set {
    std::span<const codec_entry> entries{};
    std::vector<const void*> objects{};

    const void* object_of(const codec_entry& entry) const {
        return entry.position < objects.size() ? objects[entry.position] : nullptr;
    }
};

} // namespace detail
} // namespace stepbind
