// Giving the outputs of an earlier run their names again, without its pipeline.
#pragma once

#include <stepbind/runtime/engine/history/run_results.hpp>
#include <stepbind/runtime/engine/publishing/collected.hpp>
#include <stepbind/runtime/records/run_copies.hpp>
#include <stepbind/runtime/store/nameless_staging.hpp>
#include <stepbind/runtime/text/suggest.hpp>

namespace stepbind::detail {

/// Release 0.2.0 recorded only the name of a map's type. The rest shows in its results.
inline collected_form collected_form_from(const published_record& output, const task_list& list) {
    const auto all_end_in = [&](std::string_view suffix) {
        return std::ranges::all_of(list.jobs, [&](const listed_job& one) {
            return one.result.output(output.port).value().suffix == suffix;
        });
    };
    const std::string_view type = output.type;
    const std::size_t start = type.find('<') + 1;
    const bool are_parts = type.starts_with("partitioned<");
    return {.are_parts = are_parts,
            .format = !are_parts && all_end_in(".json") ? "json" : "parts",
            .part_type = std::string(type.substr(start, type.size() - start - 1)),
            .is_tensor = are_parts && all_end_in(".npy"),
            .has_shapes = !are_parts || !all_end_in(".npy")};
}

class restoration {
public:
    struct output {
        const published_record* recorded;
        wire_value source{}; ///< Not given if its task was skipped.
        output_form form{};
        std::string where{}; ///< Once it is restored.
    };
    std::vector<output> outputs;

    /// Finds the results for the outputs called `names`, or for all. Fails with exit 3 if one is
    /// gone.
    restoration(const history& all, const past_run& run, const name_list& names)
        : run_(*restorable(&run)), values_(all.values),
          digests_(values_, run.record.pipeline, digest_trust::all),
          results_(run, values_, all.cache_of(run), all.remote, digests_),
          has_names_(!names.empty()) {
        name_list known;
        for (const published_record& one : run.record.trace.value().published) {
            known.push_back(one.name);
            if (names.empty() || std::ranges::count(names, one.name) > 0) outputs.push_back({&one});
        }
        for (const std::string& name : names)
            if (std::ranges::count(known, name) == 0)
                fail(exit_code::usage, {"it has no output ", cite(name), suggest(name, known)});
        output_forms forms = results_.details.outputs();
        for_each(exit_code::bad_input, [&](output& one) {
            one.form = std::move(forms[one.recorded->name]);
            find_source(one);
        });
    }

    /// All of them together.
    void into_store(bool durable) {
        const std::unique_ptr<transaction> changes = values_.begin(durable);
        for_each(exit_code::not_stored, [&](output& one) {
            if (!one.source.is_given()) {
                if (!was_also_input(*one.recorded)) changes->remove(one.recorded->name);
                return;
            }
            staged_value staged = stage(one, *changes);
            staged.type = one.form.type;
            staged.publisher = run_.record.pipeline;
            staged.results = run_.results_of(*run_.record.find_task(one.recorded->task));
            one.where = changes->assign(one.recorded->name, staged);
        });
        take_in_run(run_, values_);
        changes->prepare();
        changes->commit();
        digests_.remembered.save();
    }

    /// As plain files. It replaces nothing, so it fails if one is there with other content.
    void into_folder(const std::string& folder, bool durable) {
        if (is_within(real_path(folder), real_path(values_.existing_work_folder())))
            fail(exit_code::usage, {cite(folder), " is in stepbind's own folder; choose another"});
        if (has_names_)
            for_each(exit_code::bad_input, [](const output& one) {
                if (!one.source.is_given()) fail({"the run has none, as its task was skipped"});
            });
        make_folders(folder, durable);
        nameless_staging files(folder, durable);
        std::vector<std::pair<std::string, std::string>> moves;
        for_each(exit_code::not_stored, [&](output& one) {
            if (!one.source.is_given()) return refuse_stand_in(folder, one.recorded->name);
            const staged_value staged = stage(one, files);
            const std::shared_ptr<stored_value> value = staged.open();
            one.where =
                join(folder, one.recorded->name + suffix_of(value->inner_format, value->format));
            if (!exists(one.where))
                moves.emplace_back(files.path_of(staged.file), one.where);
            else if (!is_file_or_folder(status_of(one.where).value_or(file_status())) ||
                     digests_.identify(*stored_file::open(one.where)).digest !=
                         digests_.digest_of_own(*value))
                fail({cite(one.where), " is there already, with other content; move it away, or "
                                       "choose another folder"});
        });
        for (const auto& [from, to] : moves) {
            if (durable) sync_trees({from});
            rename_path(from, to);
        }
        if (durable) sync(folder);
    }

private:
    static const past_run* restorable(const past_run* run) {
        if (!run->record.trace) require_ended(*run);
        if (!run->record.has_outputs())
            fail(exit_code::bad_input,
                 {"it published nothing; its outcome is ", cite(run->record.outcome)});
        return run;
    }

