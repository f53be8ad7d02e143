// What an exported Snakefile asks the program before it decides which rules to run.
#pragma once

#include <stepbind/runtime/export/snakemake/executor.hpp>
#include <stepbind/runtime/export/snakemake/snakefile.hpp>
#include <stepbind/runtime/os/streams.hpp>

namespace stepbind::detail {

/// The digest of the program, and of the files and the variables that its steps declare. Every rule
/// has it among its `params`, so Snakemake runs it again when that changes.
inline std::string digest_of_all_code(const engine_call& call) {
    digest all({digest_of_program(call.called_as)});
    for (const step_description& step : call.graph.steps) {
        for (const dependency& file : find_dependencies(step))
            all.add({file.path.empty() ? "" : content_digest(file.path, walk_tree)});
        for (const std::string_view name : step.variables) all.add({digest_of_variable(name)});
    }
    return all.text();
}

/// Whether something else has stored or changed an output since this export did. Snakemake deletes
/// what a rule `declared` before the program could displace it. So if it `is_to_run`, a user's file
/// there is copied now.
inline bool is_replaced(const pipeline_description& graph, const std::string& store,
                        const std::string& name, const std::string& declared, bool is_to_run) try {
    const directory_layout layout{store};
    const name_list values =
        is_marker(declared) ? layout.files_in_the_way(name, false) : name_list{declared};
    const descriptor file = try_open(join(store, witness_place(name)), O_RDONLY);
    const std::string text = file ? read_to_end(file.get(), name) : "";
    std::string_view witness = text;
    const std::string_view maker = take_until(witness, ' ');
    if (file && witness == witness_of(values.empty() ? "" : values[0], declared))
        return maker != graph.name;
    if (is_to_run && !is_marker(declared) &&
        !file_note::read(layout.note_of(name)).vouches_for(declared)) {
        const std::string folder = keep_displaced(declared, directory_backend(store).work_folder(),
                                                  true, [&](const std::string& to) {
                                                      copy_tree(declared, to);
                                                      sync_trees({to});
                                                  });
        report(
            {printable(declared),
             " is not as stepbind wrote it, and Snakemake will replace it, so a copy is kept in ",
             printable(folder), "\n"});
    }
    return true;
} catch (...) {
    rethrow_at(exit_code::not_stored, {graph.name, ": output `", name, "`: Snakemake would delete ",
                                       cite(declared), "; move it away"});
}

} // namespace stepbind::detail
