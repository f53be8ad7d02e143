// Which jobs a task has, and whether the result that each left in the store still stands.
#pragma once

#include <stepbind/runtime/cache/code_identity.hpp>
#include <stepbind/runtime/engine/resolver.hpp>

namespace stepbind::detail {

template <class = on_demand>
class planner {
public:
    /// With `force`, no stored result stands.
    planner(resolver<>& wires, std::string program, bool durable, bool force)
        : wires_(wires), program_(std::move(program)), durable_(durable), force_(force) {}

    /// The tasks that `task` waits for must be complete.
    std::vector<job> plan(std::size_t task) {
        std::vector<job> jobs = expand(task);
        for (job& one : jobs) one.reason = reason_to_run(one);
        return jobs;
    }

    /// Whether the stored results were made from this run's parameters and inputs.
    bool is_complete(std::size_t task) {
        for (const job& one : expand(task))
            if (const auto& made = wires_.receipt_of(one.key).signature;
                !made || made->ports != one.signature.ports)
                return false;
        return true;
    }

    /// Keeps a failed job's earlier result from being taken for this run's.
    void note_failure(const job& failed) const noexcept {
        try {
            commit_value(*wires_.values.begin(durable_), receipt_key(failed.key),
                         [](value_writer& out) { write_receipt({.failed = true}, out); });
        } catch (const std::exception&) {
            return; // The old receipt still matches only the old parameters and inputs.
        }
    }

private:
    std::vector<job> expand(std::size_t task) {
        const pipeline_description& pipeline = wires_.pipeline;
        const step_description& step = pipeline.steps[task];
        job shared{.pipeline = std::string(pipeline.name),
                   .task = task,
                   .name = pipeline.task_names[task],
                   .durable = durable_,
                   .ports = std::vector<port_argument>(step.ports.size())};
        for (const link& one : links_of(pipeline, task))
            if (!one.mapped) shared.ports[one.port] = wires_.resolve(one.given, one.gathers);

        std::vector<job> jobs;
        bool counted = false;
        for (const link& one : links_of(pipeline, task)) {
            if (!one.mapped) continue;
            std::vector<port_argument> elements = wires_.elements_of(task, one, true);
            if (!std::exchange(counted, true)) jobs.resize(elements.size(), shared);
            if (elements.size() != jobs.size())
                fail(exit_code::bad_input,
                     {shared.name, ": ", step.ports[one.port].label(), " has ", elements.size(),
                      " parts or elements, where another input has ", jobs.size()});
            for (std::size_t i = 0; i < jobs.size(); ++i)
                give_element(jobs[i], step.ports[one.port], one.port, std::move(elements[i]));
        }
        if (!counted) jobs.push_back(std::move(shared));
        const std::string after = digest_of_orderings(task);
        for (std::size_t i = 0; i < jobs.size(); ++i)
            complete(jobs[i], counted ? std::optional(i) : std::nullopt, after);
        return jobs;
    }

    static void give_element(job& one, const port_description& port, std::size_t position,
                             port_argument element) {
        const value_address& at = element.addresses[0];
        if (one.index.empty()) one.index = at.index;
        if (!at.index.empty() && at.index != one.index)
            fail(exit_code::bad_input,
                 {one.name, ": ", port.label(), " has part ", spell_extents(at.index),
                  " where another input has part ", spell_extents(one.index)});
        if (one.location.empty()) one.location = at.location;
        one.ports[position] = std::move(element);
    }

    /// An ordering stands for an effect that no fingerprint shows, so it counts which run the
    /// earlier task's result is from.
    std::string digest_of_orderings(std::size_t task) {
        digest hash;
        for (const std::size_t earlier : ordered_before(wires_.pipeline, task))
            for (const std::string& key : wires_.keys_of(earlier))
                hash.add(wires_.receipt_of(key).signature.value_or(job_signature()).run);
        return hash.text();
    }

    void complete(job& one, std::optional<std::size_t> part, const std::string& after) {
        const step_description& step = wires_.pipeline.steps[one.task];
        if (part) append(one.name, {"[", *part, "]"});
        one.key = wires_.key_of(one.task, part);
        digest code;
        code.add(step.name).add(step.options.version.empty() ? identity() : step.options.version);

        for (std::size_t i = 0; i < step.ports.size(); ++i) {
            const port_description& port = step.ports[i];
            code.add(port.name).add(port.type->name);
            for (const codec_entry& entry : port.entries) code.add(entry.format);
            if (is_output(port.role))
                one.ports[i].addresses = {
                    {.where = concat({one.key, "/", port.name}), .index = one.index}};
            else
                one.signature.ports[std::string(port.name)] = digest_of(port, one.ports[i]);
        }
        one.signature.code = code.text();
        one.signature.after = after;
        one.signature.run = run_;
    }

    static std::string digest_of(const port_description& port, const port_argument& given) {
        digest hash;
        if (!given.is_given())
            return hash.add(port.has_default ? to_json(*port.fallback) : "null").text();
        for (const value_address& at : given.addresses)
            hash.add(at.is_inline() ? at.where : at.fingerprint).add(spell_extents(at.index));
        if (given.position) hash.add(concat({*given.position}));
        return hash.text();
    }

    std::string_view identity() {
        return identity_.empty() ? identity_ = code_identity(program_) : identity_;
    }

    std::string reason_to_run(const job& one) {
        const step_description& step = wires_.pipeline.steps[one.task];
        if (force_) return "--force was given";
        if (!step.options.cached) return "its step is never cached";
        const receipt& last = wires_.receipt_of(one.key);
        if (last.failed) return "its last run failed";
        if (!last.signature) return "it has not run before";
        if (last.signature->code != one.signature.code) return "its code changed";
        if (last.signature->after != one.signature.after)
            return "a task that it is ordered after has run";
        for (const port_description& port : step.ports) {
            if (is_output(port.role)) continue;
            const std::string name(port.name);
            if (!last.signature->ports.contains(name) ||
                last.signature->ports.at(name) != one.signature.ports.at(name))
                return port.label() + " changed";
        }
        for (const port_description& port : step.ports) {
            if (!is_output(port.role)) continue;
            try {
                const std::shared_ptr<stored_value> value =
                    find_value(wires_.values, concat({one.key, "/", port.name}));
                if (value == nullptr) return port.label() + " is missing";
                const output_receipt* made = last.find_output(port.name);
                if (made == nullptr || value->fingerprint() != made->fingerprint)
                    return port.label() + " was changed";
            } catch (const error&) {
                return port.label() + " is unreadable";
            }
        }
        return {};
    }

    resolver<>& wires_;
    std::string program_;
    bool durable_;
    bool force_;
    std::string identity_;
    std::string run_ = unique_name(); ///< Tells this run's receipts from earlier ones.
};

} // namespace stepbind::detail
