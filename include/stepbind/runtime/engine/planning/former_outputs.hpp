// The values that a pipeline published under names that it no longer outputs. After an output is
// renamed, such a value would pass for a current one.
#pragma once

#include <stepbind/runtime/digests/digester.hpp>
#include <stepbind/runtime/os/links.hpp>
#include <stepbind/runtime/records/past_run.hpp>
#include <stepbind/runtime/run/graph_queries.hpp>
#include <stepbind/runtime/run/request.hpp>

namespace stepbind::detail {

class former_outputs {
public:
    former_outputs(const pipeline_description& pipeline, const store_backend& values,
                   digester& digests)
        : pipeline_(pipeline), values_(values), digests_(digests) {}

    /// For an input that is to come from the store.
    void refuse_to_read(const std::string& name) {
        if (includes(name))
            fail({"no task makes it, and the store has only what an earlier version of ",
                  pipeline_.name,
                  " saved as its output; if that was renamed, rename this input too. ",
                  "To use the old value, give it as --", name, " ",
                  values_.keeps_files() ? printable(find_value(values_, name)->label) : "PATH"});
    }

    /// For a parameter that is not given.
    void refuse_default(const std::string& name) {
        if (includes(name))
            fail({"no task makes it, though an earlier version of ", pipeline_.name,
                  " had an output of that name; if that was renamed, rename this parameter too. ",
                  "Otherwise give it once, as --", name, " VALUE"});
    }

    /// Call it once the pipeline has published. What the run has read stays.
    void displace(const request& asked) {
        // The store is searched only when the names have changed, since it may be large.
        const std::string question = digest({"the names of the outputs"}).text();
        digest names;
        for (const named_wire& output : pipeline_.graph.outputs) names.add({output.name});
        if (digests_.remembered.recall(question, false) == names.text()) return;
        for (const std::string& name : values_.names(false)) {
            if (!includes(name)) continue;
            if (is_read(name, asked))
                names.add({"and one that is left"});
            else
                values_.set_aside(name, concat({"is no longer an output of ", pipeline_.name}));
        }
        digests_.remembered.remember(question, names.text());
    }

private:
    bool includes(const std::string& name) {
        if (!is_valid_name(name)) return false;
        for (const named_wire& output : pipeline_.graph.outputs)
            if (output.name == name) return false;
        const std::optional<std::string> publisher = values_.publisher_of(name);
        return publisher ? *publisher == pipeline_.name : is_from_last_run(name);
    }

    /// For a value that has no note: one in Vineyard, or from release 0.2.0.
    bool is_from_last_run(const std::string& name) {
        if (!last_) {
            last_.emplace();
            for (const std::string& path :
                 record_paths(values_.existing_work_folder(), std::string(pipeline_.name)))
                if (const auto run = read_run(path); run && run->record.has_published()) {
                    last_ = run->record;
                    break;
                }
        }
        if (!last_->trace) return false;
        for (const published_record& output : last_->trace->published) {
            const task_record* const task = last_->find_task(output.task);
            if (output.name != name || task == nullptr || !task->trace) continue;
            const std::shared_ptr<stored_value> value = find_value(values_, name);
            return value != nullptr && task->trace->made.contains(output.port) &&
                   task->trace->made.at(output.port) == digests_.identify(*value).digest;
        }
        return false;
    }

    bool is_read(const std::string& name, const request& asked) const {
        name_list paths;
        for (const port_argument& given : asked.ports)
            for (const value_address& at : given.addresses)
                if (at.is == value_address::form::path) paths.push_back(at.where);
        for (const document& other : asked.other_inputs.items()) paths.push_back(other.text());
        for (const std::string& file : values_.files_in_the_way(name, false))
            for (const std::string& path : paths)
                if (is_within(real_path(path), real_path(file))) return true;
        return false;
    }

    const pipeline_description& pipeline_;
    const store_backend& values_;
    digester& digests_;
    std::optional<run_record> last_; ///< The last run that published, once it is needed.
};

} // namespace stepbind::detail
