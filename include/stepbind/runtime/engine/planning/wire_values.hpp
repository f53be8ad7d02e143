// What a pipeline's wires carry, given where its inputs and its tasks' outputs are.
#pragma once

#include <stepbind/runtime/engine/planning/elements.hpp>
#include <stepbind/runtime/run/pipeline_parameters.hpp>

namespace stepbind::detail {

class wire_values {
public:
    const pipeline_description& pipeline;
    const store_backend& values;
    digester digests;
    redactor hidden; ///< Knows the secrets of all tasks.

    /// Whether the task that would make a wire's value was skipped, or has failed.
    virtual bool is_missing(const wire& from) const = 0;

    /// The digest of a task's results. Empty if another engine keeps them.
    virtual std::string results_of(std::size_t /*task*/) { return {}; }

    /// Whether a task's conditions hold.
    bool is_wanted(std::size_t task) {
        for (const wire& given : conditions_of(pipeline, task)) {
            if (is_missing(given)) return false;
            try {
                const value_address at = identified(locate(given).at(0));
                const port_description* writer =
                    given.from == wire::origin::task ? &source_port(pipeline, given) : nullptr;
                keepalive kept;
                const box answer =
                    loader(file_formats, writer != nullptr ? writer->codecs : codec_set(), kept)
                        .load(schema_of<bool>, at.is_inline()
                                                   ? *open_address(at, values)
                                                   : *open_unchanged(at, values, digests));
                if (!as<bool>(answer.get())) return false;
            } catch (...) {
                rethrow_at(exit_code::bad_input, {pipeline.task_names[task], ": its condition"});
            }
        }
        return true;
    }

    /// The places of a wire's values.
    wire_value resolve(const wire& from, collection gathers) {
        wire_value found = locate(from);
        if (is_missing(from)) return found;
        if (from.many != collection::none) found.collection = gathers;
        if (found.collection == collection::none) found.as_one.reset();
        found.has_indices = gathers != collection::list;
        return found;
    }

    /// The parts or elements of a wire, for a map whose `port` takes them.
    element_list elements_of(std::size_t task, const port_description& port, const wire& from) try {
        wire_value whole = locate(from);
        if (from.many != collection::none) whole.collection = from.many;
        return split_argument(std::move(whole), port, *from.type, values, digests,
                              allowed_failures(pipeline, task) > 0);
    } catch (...) {
        rethrow_at(exit_code::bad_input, {pipeline.task_names[task], ": ", port.label()});
    }

    /// The address with a digest, which it gets here if it has none yet.
    value_address identified(value_address at) {
        if (!at.is_inline() && at.digest.empty())
            at.digest = digests.identify(*open_address(at, values)).digest;
        return at;
    }

protected:
    wire_values(const pipeline_description& described, const store_backend& source,
                digest_trust trusted)
        : pipeline(described), values(source), digests(source, described.name, trusted) {}
    ~wire_values() = default;

    virtual port_argument locate_input(std::size_t input) = 0;
    /// For a wire from a task that is not missing.
    virtual wire_value locate_output(const wire& from) = 0;

    wire_value locate(const wire& from) {
        if (from.from == wire::origin::literal)
            return port_argument::to(value_address::form::json,
                                     to_json(*pipeline.literals[from.node]));
        if (from.from == wire::origin::input) return locate_input(from.node);
        if (is_missing(from)) return port_argument::to(value_address::form::json, "null");
        if (from.from != wire::origin::gathered) return locate_output(from);
        port_argument found;
        for (const wire& one : sources_of(pipeline, from)) {
            const wire_value single = resolve(one, collection::none);
            found.addresses.push_back(single.is_given()
                                          ? single.at(0)
                                          : value_address{value_address::form::json, "null"});
        }
        return found;
    }
};

} // namespace stepbind::detail
