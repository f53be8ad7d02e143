// `--deliver`: a copy of a run's outputs for the program that started it, which no other run can
// replace before it is read.
#pragma once

#include <stepbind/runtime/engine/planning/resolver.hpp>
#include <stepbind/runtime/engine/publishing/publish.hpp>
#include <stepbind/runtime/run/exchange.hpp>

namespace stepbind::detail {

inline void deliver_output(resolver& wires, std::size_t i, transaction& changes, bool may_link) {
    const port_description& declared = wires.pipeline.ports[i];
    const exchange_port port(declared);
    const wire& from = wires.pipeline.published(i);
    const wire_value source = wires.resolve(from, collected_as(declared, from));
    const bool converts =
        port->entries.size() != declared.entries.size() || !wires.values.keeps_files();
    value_opener results(wires.values, wires.digests);
    const auto open = [&](const value_address& at) {
        std::shared_ptr<stored_value> value = results.open(at);
        if (auto* file = dynamic_cast<stored_file*>(value.get()); file != nullptr && !may_link)
            file->forgo_links();
        if (!converts || at.is_inline()) return value;
        keepalive kept;
        const box loaded = loader(file_formats, declared.codecs, kept).load(*declared.type, *value);
        const std::unique_ptr<value_writer> plain = changes.create();
        saver(file_formats, port->codecs).save(loaded.ref(), *plain);
        return plain->close().open();
    };
    const std::unique_ptr<value_writer> out = changes.create();
    if (source.collection != collection::none)
        write_collected(source, collected_form_of(*port, from), open, *out);
    else
        out->adopt(*open(source.at(0)));
    changes.assign(std::string(declared.name), out->close());
}

/// Commits `changes`, with `record` as the value `_run`.
inline void deliver_record(transaction& changes, const document& record) {
    commit_value(changes, "_run", [&](value_writer& out) {
        out.format = "json";
        out.write(to_json(record));
    });
}

/// Commits the outputs and the record to the store `folder`.
inline void deliver(resolver& wires, const document& record, const std::string& folder) try {
    const directory_backend target(folder);
    const std::unique_ptr<transaction> changes = target.begin(false);
    // An edit to a delivered file must not reach the store's. The Python package, which has them
    // delivered inside the store, copies those that it hands on.
    const bool may_link =
        is_within(real_path(folder), real_path(wires.values.existing_work_folder()));
    for_each_port(wires.pipeline, true, exit_code::not_stored,
                  [&](std::size_t i) { deliver_output(wires, i, *changes, may_link); });
    deliver_record(*changes, record);
} catch (...) {
    rethrow_at(exit_code::not_stored, {wires.pipeline.name, ": --deliver"});
}

} // namespace stepbind::detail
