// Running one rule of a pipeline's Snakefile.
#pragma once

#include <stepbind/runtime/engine/publishing/publish.hpp>
#include <stepbind/runtime/export/common/shares.hpp>
#include <stepbind/runtime/export/snakemake/exporter.hpp>

namespace stepbind::detail {

class snakemake_task_executor : snakemake_executor {
public:
    using snakemake_executor::snakemake_executor;

    void run_task() const {
        using enum exported_job::kind;
        const directory_backend store(store_);
        handed_wires wires(graph_, job_, store, [&](const wire& from) {
            return from.from == wire::origin::input ? current_input(from.node, store)
                                                    : output_of_task(from);
        });
        if (job_.is == publish) {
            const request asked = request_for_outputs();
            return note_outputs(detail::publish(wires, asked).saved);
        }
        const std::string results = join(store_, results_place(graph_, job_.task));
        const std::string shares = join(store_, shares_place(graph_, job_.task));
        if (job_.is == split) share_writer(wires, false).split(job_.task, shares);
        if (job_.is == share)
            run_share(wires, job_.task, join(shares, share_), join(results, share_), true);
        if (job_.is != run) return;
        results_folder made{{.is_skipped = !wires.is_wanted(job_.task)}};
        if (!made.share.is_skipped)
            made.add_call(results, graph_.steps[job_.task],
                          {.ports = wires.shared_arguments(job_.task),
                           .label = graph_.task_names[job_.task]});
        made.write(results);
    }

private:
    port_argument current_input(std::size_t i, const store_backend& store) const {
        port_argument given = input(i);
        if (!given.addresses.empty() && given.addresses[0].is == value_address::form::stored) {
            digester digests(store, graph_.name, digest_trust::only_own);
            former_outputs(graph_, store, digests).refuse_to_read(given.addresses[0].where);
        }
        return given;
    }

    port_argument output_of_task(const wire& from) const {
        const std::string results = join(store_, results_place(graph_, from.node));
        const std::string_view port = source_port(graph_, from).name;
        if (from.many == collection::none)
            return results_folder::gather({results}, port, from.many);
        const share_place dealt =
            share_folder::read(concat({store_, "/", shares_place(graph_, from.node), "/0"})).where;
        name_list folders;
        for (std::size_t i = 0; i < dealt.count; ++i) folders.push_back(concat({results, "/", i}));
        if (results_folder::read(folders.at(0)).share.split != dealt.split)
            results_folder::refuse_other_run(folders[0]);
        return results_folder::gather(folders, port, from.many);
    }
};

inline void execute_snakemake_task(const engine_call& call) {
    std::span<const std::string> words = call.words;
    if (const std::optional<exported_job> job = answer_or_take_job(call, words))
        snakemake_task_executor(call.graph, *job, words).run_task();
}

} // namespace stepbind::detail
