// How each port of a step appears to Kubeflow. The exporter and the executor share this, so a spec
// cannot drift from what the container reads.
#pragma once

#include <stepbind/runtime/export/kubeflow/escapes.hpp>
#include <stepbind/runtime/run/outputs.hpp>

namespace stepbind::detail {

/// One input or output of a component.
struct channel {
    std::string name;
    std::size_t port = 0;
    detail::carrier carrier = carrier::artifact;
    const schema* type = nullptr; ///< Of the value that it carries.
    bool optional = false;
    collection gathers = collection::none; ///< How its artifacts make one value.
};

inline carrier carrier_of(const port_description& port) {
    const schema& type = without_optional(*port.type);
    const carrier chosen = port.options.carrier;
    if (chosen == carrier::parameter && !is_plain(type))
        fail(exit_code::usage,
             {port.label(), " is not plain data, so it cannot be a Kubeflow parameter"});
    if (chosen == carrier::artifact_list && (is_output(port.role) || !type.is_vector))
        fail(exit_code::usage,
             {port.label(), ": only a std::vector input can be a list of artifacts"});
    if (chosen != carrier::by_type) return chosen;
    // An output that may be absent needs an artifact, since a parameter cannot be null.
    if (port.role == port_role::parameter || is_scalar(is_output(port.role) ? *port.type : type))
        return carrier::parameter;
    const bool holds_files =
        type.is_vector &&
        (is_table(*type.element) || is_attached(*type.element, port.entries, direction::load));
    return holds_files && !is_output(port.role) ? carrier::artifact_list : carrier::artifact;
}

inline channel channel_of(const interface& owner, std::size_t position) {
    const port_description& port = owner.ports[position];
    const carrier by = carrier_of(port);
    return {std::string(port.name),
            position,
            by,
            port.type,
            !is_output(port.role) && !port.is_required(),
            by == carrier::artifact_list ? collection::list : collection::none};
}

inline std::vector<channel> channels_of(const interface& owner) {
    std::vector<channel> channels;
    for (std::size_t i = 0; i < owner.ports.size(); ++i) channels.push_back(channel_of(owner, i));
    return channels;
}

inline std::string artifact_type_of(const port_description& port) {
    const schema& type = without_optional(*port.type);
    const std::string_view named = port.options.artifact_type;
    if (!named.empty()) return concat({contains(named, '.') ? "" : "system.", named});
    return is_metrics(type) ? "system.Metrics" : "system.Artifact";
}

struct parameter_type {
    std::string_view v2;
    std::string_view v1;
};

/// What has no one form in JSON, such as a variant, travels as JSON text.
inline parameter_type parameter_type_of(const schema& declared) {
    const schema& type = without_optional(declared);
    switch (type.kind == kind::json     ? look::object
            : type.kind == kind::tensor ? look::list
                                        : look_of(type)) {
    case look::boolean: return {"BOOLEAN", "Boolean"};
    case look::integer: return {"NUMBER_INTEGER", "Integer"};
    case look::real: return {"NUMBER_DOUBLE", "Float"};
    case look::list: return {"LIST", "JsonArray"};
    case look::object: return {"STRUCT", "JsonObject"};
    default: return {"STRING", "String"};
    }
}

inline document as_parameter_value(const schema& type, const document& value) {
    return without_optional(type).kind == kind::variant ? document(to_json(value)) : value;
}

/// Kubeflow keeps every number as a double, and has no NaN or infinity. `written` is whether the
/// value is ours, in which a whole number has no point or exponent.
inline void check_numbers(const document& value, bool written) {
    for (const document& item : value.items()) check_numbers(item, written);
    if (!value.is(document::form::number)) return;
    const number parsed = parse_number(value.text()).value_or(number());
    const std::optional<number> whole = as_integer(parsed);
    // 2^53 itself may be 2^53 + 1, rounded.
    if (!parsed.is_finite() || (whole && whole->magnitude >= std::uint64_t{1} << 53 &&
                                (!written || parsed.is_whole_in_form())))
        fail({"Kubeflow cannot carry ", value.text(),
              " exactly in a parameter; pass it as an artifact, with .as_artifact()"});
}

inline void check_carriable(const port_description& port, const document& value) {
    if (without_optional(*port.type).kind == kind::json && value &&
        !value.is(document::form::object))
        fail({"Kubeflow carries free-form JSON only as an object; declare a more exact type, or "
              "use .as_artifact()"});
    if (!value)
        fail({"Kubeflow cannot carry an absent value in a parameter; pass it as an artifact, with "
              ".as_artifact()"});
    check_numbers(value, true);
    to_json(value); // Refuses text that is not UTF-8.
}

/// Linux allows 128 KiB in the one argument that has all of a task's inputs and names its outputs.
inline document fitting_a_command_line(document parameter) {
    if (const std::size_t size = to_json(parameter).size(); size > std::size_t{120} * 1024)
        fail({"as a parameter of ", size, " bytes, it would not fit the command line of a task ",
              "that reads it; add .as_artifact() to the port"});
    return parameter;
}

/// The reverse of `as_parameter_value`.
inline std::string json_of_parameter(const schema& type, const document& value) {
    return without_optional(type).kind == kind::variant && value.is(document::form::text)
               ? value.text()
               : to_json(value);
}

inline document default_in_spec(const port_description& port) {
    return escaped(as_parameter_value(*port.type, *port.fallback), true);
}

/// What a run gave for a parameter. Text is read as a flag would be, so a dict and its JSON text
/// give the same value.
inline port_argument given_as_parameter(const schema& type, const document& value) {
    refuse_dollars(value);
    if (!value.is(document::form::text) || value.text().starts_with(escape_start))
        return port_argument::to(value_address::form::json,
                                 json_of_parameter(type, unescaped(value)));
    const value_address typed{value_address::form::text, value.text()};
    if (!is_one_of(parameter_type_of(type).v2, {"LIST", "STRUCT"})) return {{typed}};
    return port_argument::to(value_address::form::json,
                             to_json(unescaped(given_json(type, typed))));
}

/// A parameter as it stands in a file or a flag: text as it is, anything else as JSON.
inline std::string parameter_text(const document& value) {
    return value.is(document::form::text) ? value.text() : to_json(value);
}

} // namespace stepbind::detail
