// A pipeline's parameter, checked and in the one spelling that its tasks get.
#pragma once

#include <stepbind/runtime/run/graph_queries.hpp>
#include <stepbind/runtime/run/parameters.hpp>

namespace stepbind::detail {

/// The defaults that a parameter's left-out fields could come from: its own, or else those of the
/// ports that it feeds. Null stands for `T{}`.
inline std::vector<kept_literal> defaults_behind(const pipeline_description& pipeline,
                                                 std::size_t input) {
    const port_description& port = pipeline.ports[input];
    if (port.has_default || !has_nested_fields(*port.type)) return {port.fallback};
    std::vector<kept_literal> found;
    for_each_reader(pipeline, input, [&](const port_description& reader, const link& one) {
        if (const kept_literal& its = reader.fallback; its != nullptr)
            found.push_back(one.given.each == wire::spread::whole
                                ? its
                                : std::make_shared<const document>(document::list({*its})));
    });
    if (found.empty()) found.emplace_back();
    return found;
}

inline port_argument settled_parameter(const pipeline_description& pipeline, std::size_t input,
                                       const port_argument& given) {
    port_description port = pipeline.ports[input];
    std::string agreed;
    for (const kept_literal& fallback : defaults_behind(pipeline, input)) {
        port.fallback = fallback;
        const box value = parse_inline(port, given);
        if (!given.is_given() && !port.has_default) return {};
        std::string json = to_json(settled_json(port, given, value.ref()));
        if (!agreed.empty() && json != agreed)
            fail({"it leaves out `", key_that_differs(parse_document(json), parse_document(agreed)),
                  "`, for which the steps that take it have different defaults; give every field"});
        agreed = std::move(json);
    }
    return port_argument::to(value_address::form::json, std::move(agreed));
}

} // namespace stepbind::detail
