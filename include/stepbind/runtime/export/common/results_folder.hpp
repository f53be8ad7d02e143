// The folder in which a job leaves its task's outputs for later jobs.
#pragma once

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
    /// The outputs of one call of the step, by their ports. Their paths start from the folder.
    using call = std::map<std::string, value_address>;

    share_place share{};
    std::vector<call> calls{};

    static results_folder read(const std::string& folder) {
        return parse_json_as<results_folder>(stored_file::open(index_in(folder))->bytes().view);
    }

    void write(const std::string& folder) const {
        write_atomically(index_in(folder), json_of(*this));
    }

    /// Calls the step for one element of a map, which has `label` and `index`, or for a plain task.
    void add_call(const std::string& folder, const step_description& step, request asked,
                  bool is_element = false, const std::string& label = {},
                  const extents& index = {}) {
        const std::string inside = is_element ? concat({calls.size(), "/"}) : "";
        const std::vector<saved_output> saved =
            serve_into(join(folder, inside), step, std::move(asked), index);
        call& made = calls.emplace_back();
        for (std::size_t i = 0; i < saved.size(); ++i) {
            if (!is_output(step.ports[i].role)) continue;
            const std::string port(step.ports[i].name);
            const bool keeps_name = is_element && !saved[i].name.empty();
            made[port] = {.is = value_address::form::path,
                          .where = concat({inside, file_name_of(saved[i].where)}),
                          .index = index,
                          .shape = saved[i].shape,
                          .name = keeps_name ? saved[i].name : port,
                          .is_renamed = keeps_name,
                          .label = label};
        }
    }

    /// One output of a task, from the folders of all its jobs. It is not given if the task was
    /// skipped.
    static port_argument gather(const name_list& folders, std::string_view port, collection many) {
        port_argument all{.collection = many};
        std::string split;
        for (std::size_t i = 0; i < folders.size(); ++i) {
            results_folder found = read(folders[i]);
            if (i == 0) split = found.share.split;
            if (found.share.split != split || found.share.position != i ||
                found.share.count != folders.size())
                refuse_other_run(folders[i]);
            if (found.share.is_skipped) return {};
            for (call& one : found.calls) {
                const auto output = one.find(std::string(port));
                if (output == one.end()) refuse_other_run(folders[i]);
                output->second.where = join(folders[i], output->second.where);
                all.addresses.push_back(std::move(output->second));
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
