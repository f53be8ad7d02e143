// Sharing this machine's CPUs, memory and GPUs among the runner's batches.
#pragma once

#include <stepbind/graph/description.hpp>
#include <stepbind/runtime/os/cores.hpp>

#include <cmath>

namespace stepbind::detail {

struct resource_claim {
    std::uint64_t millicores = 0; ///< Zero for a task that does not say.
    std::uint64_t memory = 0;
    std::vector<std::string> gpus{};
};

/// What a machine has.
struct capacity {
    std::uint64_t cores = 0;
    std::uint64_t memory = 0;
    std::vector<std::string> gpus{};
};

/// This machine is looked at only for what some task asks for.
inline capacity capacity_for(const pipeline_description& pipeline) {
    capacity found;
    for (const task_node& task : pipeline.graph.tasks) {
        if (task.options.cpus > 0 && found.cores == 0) found.cores = usable_cores();
        if (task.options.memory > 0 && found.memory == 0) found.memory = usable_memory();
        if (task.options.gpus > 0 && found.gpus.empty()) found.gpus = usable_gpus();
    }
    return found;
}

class resource_pool {
public:
    /// `parallel` is the most batches at a time, or zero for as many as there are cores.
    resource_pool(capacity all, std::size_t parallel)
        : parallel_(parallel), millicores_(1000 * all.cores), memory_(all.memory),
          gpu_count_(all.gpus.size()), free_gpus_(std::move(all.gpus)) {}

    /// For jobs that a scheduler finds room for, of which only the number counts.
    static resource_pool elsewhere(std::size_t parallel) {
        resource_pool pool({}, parallel);
        pool.counts_needs_ = false;
        return pool;
    }

    bool is_full() const { return (processes_ > 0 && processes_ >= parallel_) || runs_alone_; }

    bool fits(const task_options& wanted) const {
        if (processes_ == 0 || !counts_needs_) return !is_full();
        const std::uint64_t cpus = millicores_of(wanted);
        // A task that does not say takes one core, of as many as --jobs allows.
        const std::uint64_t all_cpus =
            used_.millicores + 1000 * unsized_ + (cpus > 0 ? cpus : 1000);
        return !is_full() && !is_too_large(wanted) && used_.millicores + cpus <= millicores_ &&
               all_cpus <= std::max<std::uint64_t>(millicores_,
                                                   1000 * std::min(parallel_, limits::parts)) &&
               used_.memory + wanted.memory <= memory_ && wanted.gpus <= free_gpus_.size();
    }

    /// It must fit.
    resource_claim take(const task_options& wanted) {
        if (parallel_ == 0) parallel_ = usable_cores(); // A run with nothing to do need not ask.
        ++processes_;
        if (!counts_needs_) return {};
        runs_alone_ = is_too_large(wanted);
        resource_claim claim{millicores_of(wanted), wanted.memory};
        used_.millicores += claim.millicores;
        used_.memory += claim.memory;
        unsized_ += claim.millicores == 0 ? 1 : 0;
        const auto end =
            free_gpus_.begin() +
            static_cast<std::ptrdiff_t>(std::min<std::size_t>(wanted.gpus, free_gpus_.size()));
        claim.gpus.assign(free_gpus_.begin(), end);
        free_gpus_.erase(free_gpus_.begin(), end);
        return claim;
    }

    void give_back(const resource_claim& claim) {
        --processes_;
        if (!counts_needs_) return;
        runs_alone_ = false;
        used_.millicores -= claim.millicores;
        used_.memory -= claim.memory;
        unsized_ -= claim.millicores == 0 ? 1 : 0;
        free_gpus_.insert(free_gpus_.begin(), claim.gpus.begin(), claim.gpus.end());
    }

private:
    static std::uint64_t millicores_of(const task_options& wanted) {
        return static_cast<std::uint64_t>(std::ceil(std::clamp(wanted.cpus, 0.0, 1e9) * 1000));
    }

    bool is_too_large(const task_options& wanted) const {
        return millicores_of(wanted) > millicores_ || wanted.memory > memory_ ||
               wanted.gpus > gpu_count_;
    }

    std::size_t parallel_;
    std::uint64_t millicores_ = 0;
    std::uint64_t memory_ = 0;
    std::size_t gpu_count_ = 0;
    std::vector<std::string> free_gpus_;
    resource_claim used_;
    bool runs_alone_ = false; ///< Whether a batch runs that asks for more than the machine has.
    bool counts_needs_ = true;
    std::size_t processes_ = 0;
    std::size_t unsized_ = 0; ///< The processes that asked for no CPUs.
};

} // namespace stepbind::detail
