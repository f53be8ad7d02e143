// Workers that `srun` starts on a cluster. Their supervisors stay here, and hear from them through
// srun's own streams.
//
// srun kills a job that it is told to end, which would leave the step no time for a checkpoint. So
// the worker, `task run --queued`, takes the end of its standard input for a request to stop.
#pragma once

#include <stepbind/runtime/engine/running/process_launcher.hpp>
#include <stepbind/runtime/external/finding.hpp>

#include <cmath>

namespace stepbind::detail {

enum class slurm_place {
    outside,    ///< Each job gets an allocation of its own.
    allocation, ///< Each is a step in this one.
    step,       ///< This process is in a step, which holds the CPUs that the jobs will need.
};

inline slurm_place find_slurm_place() {
    if (environment("SLURM_JOB_ID").empty()) return slurm_place::outside;
    // The ids from here up are those of steps that hold nothing, such as salloc's shell.
    constexpr std::uint64_t first_special_step = 0xFFFFFFF0;
    std::uint64_t step = 0;
    return parse_all(environment("SLURM_STEP_ID"), step) && step < first_special_step
               ? slurm_place::step
               : slurm_place::allocation;
}

/// srun's options for `count` jobs that run in turn.
inline name_list srun_options(const task_options& needs, std::size_t count, slurm_place place) {
    const auto cpus = static_cast<std::uint64_t>(std::ceil(std::clamp(needs.cpus, 1.0, 1e9)));
    name_list words{"--nodes=1", "--ntasks=1", concat({"--cpus-per-task=", cpus})};
    // A step that names no memory or GPUs takes all of its allocation's, and the others wait.
    const bool is_step = place != slurm_place::outside;
    constexpr std::uint64_t mebibyte = 1 << 20;
    if (needs.memory > 0 || is_step)
        words.push_back(concat({"--mem=", (needs.memory + mebibyte - 1) / mebibyte, "M"}));
    if (needs.gpus > 0 || is_step)
        words.push_back(needs.gpus > 0 ? concat({"--gres=gpu:", needs.gpus}) : "--gres=none");
    if (needs.timeout.count() > 0) {
        // The timeout must come before Slurm's limit, with time to stop.
        const auto limit = (needs.timeout + supervisor::grace) * static_cast<std::int64_t>(count);
        words.push_back(
            concat({"--time=", std::chrono::ceil<std::chrono::minutes>(limit).count()}));
    }
    if (is_step) words.emplace_back(place == slurm_place::step ? "--overlap" : "--exact");
    // Slurm's variables could otherwise change these.
    words.insert(words.end(), {"--export=ALL", "--input=all", "--output=all", "--error=all"});
    return words;
}

class slurm_worker final : public process_worker {
public:
    /// `results` are the folders that it will write in.
    slurm_worker(child_options options, std::string jobs, name_list results)
        : process_worker(std::move(options)), jobs_(std::move(jobs)), results_(std::move(results)) {
    }

    bool is_queued() const override { return !jobs_.empty(); }

    void send(int signal) override {
        close_input();
        if (is_queued() || signal == SIGKILL) process_worker::send(SIGTERM);
    }

    std::optional<int> attend(worker_listener& listener) override {
        const std::optional<int> status = process_worker::attend(listener);
        if (!status) return {};
        for (const std::string& folder : results_) look_afresh(folder);
        constexpr int out_of_memory = 253;
        if (*status == out_of_memory) return -SIGKILL;
        return *status > 128 && *status < 128 + NSIG ? 128 - *status : *status;
    }

private:
    /// srun reads nothing while it waits in the queue.
    void on_ready(worker_listener& listener) override {
        give(std::exchange(jobs_, {}) + "\n");
        listener.on_start();
    }

    /// NFS may remember that a name was missing, until its folder is opened again.
    static void look_afresh(const std::string& folder) {
        if (parent_of(folder) != folder) look_afresh(parent_of(folder));
        try_open(folder, O_RDONLY | O_DIRECTORY);
    }

    std::string jobs_;
    name_list results_;
};

class slurm_launcher final : public process_launcher {
public:
    using process_launcher::process_launcher;

    static std::string require_srun() {
        std::string path = find_program("srun");
        if (path.empty())
            fail(exit_code::usage, {"--on slurm needs srun, which is not on the PATH; run this on "
                                    "the cluster's login node"});
        return path;
    }

private:
    std::unique_ptr<worker> start_worker(const batch& all,
                                         const std::vector<std::size_t>& chosen) override {
        name_list words = srun_options(all.needs, chosen.size(), find_slurm_place());
        words.insert(words.begin(), {"srun", "--job-name=" + all.jobs[chosen[0]].name});
        words.insert(words.end(),
                     {program_, "task", "run", "--queued", "--store", absolute(values_.address())});
        name_list results;
        for (const std::size_t i : chosen)
            results.push_back(absolute(result_path(values_, all.jobs[i].pack.where)));
        return std::make_unique<slurm_worker>(child_options{.program = srun_,
                                                            .arguments = std::move(words),
                                                            .variables = {},
                                                            .is_asked_to_end = true},
                                              job_lines(all, chosen),
                                              sorted_set(std::move(results)));
    }

    std::string srun_ = require_srun();
    std::string program_ = real_path(own_executable(called_as()));
};

} // namespace stepbind::detail
