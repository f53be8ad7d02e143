// Running a task's jobs in this process: on exactly the code and the values that their keys name,
// or not at all.
#pragma once

#include <stepbind/runtime/cache/cache.hpp>
#include <stepbind/runtime/cache/step_code.hpp>
#include <stepbind/runtime/digests/imports.hpp>
#include <stepbind/runtime/engine/running/job_dependencies.hpp>
#include <stepbind/runtime/engine/running/job_inputs.hpp>
#include <stepbind/runtime/engine/running/marks.hpp>
#include <stepbind/runtime/run/serve.hpp>
#include <stepbind/runtime/store/anchored_store.hpp>

namespace stepbind::detail {

class job_caller final : job_hooks {
public:
    /// `marks` may be null.
    job_caller(const step_description& step, job_common common, const store_backend& values,
               const std::string& called_as, bool quiet, mark_writer* marks)
        : step_(step), common_(std::move(common)), anchored_(anchored(values)),
          digests_(values_, common_.pipeline, digest_trust::only_own),
          program_(called_as, digests_), marks_(marks),
          asked_{.durable = common_.durable,
                 .quiet = quiet,
                 .hooks = this,
                 .status = common_.status.value_or(run_status()),
                 .checkpoints = checkpoint_rules{common_.force, common_.resume, called_as}} {}

    /// Stores the job's result, unless an earlier attempt has.
    void run(const job& next) {
        job_ = &next;
        is_elements_fault_ = false;
        asked_.label = printable(next.name);
        started_ = seconds_since_1970();
        try {
            if (!inputs_) prepare();
            if (is_stored()) return;
            named_.emplace(next.files, digests_);
            require_listed(false);
            take_elements();
        } catch (...) {
            rethrow_at({asked_.label});
        }
        is_elements_fault_ = true;
        if (marks_ != nullptr && common_.allows_failures) marks_->blame(true); // It may crash.
        try {
            serve(step_, asked_, values_);
        } catch (...) {
            pack().discard(); // An input that was moved to an output is lost only now.
            inputs_->keep_lost_files(common_.durable);
            release();
            throw;
        }
        pack().discard();
        release();
    }

    /// For what `run` threw: whether the job's element caused it, and not the run or the machine.
    bool is_elements_fault(const error& cause) const {
        return is_elements_fault_ && cause.code() != exit_code::not_stored &&
               signal_flags.stop == 0;
    }

    /// After the last job.
    void finish() try { own_writer_.finish(); } catch (...) {
        rethrow_at(exit_code::not_stored, {asked_.label, ": storing the outputs"});
    }

private:
    void prepare() {
        const std::string program =
            step_.options.version.empty() ? program_.identify(common_.program).digest : "";
        if (program != common_.program.digest ||
            digest_of_declaration(step_, common_.scope, structures_of(step_)) !=
                common_.declaration)
            fail(exit_code::bad_input,
                 {"the job was planned by other code; if the program was rebuilt, run it again, "
                  "and give every worker the same build and libraries"});
        dependencies_.emplace(step_, common_, digests_);
        asked_.ports = common_arguments(common_, values_, digests_);
        require_own_job(asked_.ports.size() == step_.ports.size());
        for (std::size_t i = 0; i < asked_.ports.size(); ++i)
            if (is_output(step_.ports[i].role))
                asked_.ports[i] = port_argument::to(value_address::form::result, {});
        for (const std::size_t port : common_.mapped_ports)
            require_own_job(port < step_.ports.size() && !is_output(step_.ports[port].role));
        inputs_.emplace(step_, asked_.ports, common_.mapped_ports, values_, digests_);
    }

    bool is_stored() try { return pack().has(job_->slot, job_->key); } catch (...) {
        rethrow_at(exit_code::not_stored, {"looking for its result"});
    }

    /// The side effect of a job from an outdated plan would undo that of the task's latest run. If
    /// it `has_run` already, that run's result must not stand.
    void require_listed(bool has_run) {
        if (common_.signature.empty()) return;
        std::string signature(digest_size, '\0');
        if (const std::shared_ptr<stored_value> text =
                find_value(values_, list_name(common_.stored_name())))
            text->read_at(0, signature.data(), signature.size());
        if (signature == common_.signature) return;

        const task_list list = read_list(values_, common_.stored_name()).value_or(task_list());
        const auto is_this_job = [&](const listed_job& one) {
            return one.key.view() == job_->key && one.pack != no_pack &&
                   list.packs[one.pack] == job_->pack;
        };
        if (std::ranges::any_of(list.jobs, is_this_job)) return;
        if (has_run && job_->position < list.jobs.size() &&
            list.jobs[job_->position].pack != no_pack) {
            const listed_job& later = list.jobs[job_->position];
            own_->open(list.packs[later.pack], {common_.durable})->withdraw(later.slot);
        }
        fail(exit_code::bad_input,
             {"its task has been planned again, for other inputs or code; run the pipeline again"});
    }

