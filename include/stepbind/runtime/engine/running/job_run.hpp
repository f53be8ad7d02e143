// Running one job in this process: on exactly the code and the values that its key names, or not
// at all.
#pragma once

#include <stepbind/runtime/cache/store_cache.hpp>
#include <stepbind/runtime/cache/watched_value.hpp>
#include <stepbind/runtime/digests/code_identity.hpp>
#include <stepbind/runtime/engine/running/job.hpp>
#include <stepbind/runtime/engine/running/marks.hpp>
#include <stepbind/runtime/formats/bundle/excerpt.hpp>
#include <stepbind/runtime/run/serve.hpp>

namespace stepbind::detail {

/// What the jobs of one process share. They are all of one task.
struct job_setting {
    const step_description& step;
    const store_backend& values;
    digester digests;
    program_code program;
    bool quiet = false;
    mark_writer* marks = nullptr;
    std::string shared_digest{};
    std::vector<port_argument> shared{}; ///< The arguments that were stored under that digest.

    job_setting(const step_description& its_step, std::string_view pipeline,
                const store_backend& its_values, const std::string& called_as)
        : step(its_step), values(its_values), digests(values, pipeline, digest_trust::only_own),
          program(called_as, digests) {}
};

inline void require_own_job(bool fits) {
    if (!fits) fail(exit_code::usage, {"the job was planned by another program"});
}

class job_run final : public job_hooks {
public:
    job_run(job planned, job_setting& setting)
        : job_(std::move(planned)), setting_(setting), values_(setting.values),
          digests_(setting.digests), step_(&setting.step) {}

    /// Commits the job's outputs with their receipt.
    void run() {
        asked_ = {.durable = job_.durable,
                  .quiet = setting_.quiet,
                  .label = printable(job_.name),
                  .hooks = this,
                  .status = job_.status.value_or(run_status())};
        try {
            require_planned_code();
            take_arguments();
            withdraw_last_result();
        } catch (...) {
            rethrow_at({asked_.label});
        }
        serve(*step_, asked_, values_);
        vouch_for_outputs({result_, job_.place}, values_, digests_);
        digests_.known.save();
    }

    std::shared_ptr<stored_value> admit(const port_description& port, const value_address& at,
                                        std::shared_ptr<stored_value> value, bool whole) override {
        if (at.is_inline()) return value;
        const std::lock_guard guard(mutex_);
        const bool by_path = hands_out_path(port, at, *value, whole);
        if (!whole && watched_.contains(&at)) watched_.at(&at).watch.verify(*value);
        if (!watched_.contains(&at))
            watched_.emplace(&at, input{{at, *value, digests_, by_path}, whole ? value : nullptr});
        if (at.excerpt.empty()) return value;
        return std::make_shared<bundle_excerpt>(std::move(value),
                                                std::make_shared<inline_value>(at.excerpt));
    }

    void progress(std::size_t done, std::size_t total, std::string_view note) override {
        if (setting_.marks != nullptr) setting_.marks->progress(done, total, note);
    }

    void begin(transaction& changes) override { changes.audience = &digests_; }

    void finish(transaction& changes, std::span<const saved_output> saved) override {
        verify_inputs();
        require_planned_script();
        try {
            result_ = {job_.signature, {},       job_.run,
                       job_.reason,    started_, seconds_since_1970() - started_};
            for (std::size_t i = 0; i < saved.size(); ++i) {
                if (!is_output(step_->ports[i].role)) continue;
                const std::shared_ptr<stored_value> value = saved[i].staged.open();
                result_.outputs[std::string(step_->ports[i].name)] = {
                    digests_.digest_of_own(*value), suffix_of(value->inner_format, value->format),
                    saved[i].shape, saved[i].staged.location,
                    saved[i].name.empty() ? std::nullopt : std::optional(saved[i].name)};
            }
            if (!job_.label.empty()) result_.label = job_.label;
            stage_receipt({result_}, job_.place, changes);
        } catch (...) {
            rethrow_at(exit_code::not_stored, {"storing the outputs"});
        }
        if (job_.cache) keep_result(saved);
    }

private:
    struct input {
        watched_value watch;
        std::shared_ptr<stored_value> held; ///< Null for an element of a list, to save descriptors.
    };

