// An .npy file of structs, text or times, as events.
#pragma once

#include <stepbind/runtime/formats/npy/file.hpp>

namespace stepbind::detail {

/// A NumPy dtype, or one field of a structured one.
struct npy_element {
    std::string name{};
    char family = 0;       ///< NumPy's letter; 0 for a struct.
    array_header layout{}; ///< The shape is that of a field which is an array.
    std::size_t size = 0;  ///< In bytes, of one element of that shape.
    std::int64_t tick_seconds = 1, ticks = 1;
    std::vector<npy_element> fields{};
};

/// Reads the Python literal that describes a dtype.
class npy_type_parser {
public:
    /// Before version 3, a header is Latin-1.
    npy_type_parser(std::string_view text, bool is_utf8) : rest_(text), is_utf8_(is_utf8) {}

    std::string_view rest() const { return rest_; }

    npy_element take_type(std::size_t depth = 0) {
        check_nesting(depth);
        if (!take('[')) return simple_type(take_text());
        npy_element record;
        while (take('(')) {
            if (take('(')) fail({"a field of the array has a title; save it without"});
            std::string name = take_text();
            require(take(','));
            npy_element& field = record.fields.emplace_back(take_type(depth + 1));
            field.name = std::move(name);
            if (take(',') && take('(')) field.layout.shape = take_shape();
            require(take(')') &&
                    !__builtin_add_overflow(record.size, volume(field.layout.shape, field.size),
                                            &record.size));
            take(',');
        }
        require(take(']'));
        return record;
    }

private:
    static void require(bool holds) {
        if (!holds) fail({"the .npy header is malformed"});
    }

    bool take(char wanted) {
        rest_ = trim(rest_);
        return rest_.starts_with(wanted) && (rest_.remove_prefix(1), true);
    }

    std::string take_text() {
        const char quote = take('"') ? '"' : '\'';
        require((quote == '"' || take(quote)) && contains(rest_, quote));
        const std::string_view bytes = take_until(rest_, quote);
        if (contains(bytes, '\\'))
            fail({"the name ", cite(bytes), " has an escape in it; rename the field"});
        if (is_utf8_) return std::string(bytes);
        std::string text;
        for (const char c : bytes) append_code_point(text, static_cast<unsigned char>(c));
        return text;
    }

    extents take_shape() {
        extents shape;
        for (std::string_view sizes = trim(take_until(rest_, ')')); !sizes.empty();)
            require(parse_all(trim(take_until(sizes, ',')), shape.emplace_back()) &&
                    shape.back() > 0 && shape.size() <= limits::rank);
        return shape;
    }

    static npy_element simple_type(const std::string& description) {
        require(description.size() > 1);
        npy_element type{.family = description[1]};
        if (!contains("USVMm", type.family)) {
            type.layout.set_type(description);
            return {.family = type.layout.type.family,
                    .layout = type.layout,
                    .size = type.layout.type.size};
        }
        type.layout.set_type(description[0] + std::string(type.family == 'U' ? "u4" : "i8"));
        std::string_view unit = std::string_view(description).substr(2);
        require(parse_all(take_until(unit, '['), type.size));
        type.size = volume({&type.size, 1}, type.family == 'U' ? 4 : 1);
        if (!contains("Mm", type.family)) return type;
        constexpr std::string_view units[] = {"W]", "D]", "h]", "m]", "s]", "ms]", "us]", "ns]"};
        constexpr std::int64_t seconds[] = {
            7 * seconds_per_day, seconds_per_day, 3600, 60, 1, 1, 1, 1};
        constexpr std::int64_t ticks[] = {1, 1, 1, 1, 1, 1000, 1'000'000, nanos_per_second};
        const auto found = std::find(std::begin(units), std::end(units), unit) - units;
        if (found == std::ssize(units) || type.size != 8)
            fail({"the dtype ", cite(description),
                  " cannot be read; use a unit from weeks to nanoseconds"});
        type.tick_seconds = seconds[found];
        type.ticks = ticks[found];
        return type;
    }

    std::string_view rest_;
    bool is_utf8_;
};

class npy_records {
public:
    /// Whether a file holds structs, text or times rather than plain numbers.
    static bool is_needed(std::string_view bytes) {
        const std::string_view type = npy_field(take_npy_fields(bytes), "descr");
        return type.starts_with('[') || (type.size() > 2 && contains("USMm", type[2]));
    }

    explicit npy_records(std::string_view bytes) : rest_(bytes) {
        const std::string_view fields = take_npy_fields(rest_);
        npy_type_parser parser(npy_field(fields, "descr"), bytes[6] >= 3);
        whole_ = parser.take_type();
        // A field may be called `shape`, too.
        const array_header layout = npy_layout(parser.rest());
        if (layout.shape.size() > 1)
            fail({"an array of structs, text or times may have only one axis"});
        whole_.layout.shape = layout.shape;
        if (whole_.size == 0 || rest_.size() != volume(layout.shape, whole_.size))
            fail({"the data has ", rest_.size(), " bytes, for the shape ",
                  spell_extents(layout.shape), " with elements of ", whole_.size});
    }

    void send(events& out) { send_axis(whole_, 0, out); }

private:
    void send_axis(const npy_element& type, std::size_t axis, events& out) {
        if (axis == type.layout.shape.size()) return send_element(type, out);
        if (type.size == 0) fail({"the field ", cite(type.name), " is an array of nothing"});
        out.begin_list();
        for (std::size_t i = 0; i < type.layout.shape[axis]; ++i) send_axis(type, axis + 1, out);
        out.end_list();
    }

    void send_element(const npy_element& type, events& out) {
        if (type.family == 0) return send_fields(type, out);
        const std::string_view bytes =
            std::exchange(rest_, rest_.substr(type.size)).substr(0, type.size);
        if (type.family == 'V') return out.on_bytes(bytes);
        if (type.family == 'S')
            return out.on_bytes(bytes.substr(0, bytes.find_last_not_of('\0') + 1));
        const dtype number = type.layout.type;
        if (type.family == 'U') return out.on_text(text_of_utf32(bytes, type.layout.swapped));
        const raw_tensor value =
            view_array({.type = number, .swapped = type.layout.swapped}, bytes, nullptr);
        if (!contains("Mm", type.family)) return out.on_tensor(value);
        const auto count = read_as<std::int64_t>(value.data);
        if (count == INT64_MIN) return out.on_null(); // NaT
        const kind of = type.family == 'm'                     ? kind::duration
                        : type.tick_seconds >= seconds_per_day ? kind::date
                                                               : kind::local_time;
        out.on_time(moment_of(of, count, type.tick_seconds, type.ticks));
    }

    void send_fields(const npy_element& record, events& out) {
        out.begin_object();
        for (const npy_element& field : record.fields) {
            if (field.name.empty()) { // Padding
                rest_.remove_prefix(volume(field.layout.shape, field.size));
                continue;
            }
            out.on_key(field.name);
            send_axis(field, 0, out);
        }
        out.end_object();
    }

    std::string_view rest_;
    npy_element whole_;
};

} // namespace stepbind::detail