    void take_elements() {
        require_own_job(job_->elements.size() == common_.mapped_ports.size());
        for (const std::size_t port : common_.mapped_ports) asked_.ports[port].addresses.clear();
        for (std::size_t i = 0; i < job_->elements.size(); ++i)
            asked_.ports[common_.mapped_ports[i]].add_element(job_->elements[i]);
        for (std::size_t i = 0; i < asked_.ports.size(); ++i)
            if (is_output(step_.ports[i].role)) asked_.ports[i].addresses[0].index = job_->index;
    }

    void release() {
        inputs_->release();
        digests_.remembered.save();
    }

    pack_writer& pack() { return own_writer_.to(job_->pack); }

    std::shared_ptr<stored_value> open(std::size_t port) override { return inputs_->open(port); }
    kept_input* kept(std::size_t port) override { return inputs_->kept(port); }
    void blame(std::size_t port) override { is_elements_fault_ = inputs_->is_mapped(port); }
    transaction& staging() override { return pack().staging(); }

    void progress(std::size_t done, std::size_t total, std::string_view note) override {
        if (marks_ != nullptr) marks_->progress(done, total, note);
    }

    /// Equal jobs of a step that is not pure must each run, so its slot counts too.
    checkpoint_place place_of_checkpoints() const override {
        digest folder({job_->key, common_.owner});
        if (!uses_cache(step_)) folder.add({job_->pack.where, job_->slot});
        return {folder.text(), common_.run, common_.stored_name(), job_->key};
    }

    void verify() override {
        // A checkpoint calls this from inside the step, where a failure would pass for a gap.
        const bool was_elements_fault = std::exchange(is_elements_fault_, false);
        inputs_->verify();
        dependencies_->verify();
        named_->verify();
        is_elements_fault_ = was_elements_fault;
    }

    void store(std::span<const saved_output> saved) override {
        is_elements_fault_ = false;
        if (marks_ != nullptr && common_.allows_failures) marks_->blame(false);
        verify(); // A result must not be stored for inputs that it was not computed from.
        const import_list imports = list_imports(step_, std::exchange(import_report, {}), digests_);
        require_listed(true);
        job_result result;
        try {
            std::vector<output_draft> outputs;
            for (std::size_t i = 0; i < saved.size(); ++i)
                if (is_output(step_.ports[i].role))
                    outputs.push_back(draft_of(step_.ports[i], saved[i]));
            if (!imports.all.empty()) outputs.push_back(draft_of(imports));
            result = pack().add(job_->slot,
                                {job_->key, common_.code, common_.run, started_,
                                 seconds_since_1970() - started_, common_.owner, common_.commit},
                                outputs);
        } catch (...) {
            rethrow_at(exit_code::not_stored, {"storing the outputs"});
        }
        const found_result made{job_->pack, job_->slot, result};
        vouch_for_outputs(made, values_, digests_);
        if (result && common_.shared_cache) copy_to_shared_cache(made);
    }

    output_draft draft_of(const port_description& port, const saved_output& saved) {
        const std::shared_ptr<stored_value> value = saved.staged.open();
        output_draft draft{std::string(port.name), saved.staged, digests_.digest_of_own(*value),
                           joined_numbers(saved.shape), saved.name};
        if (auto* const files =
                job_->replaced.empty() ? nullptr : dynamic_cast<pack_staging*>(&staging()))
            inherit_permissions(
                files->path_of(saved.staged),
                result_path(values_, concat({job_->replaced, "/", port.name,
                                             suffix_of(value->inner_format, value->format)})),
                {files->usual_mode()});
        return draft;
    }

    output_draft draft_of(const import_list& imports) {
        const std::unique_ptr<value_writer> out = staging().create();
        out->write(imports.text());
        output_draft draft{std::string(imports_output), out->close()};
        draft.digest = digests_.digest_of_own(*draft.staged.open());
        return draft;
    }

    void copy_to_shared_cache(const found_result& made) try {
        if (size_of_files(made, values_) > common_.shared_cache->size) return;
        if (shared_ == nullptr) shared_ = open_results(values_, common_.shared_cache->folder);
        if (!shared_writer_)
            shared_writer_.emplace(*shared_, pack_options{false, common_.is_batched, &digests_});
        const pack_place place = cached_place(
            *shared_, common_.is_batched ? common_.code : job_->key, id_of(job_->pack));
        if (!copy_result(made, shared_writer_->to(place), job_->slot, values_, digests_))
            fail({"its outputs could not be copied"});
    } catch (const error& cause) {
        report({asked_.label, ": its result was not added to the cache: ", cause.what(), "\n"});
    }

    const step_description& step_;
    job_common common_;
    std::shared_ptr<const store_backend> anchored_;
    const store_backend& values_ = *anchored_;
    digester digests_;
    program_code program_;
    mark_writer* marks_;
    request asked_;
    std::optional<job_inputs> inputs_;
    std::optional<job_dependencies> dependencies_;
    std::optional<watched_files> named_; ///< By the current job's elements.
    std::unique_ptr<result_store> own_ = open_results(values_);
    result_writer own_writer_{*own_, {common_.durable, common_.is_batched, &digests_}};
    std::unique_ptr<result_store> shared_;
    std::optional<result_writer> shared_writer_;
    const job* job_ = nullptr;
    double started_ = 0;
    bool is_elements_fault_ = false;
};

} // namespace stepbind::detail
