// What a run's record says of one task: what it was given, and where its results came from.
#pragma once

#include <stepbind/runtime/digests/imports.hpp>
#include <stepbind/runtime/engine/planning/resolver.hpp>
#include <stepbind/runtime/records/run_details.hpp>

namespace stepbind::detail {

/// Whether the run that is being recorded made a job's result.
using own_work_test = function_ref<bool(const listed_job&)>;

class task_recorder {
public:
    /// The task must have been planned.
    task_recorder(resolver& wires, std::size_t task)
        : wires_(wires), pipeline_(wires.pipeline), plan_(wires.plans[task].value()),
          step_(pipeline_.steps[task]) {}

    /// Appends the task's entries to the run's `details`.
    task_trace trace(own_work_test is_own_work, std::string& details) const {
        const task_list& list = *plan_.list;
        task_trace made{std::string(step_.name),
                        plan_.is_skipped ? plan_.code : list.signature.code, plan_.first_reason(),
                        0, list.signature.ports};
        for (const port_description& port : step_.ports)
            if (std::string all =
                    is_output(port.role) && !plan_.is_skipped ? list.digest_of(port.name) : "";
                !all.empty())
                made.made[std::string(port.name)] = std::move(all);
        made.lineage = {uses_cache(step_), wires_.results_of(plan_.task), sources(),
                        dependencies()};
        if (list.is_map) made.lineage->map_outputs = sorted_set(outputs());
        const std::string& name = pipeline_.task_names[plan_.task];
        details +=
            details_entry(name, list.failures.empty() ? list_text(list) : without_failures(list));
        details += details_entry(name + "/jobs", trace_jobs(made.lineage->makers, is_own_work));
        if (step_.external.call != nullptr)
            details += details_entry(name + "/imports", json_of(imports()));
        return made;
    }

private:
    /// The record has them, with their credentials hidden.
    static std::string without_failures(task_list list) {
        list.failures.clear();
        return list_text(list);
    }

    std::string spell_value(std::string_view port, const document& value) const {
        constexpr std::size_t longest = 1000;
        const std::string text =
            to_json(wires_.hidden.hide_in(value, is_named_like_a_secret(port)));
        return "=" + (text.size() <= longest ? text : concat({"(", text.size(), " bytes)"}));
    }

    std::map<std::string, name_list> sources() const {
        std::map<std::string, name_list> all;
        for (const link& one : links_of(pipeline_, plan_.task)) {
            const std::string port(step_.ports[one.port].name);
            for (const wire& from : sources_of(pipeline_, one.given))
                if (from.from == wire::origin::task)
                    all[port].push_back(
                        join(pipeline_.task_names[from.node], source_port(pipeline_, from).name));
                else if (from.from == wire::origin::input)
                    all[port].emplace_back(pipeline_.ports[from.node].name);
                else if (from.from == wire::origin::literal)
                    all[port].push_back(spell_value(port, *pipeline_.literals[from.node]));
        }
        for (const port_description& port : step_.ports)
            if (port.has_default && !all.contains(std::string(port.name)))
                all[std::string(port.name)] = {spell_value(port.name, *port.fallback)};
        return all;
    }

    name_list outputs() const {
        name_list ports;
        for (const port_description& port : step_.ports)
            if (is_output(port.role)) ports.emplace_back(port.name);
        return ports;
    }

    name_list dependencies() const {
        name_list names;
        if (step_.external.call != nullptr) names.push_back(printable(step_.external.words[0]));
        for (const std::string_view file : step_.files) names.push_back(printable(file));
        for (const std::string_view variable : step_.variables)
            names.push_back("$" + printable(variable));
        return names;
    }

    std::string trace_jobs(std::vector<maker_record>& makers, own_work_test is_own_work) const {
        std::string lines;
        std::map<std::string_view, std::size_t> places;
        for (const listed_job& one : plan_.jobs()) {
            if (one.result) {
                const result_origin origin = one.result.origin();
                const auto [place, is_new] = places.try_emplace(origin.run, makers.size());
                if (is_new)
                    makers.push_back(
                        {std::string(origin.run), std::string(origin.commit), is_own_work(one)});
                append(lines, {imprint_of(one.result), " ", place->second});
            }
            lines += '\n';
        }
        return lines;
    }

    /// The digest of each thing that its calls imported, by its label.
    digests_by_name imports() const {
        digests_by_name all;
        std::set<std::string_view> seen;
        for (const listed_job& one : plan_.jobs()) {
            const std::optional<result_output> kept = one.result.output(imports_output);
            if (!kept || !seen.insert(kept->digest).second) continue;
            try {
                const import_list list = import_list::parse(
                    open_address(plan_.list->address_of(one, imports_output), wires_.values)
                        ->bytes()
                        .view);
                all["the Python interpreter"] = digest({list.interpreter}).text();
                for (const imported& module : list.all)
                    all[module.label()] = digest({module.digest}).text();
            } catch (const error&) {
                continue; // Only `runs diff` would have used it.
            }
        }
        return all;
    }

    resolver& wires_;
    const pipeline_description& pipeline_;
    const task_plan& plan_;
    const step_description& step_;
};

} // namespace stepbind::detail
