// Snakemake, as an entry in the table of exporters.
#pragma once

#include <stepbind/runtime/cache/code_identity.hpp>
#include <stepbind/runtime/export/snakemake/executor.hpp>
#include <stepbind/runtime/export/snakemake/snakefile.hpp>
#include <stepbind/runtime/os/streams.hpp>

namespace stepbind::detail {

template <bool HasPipelines>
std::string export_snakemake(const pipeline_description& graph, const export_options& options) {
    return snakefile<HasPipelines>(graph, options).write();
}

/// The digest of the program, its libraries and its steps' scripts. Every rule has it among its
/// `params`, so Snakemake runs it again when that changes.
template <class = on_demand>
std::string digest_of_all_code(const engine_call& call) {
    identifier<> digests(call.unused, call.graph.name, digest_trust::only_own);
    program_code<> program(call.called_as, digests);
    digest all({program.identify().digest});
    for (const step_description& step : call.graph.steps)
        all.add({program.identify(step.external).digest});
    return all.text();
}

/// Snakemake deletes a rule's outputs before the program could displace them.
inline void require_own_output(const pipeline_description& graph, const std::string& store,
                               const std::string& name, const std::string& path) {
    if (file_note::read(directory_layout{store}.note_of(name)).vouches_for(path)) return;
    if (const descriptor kept = try_open(join(store, digest_place(graph, name)), O_RDONLY);
        kept && read_to_end(kept.get(), path) == content_digest(path))
        return;
    fail(exit_code::not_stored, {graph.name, ": output `", name, "`: Snakemake would delete ",
                                 cite(path), ", which is not as stepbind wrote it; move it away"});
}

template <bool HasPipelines>
void execute_snakemake(const engine_call& call) {
    std::span<const std::string> words = call.words;
    take_layout(call.graph, words);
    if (words.size() == 1 && words[0] == "code")
        return write_all(STDOUT_FILENO, digest_of_all_code(call) + '\n', "standard output");
    if (words.size() == 4 && words[0] == "replace")
        return require_own_output(call.graph, words[1], words[2], words[3]);
    const exported_job job = take_job(call.graph, words);
    const snakemake_executor<HasPipelines> executor(call.graph, job, words);
    if (call.graph.is_step)
        executor.run_step();
    else if constexpr (HasPipelines)
        executor.run_task();
}

template <bool HasPipelines>
inline constexpr exporter snakemake_exporter{"snakemake", export_snakemake<HasPipelines>,
                                             "[--command PATH] [--read PORT.OPTION=VALUE]...",
                                             execute_snakemake<HasPipelines>};

} // namespace stepbind::detail
