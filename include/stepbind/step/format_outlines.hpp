// What the compiler knows of the built-in formats: their extensions, and the types that they hold.
// The code that reads and writes them is in the runtime's table of formats.
#pragma once

#include <stepbind/types/date_order.hpp>
#include <stepbind/types/schema_queries.hpp>

namespace stepbind::detail {

constexpr bool no_type(const schema&) { return false; }

/// `extension_list<"jsonl", "ndjson">` is an array of those, the usual one first.
template <fixed_string... Extensions>
inline constexpr std::string_view extension_list[]{Extensions.view()...};

struct format_outline {
    std::span<const std::string_view> extensions{};
    bool (*loads)(const schema&) = no_type;
    /// Whether a codec, or the extension of an `--out` path, may choose it for the type.
    bool (*saves)(const schema&) = no_type;

    constexpr bool has(std::string_view extension) const {
        return is_one_of(extension, extensions);
    }
    constexpr bool fills(const schema& type) const {
        return can_make(type) && type.kind != kind::opaque && loads(type);
    }
};

constexpr bool is_plain_list(const schema& type) {
    return type.kind == kind::list && is_plain(type);
}

constexpr bool is_text_or_flat_table(const schema& type) {
    return type.kind == kind::text || is_flat_table(type);
}

constexpr bool is_delimited_data(const schema& type) {
    return is_flat_table(type) || (is_array(type) && !contains("bc", array_dtype(type).family));
}

constexpr bool is_text_or_delimited_data(const schema& type) {
    return type.kind == kind::text || is_delimited_data(type);
}

/// Kale saves a NumPy scalar as .npy, and np.savez does so with a string.
constexpr bool fits_npy(const schema& type) {
    return is_plain(type) && (type.number.size > 0 || is_scalar(type) || type.kind == kind::list);
}

constexpr bool has_named_values(const schema& type) {
    return type.kind == kind::record || (type.kind == kind::map && type.key->kind == kind::text);
}

/// Named values that are all arrays or numbers, and not numbers alone.
constexpr bool is_set_of_arrays(const schema& type) {
    if (!has_named_values(type)) return false;
    if (type.kind == kind::map) return is_array(*type.element);
    bool has_array = false;
    for (const member& field : type.members) {
        const schema& held = field.type->may_be_absent ? *field.type->element : *field.type;
        if (!is_array(held) && held.kind != kind::number && held.kind != kind::boolean)
            return false;
        has_array = has_array || is_array(held);
    }
    return has_array;
}

constexpr bool can_join_parts(const schema& type) {
    return type.kind == kind::partitioned || type.kind == kind::tensor || type.kind == kind::list;
}

constexpr bool can_nest(const schema& type) { return has_element(type) || !type.members.empty(); }

inline constexpr format_outline json_outline{extension_list<"json">, is_plain, is_plain};
inline constexpr format_outline json_lines_outline{extension_list<"jsonl", "ndjson">, is_plain,
                                                   is_plain_list};
inline constexpr format_outline csv_outline{extension_list<"csv", "tsv">, is_delimited_data,
                                            is_flat_table};
inline constexpr format_outline text_outline{extension_list<"txt">, is_text_or_delimited_data,
                                             is_text_or_flat_table};
inline constexpr format_outline npy_outline{extension_list<"npy">, fits_npy, is_array};
inline constexpr format_outline npz_outline{extension_list<"npz">, has_named_values,
                                            is_set_of_arrays};
inline constexpr format_outline pickle_outline{extension_list<"dillpkl", "pkl", "pickle">, is_plain,
                                               is_plain};
inline constexpr format_outline bundle_outline{extension_list<"bundle">, can_nest};
inline constexpr format_outline parts_outline{extension_list<"parts">, can_join_parts};

/// The formats that a wire may bring to a port that has no codec for them.
inline constexpr format_outline wire_formats[] = {
    json_outline, json_lines_outline, csv_outline,    text_outline, npy_outline,
    npz_outline,  pickle_outline,     bundle_outline, parts_outline};

/// The settings of `sb::csv`, as a format receives them. Zero leaves a character to the format.
struct format_options {
    char separator = 0;
    bool header = true;
    char decimal = 0;
    date_order dates = date_order::unknown;
    bool raw = false;
};

} // namespace stepbind::detail
