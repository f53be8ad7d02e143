// The folder in which a job leaves its task's outputs for later jobs.
#pragma once

#include <stepbind/runtime/export/common/handed_output.hpp>
#include <stepbind/runtime/export/common/step_call.hpp>

namespace stepbind::detail {

/// Which part of a task's work a folder is for.
struct share_place {
    std::string split{}; ///< The same for all the shares that one job made, and for no others.
    std::size_t position = 0;
    std::size_t count = 1;
    bool is_skipped = false; ///< The task's condition was false.
};

struct results_folder {
    /// The outputs of one call of the step, by their ports.
    using call = std::map<std::string, handed_output>;

    share_place share{};
    std::vector<call> calls{};

    static results_folder read(const std::string& folder) {
        return parse_json_as<results_folder>(stored_file::open(index_in(folder))->bytes().view);
    }

    void write(const std::string& folder) const {
        write_atomically(index_in(folder), json_of(*this));
    }

    /// Calls the step for one `element` of a map, or if that is null, for a plain task.
    void add_call(const std::string& folder, const step_description& step, request asked,
                  const element_id* element = nullptr) {
        const std::string inside = element != nullptr ? concat({calls.size(), "/"}) : "";
        const std::vector<saved_output> saved =
            serve_into(join(folder, inside), step, std::move(asked),
                       element != nullptr ? element->index : extents());
        call& made = calls.emplace_back();
        for (std::size_t i = 0; i < saved.size(); ++i)
            if (const port_description& port = step.ports[i]; is_output(port.role))
                made[std::string(port.name)] = handed_output::of(
                    port, saved[i], element, concat({inside, file_name_of(saved[i].where)}));
    }

    /// One output of a task, from the folders of all its jobs. It is not given if the task was
    /// skipped.
    static port_argument gather(const name_list& folders, std::string_view port, collection many) {
        port_argument all{.collection = many};
        std::string split;
        for (std::size_t i = 0; i < folders.size(); ++i) {
            const results_folder found = read(folders[i]);
            if (i == 0) split = found.share.split;
            if (found.share.split != split || found.share.position != i ||
                found.share.count != folders.size())
                refuse_other_run(folders[i]);
            if (found.share.is_skipped) return {};
            for (const call& one : found.calls) {
                const auto output = one.find(std::string(port));
                if (output == one.end()) refuse_other_run(folders[i]);
                all.addresses.push_back(
                    output->second.address_at(join(folders[i], output->second.file)));
            }
        }
        return all;
    }

    [[noreturn]] static void refuse_other_run(const std::string& folder) {
        fail(exit_code::bad_input,
             {cite(folder), " is left from another run; remove it, and run again"});
    }

private:
    static std::string index_in(const std::string& folder) { return join(folder, "_results.json"); }
};

} // namespace stepbind::detail
