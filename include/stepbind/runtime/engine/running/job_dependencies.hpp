// The files and the variables that a job's key names beside its inputs stay as they were planned,
// from before the call until its result is stored.
#pragma once

#include <stepbind/runtime/digests/dependencies.hpp>
#include <stepbind/runtime/engine/planning/job.hpp>

namespace stepbind::detail {

/// It and `verify` fail with exit 3 unless each file has its address's digest, or is still missing.
class watched_files {
public:
    watched_files(std::vector<value_address> files, digester& digests) : files_(std::move(files)) {
        for_each([&](std::size_t i, stored_value& value) {
            watches_.try_emplace(i, files_[i], value, digests, true);
        });
    }

    void verify() {
        for_each([&](std::size_t i, stored_value& value) { watches_.at(i).verify(value); });
    }

private:
    void for_each(function_ref<void(std::size_t, stored_value&)> visit) const try {
        for (std::size_t i = 0; i < files_.size(); ++i) {
            const value_address& at = files_[i];
            if (status_of(at.where).has_value() == at.digest.empty())
                refuse_changed(printable(at.where));
            if (!at.digest.empty()) visit(i, *open_dependency(at.where));
        }
    } catch (const error& cause) {
        restate(exit_code::bad_input,
                {cause.what(),
                 ", and give every worker the same files. A step must not write to "
                 "a file that it depends on, nor a pure step to a path that it is given"});
    }

    std::vector<value_address> files_;
    std::map<std::size_t, watched_value> watches_;
};

/// For all the jobs of a batch.
class job_dependencies {
public:
    job_dependencies(const step_description& step, const job_common& common, digester& digests)
        : step_(step), variables_(common.variables), found_(find_dependencies(step)),
          files_(planned_files(common), digests) {
        require_own_job(variables_.size() == step.variables.size());
        require_variables();
    }

    void verify() {
        files_.verify();
        require_variables();
        const std::vector<dependency> now = find_dependencies(step_);
        const auto [is, was] = std::ranges::mismatch(now, found_);
        if (now != found_) refuse_other_files((now.size() > found_.size() ? is : was)->label);
    }

private:
    [[noreturn]] static void refuse_other_files(std::string_view which) {
        fail(exit_code::bad_input,
             {which, " has come or gone since the job was planned; run it again, and give every "
                     "worker the same files. A pure command must not write to a file that its "
                     "arguments name"});
    }

    /// This process finds the step's own files by itself, as the call will.
    std::vector<value_address> planned_files(const job_common& common) const {
        if (std::ranges::any_of(found_, [](const dependency& one) { return one.path.empty(); })) {
            require_code_files(step_);
            require_interpreter();
        }
        if (found_.size() != common.dependencies.size())
            refuse_other_files("a file that it depends on");
        std::vector<value_address> all = common.files;
        for (std::size_t i = 0; i < found_.size(); ++i)
            all.push_back({.where = found_[i].path,
                           .digest = common.dependencies[i].digest,
                           .stamp = common.dependencies[i].stamp});
        return all;
    }

    void require_variables() const {
        for (std::size_t i = 0; i < variables_.size(); ++i)
            if (digest_of_variable(step_.variables[i]) != variables_[i])
                fail(exit_code::bad_input,
                     {"the variable ", quoted_name(step_.variables[i]),
                      " is not as it was when the job was planned; give every worker the same "
                      "value, and do not change it in the step"});
    }

    const step_description& step_;
    name_list variables_;
    std::vector<dependency> found_;
    watched_files files_;
};

} // namespace stepbind::detail
