// Running one rule of a pipeline's Snakefile.
#pragma once

#include <stepbind/runtime/engine/publishing/publish.hpp>
#include <stepbind/runtime/export/common/supervision.hpp>
#include <stepbind/runtime/export/snakemake/exporter.hpp>

namespace stepbind::detail {

class snakemake_task_job final : public snakemake_job {
public:
    snakemake_task_job(const pipeline_description& described, const exported_job& its,
                       std::span<const std::string> words, job_process& process)
        : snakemake_job(described, its, words), process_(process) {}

    void run() {
        task_options applied = options();
        applied.retries = 0;                          // Snakemake's own cover a lost node too.
        if (applied.batch == 1) applied.timeout = {}; // The rule has that limit.
        process_.run(*this, directory_backend(store_), applied);
    }

private:
    std::string results() const { return join(store_, results_place(graph, job.task)); }
    std::string shares() const { return join(store_, shares_place(graph, job.task)); }

    /// A task saves into a folder of its own, so it gets a stored input by its path.
    port_argument input(std::size_t i) override {
        port_argument given = snakemake_job::input(i);
        if (given.addresses.empty() || given.addresses[0].is != value_address::form::stored)
            return given;
        const directory_backend store(store_);
        digester digests(store, graph.name, digest_trust::only_own);
        former_outputs(graph, store, digests).refuse_to_read(given.addresses[0].where);
        const std::shared_ptr<stored_value> value = open_address(given.addresses[0], store);
        auto& file = dynamic_cast<stored_file&>(*value);
        file.forgo_pin();
        return port_argument::to(file.is_own() ? value_address::form::result
                                               : value_address::form::path,
                                 file.opened_at());
    }

    void call_step(request asked) override {
        results_folder made;
        made.add_call(results(), step(),
                      folder_views(store_).without_timestamps(step(), std::move(asked)));
        made.write(results());
    }

    void skip() override { results_folder{{.is_skipped = true}}.write(results()); }

    void split(const share_writer& dealt) override {
        dealt.write(shares(), share_reach::every_file);
    }

    std::string share_path() override { return join(shares(), share_); }

    void run_share(const share_reader& share) override {
        const std::string folder = join(results(), share_);
        results_folder made{share.where};
        folder_views views(store_);
        process_.make_calls(share, [&](const dealt_call& call, std::size_t) {
            made.add_call(folder, step(), views.without_timestamps(step(), share.request_for(call)),
                          &call.id);
        });
        made.write(folder);
    }

    void publish(handed_wires& wires) override {
        note_outputs(detail::publish(wires, with_outputs(request_by_name(graph))).saved);
    }

    port_argument output_of_task(const wire& from) override {
        const std::string results = join(store_, results_place(graph, from.node));
        const std::string_view port = source_port(graph, from).name;
        if (from.many == collection::none)
            return results_folder::gather({results}, port, from.many);
        const share_place dealt =
            share_folder::read(concat({store_, "/", shares_place(graph, from.node), "/0"})).where;
        name_list folders;
        for (std::size_t i = 0; i < dealt.count; ++i) folders.push_back(concat({results, "/", i}));
        if (results_folder::read(folders.at(0)).share.split != dealt.split)
            results_folder::refuse_other_run(folders[0]);
        return results_folder::gather(folders, port, from.many);
    }

    job_process& process_;
};

inline void execute_snakemake_task(const engine_call& call) {
    job_process process(call);
    std::span<const std::string> words = process.words;
    if (const std::optional<exported_job> job = answer_or_take_job(call, words))
        snakemake_task_job(call.graph, *job, words, process).run();
}

} // namespace stepbind::detail
