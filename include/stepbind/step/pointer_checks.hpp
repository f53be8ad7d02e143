// Which pointers a port may bind to. A parameter `double v[3]` is a `double*`, so its type does not
// say whether the function reads past the one object that a port has.
#pragma once

#include <stepbind/step/checks.hpp>

namespace stepbind::detail {

/// Whether a port is bound to a pointer to its value, and not to text or to a codec's handle.
template <class Bound>
concept points_to_value =
    std::is_same_v<
        std::remove_cv_t<std::remove_pointer_t<std::remove_cvref_t<typename Bound::parameter>>>*,
        typename Bound::value_type*> &&
    std::is_pointer_v<std::remove_cvref_t<typename Bound::parameter>>;

/// Such as `n`, `npts`, `nPoints`, `num_rows`, `pointCount` and `width`.
constexpr bool names_a_count(std::string_view name) {
    for (const std::string_view word :
         {"count", "size", "len", "length", "rows", "cols", "width", "height"})
        if (name.size() >= word.size() &&
            folded_hash(name.substr(name.size() - word.size())) == folded_hash(word))
            return true;
    return name == "n" || name == "N" || name.starts_with("n_") || name.starts_with("num") ||
           (name.starts_with('n') && (name.ends_with('s') || to_lower(name[1]) != name[1]));
}

/// Whether a port could say where an array beside it ends.
template <class Bound>
constexpr bool is_like_a_bound() {
    using value = typename Bound::value_type;
    constexpr std::string_view name = Bound::port::name;
    if (points_to_value<Bound>) return name == "end" || name == "last";
    return std::is_integral_v<value> && !std::is_same_v<value, bool> &&
           (std::is_same_v<value, std::size_t> || names_a_count(name));
}

template <class Bound, class... All>
constexpr sentence check_pointer([[maybe_unused]] std::string_view step) {
    using port = typename Bound::port;
    const checked_port named{port::role, port::name};
    if constexpr (!is_output(port::role))
        if (Bound::passing::writes && !mutable_reference<typename Bound::parameter>)
            return changes_would_be_lost(step, named, "a non-const pointer");
    if constexpr (points_to_value<Bound> && !port::meaning::is_single) {
        using value = typename Bound::value_type;
        constexpr bool has_count =
            (((All::position + 1 == Bound::position || All::position == Bound::position + 1) &&
              is_input(All::port::role) && is_like_a_bound<All>()) ||
             ...);
        if (!std::is_class_v<value> || tensor_element<value> || has_count)
            return about_port(step, named)
                   << "binds to a pointer to " << spelled(schema_of<value>).view()
                   << ", which may be the start of an array; add .single() if it is one value, or "
                      "call the function from a lambda that has a std::span or a std::vector";
    }
    if (port::meaning::is_single && !points_to_value<Bound>)
        return about_port(step, named) << "binds to no pointer, so it has no use for .single()";
    return {};
}

/// Whether a pointer has a codec is known only once the step is used, so `typed_step` calls this.
template <class... Bound>
constexpr sentence check_pointers([[maybe_unused]] std::string_view step) {
    return first_of({check_pointer<Bound, Bound...>(step)...});
}

} // namespace stepbind::detail