    void require_planned_code() {
        const std::string identity =
            step_->options.version.empty() ? setting_.program.identify(job_.program).digest : "";
        require_planned_script();
        if (digest_of_code(*step_, job_.scope, identity, job_.external.digest) !=
            job_.signature.code)
            fail(exit_code::bad_input,
                 {"the job was planned by other code; if the program was rebuilt, run it again, "
                  "and give every worker the same build and libraries"});
    }

    /// Unlike this program's own code, a script can be edited while the job runs.
    void require_planned_script() {
        const external_description& code = step_->external;
        if (setting_.program.identify(code, job_.external).digest == job_.external.digest) return;
        require_own_job(code.call != nullptr);
        require_code_files(code);
        fail(exit_code::bad_input,
             {cite(code.words[0]), code.files.empty() ? "" : ", or a file that it depends on,",
              " is not as it was when the job was planned; run it again, and give every worker the "
              "same files"});
    }

    void take_arguments() {
        asked_.ports = std::move(job_.ports);
        require_own_job(asked_.ports.size() == step_->ports.size());
        if (job_.shared) {
            if (setting_.shared_digest != job_.shared->digest)
                setting_.shared = parse_json_as<std::vector<port_argument>>(
                    open_unchanged(*job_.shared, values_, digests_)->bytes().view);
            setting_.shared_digest = job_.shared->digest;
            const std::vector<port_argument>& shared = setting_.shared;
            require_own_job(shared.size() == asked_.ports.size());
            for (std::size_t i = 0; i < shared.size(); ++i)
                if (shared[i].is_given()) asked_.ports[i] = shared[i];
        }
        for (std::size_t i = 0; i < asked_.ports.size(); ++i) {
            const port_argument& given = asked_.ports[i];
            require_own_job(!given.position &&
                            (!is_output(step_->ports[i].role) ||
                             (given.addresses.size() == 1 &&
                              given.addresses[0].is == value_address::form::key)));
        }
    }

    /// Once the step starts it may have side effects, even if it never finishes. So its old result
    /// must not be reused after this.
    void withdraw_last_result() const try {
        // A receipt that cannot be read now might be readable later.
        if (find_value(values_, receipt_key(job_.place)) != nullptr)
            withdraw_result(values_, job_.place, job_.durable, job_.label);
    } catch (...) {
        rethrow_at(exit_code::not_stored, {"withdrawing its last result"});
    }

    /// Whether the step may reopen the value by a path that another process could replace
    /// meanwhile.
    static bool hands_out_path(const port_description& port, const value_address& at,
                               stored_value& value, bool whole) {
        auto* file = dynamic_cast<stored_file*>(&value);
        if (file == nullptr) return false;
        if (file->is_folder()) {
            if (!whole) file->forgo_pin(); // There may be more of them than descriptors.
            return !whole || at.is == value_address::form::path;
        }
        if (port.entries.empty()) return false;
        // A link would move the file's change time, so that everyone had to read it again. That is
        // worth it only for a named value, which others may replace at any time.
        const bool is_named =
            at.is == value_address::form::key && at.child.empty() && !contains(at.where, '/');
        if (!is_named) file->forgo_pin();
        return !is_named;
    }

    /// A result must not be recorded against inputs that it was not computed from.
    void verify_inputs() {
        for_each_port(*step_, false, exit_code::bad_input, [&](std::size_t i) {
            for (const value_address& at : asked_.ports[i].addresses) {
                if (at.digest.empty()) continue;
                const auto known = watched_.find(&at);
                if (known == watched_.end())
                    watched_value(at, *open_address(at, values_), digests_, false);
                else
                    known->second.watch.verify(known->second.held != nullptr
                                                   ? *known->second.held
                                                   : *open_address(at, values_));
            }
        });
    }

    void keep_result(std::span<const saved_output> saved) const try {
        open_cache(values_, *job_.cache)->keep(result_, [&](const std::string& port) {
            return saved[step_->find(port, true)].staged.open();
        });
    } catch (const error& cause) {
        report({asked_.label, ": its result was not added to the cache: ", cause.what(), "\n"});
    }

    job job_;
    job_setting& setting_;
    const store_backend& values_;
    digester& digests_;
    const step_description* step_;
    request asked_;
    double started_ = seconds_since_1970();
    std::mutex mutex_;
    std::map<const value_address*, input> watched_;
    job_result result_;
};

/// The step may change its working folder, and then load a part.
inline std::unique_ptr<const store_backend> anchored(const store_backend& values) {
    return values.keeps_files() ? std::make_unique<directory_backend>(absolute(values.address()))
                                : nullptr;
}

} // namespace stepbind::detail
