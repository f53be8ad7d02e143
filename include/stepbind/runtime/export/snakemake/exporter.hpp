// Snakemake, as an entry in the table of exporters.
#pragma once

#include <stepbind/runtime/export/snakemake/executor.hpp>
#include <stepbind/runtime/export/snakemake/questions.hpp>
#include <stepbind/runtime/export/snakemake/snakefile.hpp>
#include <stepbind/runtime/os/streams.hpp>

namespace stepbind::detail {

inline std::string export_snakemake(const pipeline_description& graph,
                                    const export_options& options) {
    return snakefile(graph, options).write();
}

/// Nothing if the words were one of the Snakefile's questions, which this answers.
inline std::optional<exported_job> answer_or_take_job(const engine_call& call,
                                                      std::span<const std::string>& words) {
    take_export_digest(call.graph, words);
    std::string answer;
    if (words.size() == 1 && words[0] == "code")
        answer = digest_of_all_code(call);
    else if (words.size() == 5 && words[0] == "replaced")
        answer = is_replaced(call.graph, words[1], words[2], words[3], words[4] == "True") ? "yes"
                                                                                           : "no";
    else
        return take_job(call.graph, words);
    write_all(STDOUT_FILENO, answer + '\n', "standard output");
    return {};
}

inline void execute_snakemake(const engine_call& call) {
    std::span<const std::string> words = call.words;
    if (const std::optional<exported_job> taken = answer_or_take_job(call, words)) {
        snakemake_job job(call.graph, *taken, words);
        run_lone_step(job);
    }
}

inline constexpr exporter snakemake_exporter{"snakemake", export_snakemake,
                                             "[--command PATH] [--read PORT.OPTION=VALUE]...",
                                             execute_snakemake};

} // namespace stepbind::detail
