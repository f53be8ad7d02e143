// The outputs of a run that publishes nothing, as one of a sweep.
#pragma once

#include <stepbind/runtime/engine/publishing/publish.hpp>

namespace stepbind::detail {

/// What `publish` would return, for a run that is not to be published. A map's folder has no
/// content until it is written, and its files are known by their results.
inline published_outputs unpublished_outputs(wire_values& wires) {
    const pipeline_description& pipeline = wires.pipeline;
    const std::vector<wire_value> sources = published_values(wires);
    published_outputs all;
    all.saved.resize(sources.size());
    all.contents.resize(sources.size());
    value_opener results(wires.values, wires.digests);
    const auto open = [&](const value_address& at) { return results.open(at); };
    for (std::size_t i = pipeline.input_count(); i < sources.size(); ++i) {
        const port_description& port = pipeline.ports[i];
        if (sources[i].is_inline()) continue;
        if (sources[i].collection == collection::none) {
            const value_address at = sources[i].at(0);
            all.contents[i] = record_content(*open(at), at.digest, wires.values, wires.digests);
            if (is_brief(*port.type))
                all.saved[i].value = load_brief(port, at, wires.values, wires.digests);
        } else if (const collected_form form = collected_form_of(port, pipeline.published(i));
                   form.format == "json") {
            nameless_staging copies(temporary_root());
            const std::unique_ptr<value_writer> out = copies.create();
            write_collected(sources[i], form, open, *out);
            all.contents[i] = {wires.digests.digest_of_own(*out->close().open()), ".json"};
        }
    }
    return all;
}

} // namespace stepbind::detail
