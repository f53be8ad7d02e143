// A pipeline's input that one of its outputs replaces. A task cannot see that, and a cached one
// reads nothing, so the run checks the input before it starts.
#pragma once

#include <stepbind/runtime/run/graph_queries.hpp>
#include <stepbind/runtime/run/inputs.hpp>
#include <stepbind/values/row_store.hpp>

namespace stepbind::detail {

/// Reads what a value leaves in its files until it is asked for.
inline void read_to_the_end(value_ref value) {
    if (value.object != nullptr && value.type->kind == kind::rows) {
        const std::unique_ptr<batch_reader> batches =
            as<std::shared_ptr<row_store>>(value.data())->read();
        while (batches->next().object != nullptr) {
        }
    } else if (value.object != nullptr && value.type->kind == kind::partitioned) {
        const auto& whole = as<partition>(value.data());
        for (const part& one : whole.parts)
            if (one.held == nullptr) whole.load(one);
    }
}

/// Fails if publishing would lose a column or a key of the input.
inline void require_nothing_dropped(const pipeline_description& pipeline, const request& asked,
                                    std::size_t input, const store_backend& values) {
    const schema* const stored_as = stored_again_as(pipeline, asked, input, values);
    if (stored_as == nullptr) return;
    std::optional<codec_set> codecs;
    bool may_drop = false;
    for_each_reader(pipeline, input, [&](const port_description& reader, const link&) {
        may_drop = may_drop || reader.drops_unknown;
        codecs = reader.codecs;
    });
    if (!codecs || may_drop) return;
    const schema& type = *pipeline.ports[input].type;
    codecs->extras.stored_again_as = stored_as;
    keepalive kept;
    const std::shared_ptr<stored_value> stored =
        open_address(asked.ports[input].addresses.at(0), values);
    const loader reader(file_formats, std::move(*codecs), kept);
    read_to_the_end(reader.load(type, *stored).ref().unwrapped());
}

} // namespace stepbind::detail
