// Which jobs a task has, and their keys.
#pragma once

#include <stepbind/runtime/engine/planning/resolver.hpp>

namespace stepbind::detail {

/// Makes the keys of a plan's jobs, as they are with one code.
class key_maker {
public:
    key_parts parts; ///< Those of the last key.

    key_maker(resolver& wires, const task_plan& plan, std::string_view code)
        : parts(plan.list->signature), wires_(wires), plan_(plan),
          step_(wires.pipeline.steps[plan.task]), counts_index_(!wires.values.keeps_files()) {
        parts.code = code;
        if (plan.dealt)
            for (const std::size_t port : plan.dealt->ports)
                mapped_.push_back(&parts.ports[std::string(step_.ports[port].name)]);
        elements_ = mapped_.size();
        for (const std::size_t port : plan.naming_ports)
            mapped_.push_back(&parts.ports[files_entry(step_.ports[port])]);
    }

    job_key key_of(std::size_t job) {
        for (std::string* all : mapped_) all->clear();
        for (std::size_t i = elements_; const std::size_t port : plan_.naming_ports)
            *mapped_[i++] = named_files::digest_of(plan_.files_of(job, port, wires_));
        for (std::size_t i = 0; i < elements_; ++i) {
            const port_description& port = step_.ports[plan_.dealt->ports[i]];
            const element given = plan_.dealt->element_at(job, i);
            std::string seen = given.content.empty()
                                   ? digest_as_seen(port, given.address)
                                   : digest_as_read(port, given.address, given.content);
            // Vineyard stores a part's index inside it, so it cannot be reused at another index.
            if (counts_index_) seen = digest({seen, spell_extents(plan_.jobs()[job].index)}).text();
            *mapped_[i] =
                mapped_[i]->empty() ? std::move(seen) : digest({*mapped_[i], seen}).text();
        }
        return {parts.key()};
    }

    /// The digest at the port of each of the last job's elements, and then of the files that they
    /// name.
    std::span<std::string* const> mapped() const { return mapped_; }

private:
    resolver& wires_;
    const task_plan& plan_;
    const step_description& step_;
    bool counts_index_;
    std::vector<std::string*> mapped_;
    std::size_t elements_ = 0;
};

class expansion {
public:
    expansion(resolver& wires, step_code code, std::size_t task)
        : wires_(wires), pipeline_(wires.pipeline), step_(pipeline_.steps[task]),
          plan_{task, std::move(code)} {
        plan_.code = plan_.identity.digest();
    }

    /// The tasks that this one waits for must have their results.
    task_plan expand() && {
        task_list& list = *plan_.list;
        list.is_map = pipeline_.graph.tasks[plan_.task].is_map();
        plan_.is_skipped = list.is_skipped = !wires_.is_wanted(plan_.task);
        if (plan_.is_skipped) return std::move(plan_);
        list.signature = {plan_.code, resolve_shared(), digest_of_orderings()};
        for (const code_part& part : plan_.identity.parts)
            list.code_parts[part.label] = part.digest;
        list.jobs = list.is_map ? plan_.dealt.emplace(wires_, plan_.task).jobs()
                                : std::vector<listed_job>(1);
        if (!list.jobs.empty() && list.is_map)
            list.titles = plan_.dealt->titles(*group_of(pipeline_, plan_.task), wires_.hidden);
        inherit_gaps();
        make_keys();
        return std::move(plan_);
    }

private:
    /// One digest for all of a port's elements. Where they all agree it is theirs, so that a shared
    /// input looks the same for any number of elements.
    struct port_tally {
        digest all;
        std::string common;
        bool is_mixed = false;

        void add(const std::string& one) {
            all.add({one});
            if (common.empty()) common = one;
            is_mixed = is_mixed || one != common;
        }
        std::string text() const { return is_mixed || common.empty() ? all.text() : common; }
    };

    digests_by_name resolve_shared() {
        plan_.shared.resize(step_.ports.size());
        std::vector<bool> is_mapped(step_.ports.size());
        for (const link& one : links_of(pipeline_, plan_.task)) {
            is_mapped[one.port] = one.mapped;
            if (!one.mapped) plan_.shared[one.port] = wires_.resolve(one.given, one.gathers);
        }
        digests_by_name digests;
        for (std::size_t i = 0; i < step_.ports.size(); ++i) {
            const port_description& port = step_.ports[i];
            wire_value& given = plan_.shared[i];
            if (is_mapped[i] && names_files(step_, port)) plan_.naming_ports.push_back(i);
            if (is_output(port.role) || is_mapped[i]) continue;
            // The job's own process might compute another default.
            if (!given.is_given() && port.has_default)
                given = port_argument::to(value_address::form::json, to_json(*port.fallback));
            const std::string& seen = digests[std::string(port.name)] = digest_as_seen(port, given);
            if (given.as_one) given.as_one->digest = seen;
            if (names_files(step_, port))
                digests[files_entry(port)] = add_shared_files(port, given);
        }
        return digests;
    }

    /// Returns their digest.
    std::string add_shared_files(const port_description& port, wire_value given) {
        given.as_one.reset();
        const std::vector<value_address> files =
            plan_.files.find(step_, port, given.as_argument(), wires_.values, wires_.digests);
        plan_.shared_files.insert(plan_.shared_files.end(), files.begin(), files.end());
        return named_files::digest_of(files);
    }

    /// `.after` stands for a side effect, which no digest shows. So the key includes which run each
    /// earlier task's result is from, and this task reruns whenever one of them does.
    std::string digest_of_orderings() const {
        digest runs;
        if (pipeline_.graph.tasks[plan_.task].is_last) return runs.text(); // It always runs anyway.
        for (const std::size_t earlier : ordered_before(pipeline_, plan_.task))
            for (const listed_job& one : wires_.plans[earlier].value().jobs())
                runs.add({one.result.origin().run});
        return runs.text();
    }

    /// In a mapped pipeline, an element that has failed goes no further.
    void inherit_gaps() const {
        if (allowed_failures(pipeline_, plan_.task) == 0) return;
        for (const std::size_t earlier : upstream_of(pipeline_, plan_.task)) {
            if (group_of(pipeline_, earlier) != group_of(pipeline_, plan_.task)) continue;
            for (std::size_t i = 0; const listed_job& one : wires_.plans[earlier].value().jobs())
                plan_.jobs().at(i++).is_gap |= one.is_gap;
        }
    }

    void make_keys() {
        key_maker keys(wires_, plan_, plan_.code);
        std::vector<port_tally> tallies(keys.mapped().size());
        for (std::size_t job = 0; job < plan_.jobs().size(); ++job) {
            plan_.jobs()[job].key = keys.key_of(job);
            for (std::size_t i = 0; i < tallies.size(); ++i) tallies[i].add(*keys.mapped()[i]);
        }
        for (std::size_t i = 0; i < tallies.size(); ++i) *keys.mapped()[i] = tallies[i].text();
        plan_.list->signature = keys.parts;
    }

    resolver& wires_;
    const pipeline_description& pipeline_;
    const step_description& step_;
    task_plan plan_;
};

} // namespace stepbind::detail
