// A map's elements, dealt into a folder for each of the engine's jobs.
#pragma once

#include <stepbind/runtime/engine/planning/dealer.hpp>
#include <stepbind/runtime/export/common/handed_wires.hpp>
#include <stepbind/runtime/export/common/results_folder.hpp>

namespace stepbind::detail {

struct dealt_element {
    std::size_t port = 0;
    value_address at{};
    bool is_inside = false; ///< Whether its path starts from the share's folder.
};

struct dealt_call {
    std::string name{}; ///< As in `scale[3]`.
    std::string label{};
    extents index{};
    std::vector<dealt_element> elements{};
};

struct share_folder {
    share_place where{};
    std::vector<dealt_call> calls{};

    static share_folder read(const std::string& folder) try {
        return parse_json_as<share_folder>(stored_file::open(index_in(folder))->bytes().view);
    } catch (...) {
        rethrow_at(exit_code::bad_input, {"a share of a map"});
    }

    static std::string index_in(const std::string& folder) { return join(folder, "_share.json"); }
};

class share_writer {
public:
    /// `copies_files` is for an engine whose jobs see only what they are handed.
    share_writer(handed_wires& wires, bool copies_files)
        : wires_(wires), copies_files_(copies_files) {}

    /// Writes the folders 0, 1, ... in `root`, and gives their number. There is one even for a map
    /// that is empty or skipped, whose result then says so.
    std::size_t split(std::size_t task, const std::string& root) {
        std::optional<dealt_map> dealt;
        if (wires_.is_wanted(task)) dealt.emplace(wires_, task);
        task_list list;
        if (dealt) {
            list.jobs = dealt->jobs();
            list.titles = dealt->titles(*group_of(wires_.pipeline, task), wires_.hidden);
        }
        const std::vector<listed_job>& jobs = list.jobs;
        const std::string& name = wires_.pipeline.task_names[task];
        const std::size_t batch = wires_.pipeline.graph.tasks[task].options.batch;
        share_place where{unique_name(), 0,
                          std::max<std::size_t>(1, divided_rounding_up(jobs.size(), batch)),
                          !dealt};
        try {
            for (std::size_t next = 0; where.position < where.count; ++where.position) {
                folder_ = concat({root, "/", where.position});
                files_ = 0;
                share_folder share{where};
                for (; next < jobs.size() && share.calls.size() < batch; ++next) {
                    const listed_job& one = jobs[next];
                    dealt_call& call = share.calls.emplace_back(dealt_call{
                        concat({name, "[", list.title_of(next), "]"}), one.label, one.index});
                    for (std::size_t i = 0; i < dealt->ports.size(); ++i)
                        call.elements.push_back(place(dealt->ports[i], dealt->element_at(next, i)));
                }
                write_atomically(share.index_in(folder_), json_of(share));
            }
        } catch (...) {
            rethrow_at(exit_code::not_stored, {name, ": dealing out its elements"});
        }
        return where.count;
    }

private:
    dealt_element place(std::size_t port, const element& item) {
        value_address at = item.address;
        at.digest = at.stamp = {};
        if (!item.write && at.excerpt.empty() && (at.is_inline() || !copies_files_))
            return {port, std::move(at)};
        const std::string inside = concat({files_++});
        at.is = value_address::form::path;
        if (item.write) {
            at.where = join(inside, write_element(join(folder_, inside), item));
        } else if (!at.excerpt.empty()) {
            at.where = join(inside, "element.bundle");
            write_excerpt(join(folder_, at.where), item.address);
            at.excerpt = {};
            at.members = {};
        } else {
            copy_stored(item.address, inside, at);
        }
        return {port, std::move(at), true};
    }

    /// Copies an element's own file to the folder `inside` of the share, and points `copied` at it.
    /// The copy keeps the names of the folders around it, from which a step may take a label or a
    /// column.
    void copy_stored(const value_address& from, const std::string& inside,
                     value_address& copied) const {
        const bool is_in_hive = contains(from.child, '/');
        const std::string source =
            std::filesystem::path(
                absolute(from.child.empty() ? from.where : join(from.where, from.child)))
                .lexically_normal();
        const std::string path =
            is_in_hive ? join(inside, from.child)
                       : join(join(inside, file_name_of(parent_of(source))), file_name_of(source));
        copy(*open_address(from, wires_.values), join(folder_, path));
        copied.where = is_in_hive ? inside : path;
        if (!is_in_hive) copied.child = {};
    }

    static std::string write_element(const std::string& folder, const element& item) {
        const directory_backend plain(folder);
        const std::string path = commit_value(*plain.begin(false), "element", item.write);
        plain.dissolve();
        return std::string(file_name_of(path));
    }

    void write_excerpt(const std::string& folder, const value_address& at) const {
        const std::shared_ptr<stored_value> whole = open_address(at, wires_.values);
        write_atomically(join(folder, bundle_file), at.excerpt);
        for (const std::string& name : sorted_set(at.members))
            if (name != bundle_file) copy(*open_child(*whole, name), join(folder, name));
    }

    /// Never a hard link, since an engine may change the permissions of what it is given.
    static void copy(stored_value& value, const std::string& path) {
        make_folders(parent_of(path));
        dynamic_cast<stored_file&>(value).copy_to(path, [](const file_status&) { return false; });
    }

    handed_wires& wires_;
    bool copies_files_;
    std::string folder_;    ///< Of the share that is being written,
    std::size_t files_ = 0; ///< and how many elements have a file in it.
};

/// Calls a map's step for each element in the folder `share`, and fills the folder `results`.
inline void run_share(handed_wires& wires, std::size_t task, const std::string& share,
                      const std::string& results, bool durable) {
    share_folder dealt = share_folder::read(share);
    const std::vector<port_argument> shared = wires.shared_arguments(task);
    results_folder made{dealt.where};
    for (dealt_call& call : dealt.calls) {
        request asked{.ports = shared, .durable = durable, .label = call.name};
        for (dealt_element& one : call.elements) {
            if (one.is_inside) one.at.where = join(share, one.at.where);
            asked.ports.at(one.port).add_element(std::move(one.at));
        }
        made.add_call(results, wires.pipeline.steps[task], std::move(asked), true, call.label,
                      call.index);
    }
    made.write(results);
}

} // namespace stepbind::detail
