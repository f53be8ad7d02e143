// What stands for a step's code in the keys of its jobs.
#pragma once

#include <stepbind/graph/description.hpp>
#include <stepbind/runtime/digests/digester.hpp>
#include <stepbind/runtime/external/finding.hpp>
#include <stepbind/runtime/os/modules.hpp>
#include <stepbind/runtime/os/process.hpp>

namespace stepbind::detail {

/// The executable by its content, and the shared libraries that it started with by their build ids
/// or, if they have none, their content.
class program_code {
public:
    program_code(std::string called_as, digester& digests)
        : called_as_(std::move(called_as)), digests_(digests) {}

    /// The program's digest. If `planned` has the stamp that the files have now, they are not read.
    const stamped_digest& identify(const stamped_digest& planned = {}) {
        if (!found_.digest.empty()) return found_;
        if (!planned.stamp.empty() && planned.stamp == combine(false).stamp)
            return found_ = planned;
        return found_ = combine(true);
    }

    /// The same for the script or the program of a step that is not C++, and the files that it
    /// depends on. They are looked at afresh each time. Empty for any other step.
    stamped_digest identify(const external_description& code, const stamped_digest& planned = {}) {
        if (code.call == nullptr) return {};
        const auto combine_code = [&](bool with_content) {
            tally all{with_content};
            for (const std::string_view word : code.words) all.content.add({word});
            all.content.add({code.stdin_name, code.stdout_name});
            // A missing file is reported when the job runs.
            for (const std::string& path : find_code_files(code))
                path.empty() ? all.add_text("missing") : add_file(all, path);
            return all.result();
        };
        if (!planned.stamp.empty() && planned.stamp == combine_code(false).stamp) return planned;
        return combine_code(true);
    }

    /// An address as a module and an offset, which are the same in every process of this program.
    /// Empty if it is on the stack or the heap.
    std::string place_of(const void* pointer) const {
        const auto address = reinterpret_cast<std::uintptr_t>(pointer);
        for (std::size_t i = 0; i < modules_.size(); ++i)
            if (address >= modules_[i].start && address < modules_[i].end)
                return concat({i, "+", address - modules_[i].start});
        return {};
    }

private:
    struct tally {
        bool with_content;
        digest content{};
        digest stamps{};
        bool stamped = true;

        void add_text(std::string_view text) {
            content.add({text});
            stamps.add({text});
        }
        stamped_digest result() const {
            return {content.text(), stamped ? stamps.text() : std::string()};
        }
    };

    void add_file(tally& all, const std::string& path) {
        stored_file file(open_file(path, O_RDONLY | O_NONBLOCK), path, false);
        file.format = file.inner_format = {};
        const survey files(file);
        all.stamps.add({files.changes()});
        if (!all.with_content) return;
        const stamped_digest found = digests_.identify(file, files);
        all.content.add({found.digest});
        all.stamped = all.stamped && !found.stamp.empty();
    }

    stamped_digest combine(bool with_content) {
        tally all{with_content};
        for (const loaded_module& one : modules_) {
            if (one.path.empty())
                add_file(all, own_executable(called_as_));
            else if (one.build_id.empty() && exists(one.path))
                add_file(all, one.path);
            else
                all.add_text(one.build_id);
        }
        return all.result();
    }

    std::string called_as_;
    digester& digests_;
    std::vector<loaded_module> modules_ = loaded_modules();
    stamped_digest found_;
};

/// Tells a task's step from the program's other steps of that name, such as two instances of a
/// template. If nothing else identifies the step, the scope is the task's name, so no other task
/// can reuse its results.
inline std::string scope_of(const pipeline_description& pipeline, std::size_t task,
                            const program_code& program) {
    const step_description& step = pipeline.steps[task];
    std::string only_this_task = concat({pipeline.name, "/", pipeline.task_names[task]});
    if (!step.options.version.empty()) {
        // A version must survive rebuilds, which change addresses.
        const auto is_namesake = [&](const step_description& other) {
            return other.name == step.name && other.options.version == step.options.version &&
                   (other.call != step.call || other.origin.function != step.origin.function);
        };
        const bool is_unique =
            std::none_of(pipeline.steps.begin(), pipeline.steps.end(), is_namesake);
        return is_unique && step.origin.holder == nullptr ? "" : only_this_task;
    }
    std::string scope;
    for (const void* pointer :
         {reinterpret_cast<const void*>(step.call), step.origin.function, step.origin.holder}) {
        const std::string place = pointer != nullptr ? program.place_of(pointer) : "none";
        if (place.empty()) return only_this_task;
        append_item(scope, {place});
    }
    return scope;
}

/// `program` is the program's digest, which is ignored for a step with a version. `external` is the
/// digest of the step's script or command.
inline std::string digest_of_code(const step_description& step, std::string_view scope,
                                  std::string_view program, std::string_view external) {
    digest code(
        {step.name, step.options.version, step.options.version.empty() ? program : "", scope});
    if (!external.empty()) code.add({external});
    for (const port_description& port : step.ports) {
        code.add({port.name, port.type->name, port.allowed, port.entries.size()});
        for (const codec_entry& entry : port.entries) code.add({entry.format});
    }
    return code.text();
}

} // namespace stepbind::detail
