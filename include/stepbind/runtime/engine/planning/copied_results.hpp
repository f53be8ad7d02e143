// A result that is a copy of one of its job's inputs stays as private as that input.
//
// Permissions are no part of a key, so a reused result may be from before the input was restricted.
#pragma once

#include <stepbind/runtime/cache/cache.hpp>
#include <stepbind/runtime/engine/planning/resolver.hpp>

namespace stepbind::detail {

class copy_guard {
public:
    copy_guard(const task_plan& plan, resolver& wires)
        : plan_(plan), wires_(wires),
          is_needed_(wires.values.keeps_files() && wires.digests.saw_private()) {
        for (std::size_t port = 0; is_needed_ && port < plan.shared.size(); ++port)
            for (std::size_t i = 0; i < plan.shared[port].count; ++i)
                add(shared_, port, plan.shared[port].at(i));
    }

    /// For the results that the plan has.
    void restrict_results() const try {
        for (std::size_t job = 0; is_needed_ && job < plan_.jobs().size(); ++job)
            if (const listed_job& one = plan_.jobs()[job]; one.result)
                restrict_result(job, {plan_.list->packs[one.pack], one.slot, one.result});
    } catch (...) {
        rethrow_at(exit_code::bad_input, {"keeping a copy as private as its source"});
    }

    void restrict_result(std::size_t job, const found_result& made) const {
        if (!is_needed_) return;
        by_digest own;
        for (std::size_t i = 0; plan_.dealt && i < plan_.dealt->ports.size(); ++i)
            add(own, plan_.dealt->ports[i], plan_.dealt->element_at(job, i).address);
        made.result.for_each_output([&](const result_output& output) {
            for (const by_digest* inputs : {&std::as_const(own), &shared_})
                if (const auto source = inputs->find(output.digest);
                    source != inputs->end() && !output.packed_size)
                    restrict_permissions(path_of(made.address_of(output.port)),
                                         path_of(source->second));
        });
    }

private:
    using by_digest = std::map<std::string, value_address, std::less<>>;

    /// Only a codec can copy a file.
    void add(by_digest& inputs, std::size_t port, const value_address& at) const {
        if (!wires_.pipeline.steps[plan_.task].ports[port].entries.empty() && !at.packed &&
            wires_.digests.was_private(at.digest))
            inputs[at.digest] = at;
    }

    std::string path_of(const value_address& at) const {
        const std::shared_ptr<stored_value> value = open_address(at, wires_.values);
        auto& file = dynamic_cast<stored_file&>(*value);
        file.forgo_pin();
        return file.opened_at();
    }

    const task_plan& plan_;
    resolver& wires_;
    bool is_needed_;
    by_digest shared_;
};

} // namespace stepbind::detail
