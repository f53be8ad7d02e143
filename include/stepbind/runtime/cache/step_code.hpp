// What stands for a step's code in the keys of its jobs.
#pragma once

#include <stepbind/runtime/digests/code/step_identity.hpp>
#include <stepbind/runtime/digests/declaration.hpp>

#include <map>
#include <set>

namespace stepbind::detail {

struct step_code {
    std::string scope{};
    std::string declaration{};
    std::vector<code_part> parts{};      ///< All the rest, with what best explains a change first.
    std::vector<stamped_digest> files{}; ///< For each of its dependencies.
    name_list variables{};               ///< The digest of each.
    /// Whose results it may take, if its digest does not tell one program's step from another's.
    std::string owner{};

    /// With no parts, it is what release 0.2.0 made, so that its results still serve.
    std::string digest() const {
        if (parts.empty()) return declaration;
        detail::digest all({declaration});
        for (const code_part& part : parts) all.add({part.label, part.digest});
        return all.text();
    }
};

/// Identifies the code of one pipeline's tasks.
class pipeline_code {
public:
    program_code program;
    step_identities identities;

    /// `items` is null if several steps are to run in one process.
    pipeline_code(const pipeline_description& pipeline, const store_backend& values,
                  digester& digests, const std::string& called_as, const program_items* items)
        : program(called_as, digests), identities(program, digests, items), pipeline_(pipeline),
          values_(values), digests_(digests) {
        std::map<name_and_version, const step_description*> first;
        for (const step_description& step : pipeline.steps) {
            const auto& [version, other] =
                *first.try_emplace({step.name, step.options.version}, &step).first;
            if (other->call != step.call || other->origin.function != step.origin.function)
                ambiguous_.insert(version);
        }
    }

    /// It looks at the step's files afresh.
    step_code of(std::size_t task) try {
        const step_description& step = pipeline_.steps[task];
        const bool has_version = !step.options.version.empty();
        step_code code;
        // A version must survive rebuilds, which change addresses.
        if (has_version && (ambiguous_.contains({step.name, step.options.version}) ||
                            step.origin.holder != nullptr))
            code.scope = only_for(task);
        if (has_version)
            code.owner = step.options.owner.empty() ? program.name() : step.options.owner;
        const std::vector<code_part> structures = structures_of(step);
        code.declaration = digest_of_declaration(step, code.scope, structures);
        for (const dependency& file : find_dependencies(step)) {
            refuse_folder_with_store(file.path, values_);
            const value_address found = identify_dependency(file.path, digests_);
            code.files.push_back({found.digest, found.stamp});
            code.parts.push_back({file.label, found.digest});
        }
        for (const std::string_view name : step.variables)
            code.parts.push_back({"the variable " + quoted_name(name),
                                  code.variables.emplace_back(digest_of_variable(name))});
        code.parts.insert(code.parts.end(), structures.begin(), structures.end());
        if (!has_version) add_machine_code(code.parts, task);
        return code;
    } catch (...) {
        rethrow_at(exit_code::bad_input, {pipeline_.task_names[task]});
    }

private:
    using name_and_version = std::pair<std::string_view, std::string_view>;

    /// A scope that lets no other task reuse the results.
    std::string only_for(std::size_t task) const {
        return concat({pipeline_.name, "/", pipeline_.task_names[task]});
    }

    void add_machine_code(std::vector<code_part>& parts, std::size_t task) {
        const step_description& step = pipeline_.steps[task];
        parts.insert(parts.end(), program.libraries().begin(), program.libraries().end());
        digest own({step.external.returns_tuple ? "tuple" : "",
                    step.external.takes_status ? "status" : ""});
        for (const port_description& port : step.ports)
            own.add({static_cast<int>(port.role), port.is_stored_again ? "again" : "",
                     port.drops_unknown ? "drops" : "", port.read_options});
        if (const std::optional<step_identity> found = identities.identify(step)) {
            parts.push_back({"the start-up code", found->start_up});
            own.add({found->own});
        } else {
            own.add({program.digest_of_image(), place_in_program(task)});
        }
        parts.push_back({"its code", own.text()});
    }

    /// Tells a step from the program's others of that name, such as two instances of a template.
    std::string place_in_program(std::size_t task) const {
        const step_description& step = pipeline_.steps[task];
        std::string places;
        for (const void* pointer :
             {reinterpret_cast<const void*>(step.call), step.origin.function, step.origin.holder}) {
            const std::string place = pointer != nullptr ? program.place_of(pointer) : "none";
            if (place.empty()) return only_for(task);
            append_item(places, {place});
        }
        return places;
    }

    const pipeline_description& pipeline_;
    const store_backend& values_;
    digester& digests_;
    std::set<name_and_version> ambiguous_; ///< Those that more than one step has.
};

} // namespace stepbind::detail