    /// A record of release 0.2.0 tells only what the input of that name was called.
    bool was_also_input(const published_record& skipped) const {
        const auto input = run_.record.inputs.find(skipped.name);
        return skipped.is_also_input.value_or(input != run_.record.inputs.end() &&
                                              short_stem_of(file_name_of(input->second)) ==
                                                  skipped.name);
    }

    /// For an output whose task was skipped.
    static void refuse_stand_in(const std::string& folder, const std::string& name) {
        for (const std::string& file : list_folder(folder))
            if (short_stem_of(file) == name)
                fail({"the run skipped it, and ", cite(join(folder, file)),
                      " is there already, which would pass for it; move it away, or choose another "
                      "folder"});
    }

    void for_each(exit_code on_failure, function_ref<void(output&)> visit) {
        for (output& one : outputs) {
            try {
                visit(one);
            } catch (...) {
                rethrow_at(on_failure, {"output ", cite(one.recorded->name)});
            }
        }
    }

    std::shared_ptr<task_list> list_of(const task_record& task) {
        std::shared_ptr<task_list>& list = lists_[task.name];
        if (list != nullptr) return list;
        name_list ports;
        for (const output& one : outputs)
            if (one.recorded->task == task.name) ports.push_back(one.recorded->port);
        std::size_t missing = 0;
        list = std::make_shared<task_list>(results_.find(task, ports, missing));
        if (missing > 0) refuse_lost_result(task);
        return list;
    }

    void find_source(output& one) {
        const published_record& recorded = *one.recorded;
        const task_record* const task = run_.record.find_task(recorded.task);
        if (task == nullptr || !is_valid_name(recorded.name)) fail({"the run's record is damaged"});
        if (task->outcome == "skipped") return;
        if (!task->trace) fail({"the run's record is damaged"});
        const std::shared_ptr<task_list> list = list_of(*task);
        require_recorded_output(*list, *task, recorded.port);
        one.source = wire_value(list, recorded.port);
        if (!list->is_map) return;
        if (task->lineage() == nullptr) one.form.collected = collected_form_from(recorded, *list);
        if (!one.form.collected) fail({"the run's record is damaged"});
        one.source.has_indices = one.form.collected->are_parts;
        one.source.collection = one.source.has_indices ? collection::parts : collection::list;
    }

    /// Always a copy, so that an edit to it reaches no result.
    staged_value stage(const output& one, transaction& changes) {
        value_opener results(values_, digests_);
        const auto open = [&](const value_address& at) {
            std::shared_ptr<stored_value> value = results.open(at);
            if (auto* file = dynamic_cast<stored_file*>(value.get())) file->forgo_links();
            return value;
        };
        const std::unique_ptr<value_writer> out = changes.create();
        if (one.form.collected)
            write_collected(one.source, *one.form.collected, open, *out);
        else
            out->adopt(*open(one.source.at(0)));
        // A result may have been edited while it was copied.
        for (std::size_t i = 0; i < one.source.count; ++i) results.open(one.source.at(i));
        return out->close();
    }

    const past_run& run_;
    const store_backend& values_;
    digester digests_;
    run_results results_;
    bool has_names_;
    std::map<std::string, std::shared_ptr<task_list>> lists_; ///< By task.
};

} // namespace stepbind::detail
