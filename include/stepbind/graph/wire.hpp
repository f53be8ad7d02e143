// A wire carries a value to a task. These are the rules for what it may be plugged into.
#pragma once

#include <stepbind/step/checked_port.hpp>
#include <stepbind/step/format_choice.hpp>
#include <stepbind/values/partition.hpp>

namespace stepbind::detail {

struct wire {
    enum class origin { nothing, input, task, literal, gathered };
    /// What each job of a map gets of it.
    enum class spread {
        whole,
        by_axis,    ///< Its own element of a list that the map runs over.
        by_position ///< What the job in the same position of an earlier task made.
    };
    origin from = origin::nothing;
    std::size_t node = 0; ///< Which input, task, literal or gathering.
    std::size_t port = 0; ///< Which of the task's ports.
    const schema* type = &schema_of<std::monostate>;
    const schema* stand_in = &schema_of<std::monostate>;
    codec_entries written_with{};
    collection many = collection::none; ///< For the output of a map, how its values make one.
    bool is_known_integer = false;      ///< A literal whose value is `negative` and `magnitude`.
    bool negative = false;
    std::uint64_t magnitude = 0;
    spread each = spread::whole;
    std::size_t axis = 0;  ///< Which of the map's arguments it is.
    bool has_gaps = false; ///< For a pipeline's output, whether its map allows failures.
    bool is_joined =
        false; ///< Whether a nested pipeline has declared it as one whole, not as parts.

    constexpr bool has_source_of(const wire& other) const {
        return from == other.from && node == other.node && port == other.port;
    }
};

/// Whether a stored `given` loads as a `wanted` whatever its value.
constexpr bool type_fits(const schema& given, const schema& wanted) {
    if (same_type(given, wanted)) return true;
    if (wanted.kind == kind::optional) return type_fits(without_optional(given), *wanted.element);
    if (given.kind != kind::partitioned)
        return is_array(given) && array_dtype(given) == array_dtype(wanted);
    return type_fits(*given.element, wanted) ||
           (wanted.is_vector && same_type(*given.element, *wanted.element));
}

constexpr const schema& part_or_whole(const schema& type) {
    const schema& inner = without_optional(type);
    return inner.kind == kind::partitioned ? *inner.element : type;
}

/// How a wire meets a port.
struct fit {
    bool fits = false;
    const schema* written = nullptr; ///< The type of each file that the wire brings,
    const schema* read = nullptr;    ///< and the type that it is loaded as.
    collection gathers = collection::none;
};

/// For a wire that brings the whole of what the port takes.
constexpr fit fit_whole(const wire& given, const checked_port& port) {
    const schema& wanted = without_optional(*port.type);
    const bool one_each = wanted.is_vector && (type_fits(*given.type, *wanted.element) ||
                                               type_fits(*given.stand_in, *wanted.element));
    if (given.many == collection::none) {
        const bool as_list = given.type->kind == kind::partitioned && wanted.is_vector &&
                             same_type(*wanted.element, *given.type->element);
        return {type_fits(*given.type, *port.type) || type_fits(*given.stand_in, *port.stand_in),
                &part_or_whole(*given.type), as_list ? wanted.element : &part_or_whole(*port.type)};
    }
    if (one_each)
        return {true, &part_or_whole(*given.type), &part_or_whole(*wanted.element),
                collection::list};
    return {given.many == collection::parts && is_part(*given.stand_in) &&
                type_fits(*given.stand_in, part_or_whole(*port.stand_in)),
            given.type, &part_or_whole(*port.type), collection::parts};
}

/// For a wire whose parts or elements go to the port one at a time.
constexpr fit fit_each(const wire& given, const checked_port& port) {
    if (given.many != collection::none)
        return {type_fits(*given.type, *port.type) || type_fits(*given.stand_in, *port.stand_in),
                &part_or_whole(*given.type), &part_or_whole(*port.type), given.many};
    const schema& whole = *given.type;
    if (whole.kind == kind::partitioned)
        return {type_fits(*whole.element, *port.stand_in), whole.element, port.type,
                collection::parts};
    if (whole.kind != kind::list) return {};
    return {given.from == wire::origin::literal ? is_right_kind(*whole.element, *port.type)
                                                : type_fits(*whole.element, *port.type),
            &whole, &whole, collection::list};
}

/// A format that the wire brings and the port cannot load; empty if there is none.
constexpr std::string_view unreadable_format(const wire& given, const fit& how,
                                             const checked_port& port) {
    if (given.from != wire::origin::task || (given.written_with.empty() && port.entries.empty()))
        return {};
    const std::string_view format = saved_format(*how.written, given.written_with);
    if (!format.empty() && !can_load(*how.read, port.entries, format)) return format;
    std::string_view inside;
    if (format == "bundle")
        any_nested(*how.written, [&](const schema& nested) {
            const std::string_view its = is_attached(nested, given.written_with, direction::save)
                                             ? saved_format(nested, given.written_with)
                                             : "";
            if (!its.empty() && !can_load(nested, port.entries, its)) inside = its;
            return !inside.empty();
        });
    return inside;
}

constexpr bool literal_in_range(const wire& literal, const schema& wanted) {
    const schema& type = without_optional(wanted);
    return !literal.is_known_integer || type.kind != kind::number || !type.number.is_integer() ||
           literal.magnitude <= type.number.largest(literal.negative);
}

/// Says what a literal is and what would fit; empty if it fits.
constexpr sentence check_literal(const wire& literal, const schema& wanted) {
    sentence why;
    if (!is_plain(*literal.type) || !is_right_kind(*literal.type, wanted))
        return why << "is given a literal of type " << spelled(*literal.type).view()
                   << "; give plain data of type " << spelled(wanted).view();
    if (literal_in_range(literal, wanted)) return find_unchosen_json(*literal.type);
    const dtype range = without_optional(wanted).number;
    return why << "is given " << (literal.negative ? "-" : "") << literal.magnitude
               << "; give a number from " << (range.family == 'i' ? "-" : "") << range.largest(true)
               << " to " << range.largest(false);
}

constexpr sentence describe_mismatch(wire given, const schema& wanted) {
    if (given.each != wire::spread::whole &&
        std::exchange(given.many, collection::none) == collection::none)
        given.type = given.type->element;
    const bool alike = spelled(*given.type).view() == spelled(wanted).view();
    sentence why;
    if (given.type->name == wanted.name && given.many == collection::none)
        return why << "takes " << spelled(wanted).view()
                   << ", but is given another type of that name";
    why << "takes " << (alike ? wanted.name : spelled(wanted).view()) << ", but is given ";
    if (given.many != collection::none)
        why << "a " << (given.many == collection::parts ? "set of parts" : "list") << " of ";
    return why << (alike ? given.type->name : spelled(*given.type).view());
}

} // namespace stepbind::detail
