// Which jobs a task has, and their keys.
#pragma once

#include <stepbind/runtime/digests/code_identity.hpp>
#include <stepbind/runtime/engine/planning/dealer.hpp>
#include <stepbind/runtime/engine/planning/resolver.hpp>

namespace stepbind::detail {

/// Adds the options that a value is read with to its digest.
inline std::string digest_as_read(const port_description& port, const value_address& at,
                                  const std::string& seen) {
    const std::string options = port.codecs.extras.reading.options + at.reading.options;
    return options.empty() ? seen : digest({seen, "read", options}).text();
}

/// The digest of all that a step can see of one value at `port`.
inline std::string digest_as_seen(const port_description& port, const value_address& at) {
    if (port.is_secret && at.where != "null") return digest({"secret"}).text();
    if (at.is_inline()) return digest({"inline", at.where}).text();
    // Only a codec can ask for a value's path.
    std::string seen =
        port.entries.empty() || at.name.empty() ? at.digest : digest({at.digest, at.name}).text();
    // Hive's folders are columns of the part.
    if (contains(at.child, '/')) seen = digest({seen, "in", parent_of(at.child)}).text();
    return digest_as_read(port, at, seen);
}

class expansion {
public:
    /// The tasks that `task` waits for must have their results.
    expansion(resolver& wires, program_code& program, std::size_t task)
        : wires_(wires), pipeline_(wires.pipeline), step_(pipeline_.steps[task]), plan_{task} {
        plan_.scope = scope_of(pipeline_, task, program);
        plan_.external = program.identify(step_.external);
        plan_.code = digest_of_code(step_, plan_.scope,
                                    step_.options.version.empty() ? program.identify().digest : "",
                                    plan_.external.digest);
    }

    const std::string& code() const { return plan_.code; }

    task_plan expand() && {
        const bool is_map = plan_.is_map = pipeline_.graph.tasks[plan_.task].is_map();
        plan_.is_skipped = !wires_.is_wanted(plan_.task);
        if (plan_.is_skipped) return std::move(plan_);
        const job_signature shared{plan_.code, resolve_shared(), digest_of_orderings()};
        if (is_map)
            dealer(wires_, plan_).deal();
        else
            plan_.jobs.emplace_back();
        for (std::size_t i = 0; i < plan_.jobs.size(); ++i) {
            planned_job& one = plan_.jobs[i];
            const std::string& task = pipeline_.task_names[plan_.task];
            one.name = is_map ? element_name(task, one, i) : task;
            one.place = wires_.place_of(plan_.task, is_map ? std::optional(i) : std::nullopt);
            one.signature = shared;
            sign_elements(one);
            one.key = one.signature.key();
        }
        return std::move(plan_);
    }

private:
    std::map<std::string, std::string> resolve_shared() {
        plan_.shared.resize(step_.ports.size());
        std::vector<bool> is_mapped(step_.ports.size());
        for (const link& one : links_of(pipeline_, plan_.task)) {
            is_mapped[one.port] = one.mapped;
            if (!one.mapped) plan_.shared[one.port] = wires_.resolve(one.given, one.gathers);
        }
        std::map<std::string, std::string> digests;
        for (std::size_t i = 0; i < step_.ports.size(); ++i) {
            const port_description& port = step_.ports[i];
            port_argument& given = plan_.shared[i];
            if (is_output(port.role) || is_mapped[i]) continue;
            // The job's own process might compute another default.
            if (!given.is_given() && port.has_default)
                given = port_argument::to(value_address::form::json, to_json(*port.fallback));
            digest several({static_cast<int>(given.collection)});
            for (const value_address& at : given.addresses)
                several.add({digest_as_seen(port, at), spell_extents(at.index)});
            digests[std::string(port.name)] =
                given.collection == collection::none && given.is_given()
                    ? digest_as_seen(port, given.addresses[0])
                    : several.text();
        }
        return digests;
    }

    /// `.after` stands for a side effect, which no digest shows. So the key includes which run each
    /// earlier task's result is from, and this task reruns whenever one of them does.
    std::string digest_of_orderings() const {
        digest runs;
        if (pipeline_.graph.tasks[plan_.task].is_last) return runs.text(); // It always runs anyway.
        for (const std::size_t earlier : ordered_before(pipeline_, plan_.task))
            for (const planned_job& one : wires_.plans[earlier].value().jobs)
                runs.add({one.result.value().result.run});
        return runs.text();
    }

    void sign_elements(planned_job& one) const {
        for (std::size_t i = 0; i < one.elements.size(); ++i) {
            const port_description& port = step_.ports[plan_.mapped_ports[i]];
            const element& given = one.elements[i];
            std::string seen = given.content.empty()
                                   ? digest_as_seen(port, given.address)
                                   : digest_as_read(port, given.address, given.content);
            // Vineyard stores a part's index inside it, so it cannot be reused at another index.
            if (!wires_.values.keeps_files())
                seen = digest({seen, spell_extents(one.index)}).text();
            std::string& all = one.signature.ports[std::string(port.name)];
            all = all.empty() ? std::move(seen) : digest({all, seen}).text();
        }
    }

    resolver& wires_;
    const pipeline_description& pipeline_;
    const step_description& step_;
    task_plan plan_;
};

} // namespace stepbind::detail
