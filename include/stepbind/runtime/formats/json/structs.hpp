// The runtime's own structs as JSON, through the same schemas as users' values.
#pragma once

#include <stepbind/runtime/formats/from_events.hpp>
#include <stepbind/runtime/formats/json/reader.hpp>
#include <stepbind/runtime/formats/json/writer.hpp>
#include <stepbind/types/schema_of.hpp>

namespace stepbind::detail {

template <class T>
std::string json_of(const T& value, std::size_t indent = 0) {
    return json_of_events([&](events& out) { to_events(out).send(ref_to(value)); }, indent);
}

/// Unknown keys are ignored, so that a later release can add some.
template <class T>
T parse_json_as(std::string_view text) {
    return unbox<T>(build(schema_of<T>, [&](events& out) { parse_json(text, out); }));
}

} // namespace stepbind::detail
