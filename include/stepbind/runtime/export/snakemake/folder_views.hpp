// Snakemake puts a file of its own into each folder that a rule makes. A step that is given the
// folder's path gets a copy without it, made of hard links where it can be.
#pragma once

#include <stepbind/runtime/export/snakemake/places.hpp>
#include <stepbind/runtime/run/inputs.hpp>

namespace stepbind::detail {

class folder_views {
public:
    explicit folder_views(std::string store) : store_(std::move(store)) {}

    /// The views last as long as this object.
    request without_timestamps(const step_description& step, request asked) try {
        for_each_port(step, false, exit_code::bad_input, [&](std::size_t i) {
            if (step.ports[i].entries.empty()) return; // Only a codec sees a path.
            for (value_address& at : asked.ports[i].addresses)
                if (!at.is_inline()) replace(at);
        });
        return asked;
    } catch (...) {
        rethrow_at({step.name});
    }

private:
    void replace(value_address& at) {
        const directory_backend values(store_);
        const std::shared_ptr<stored_value> value = try_open_address(
            at, values, [&](const std::string& name) { return find_value(values, name); });
        auto* const folder = dynamic_cast<stored_file*>(value.get());
        if (folder == nullptr || !folder->is_folder()) return;
        folder->forgo_pin();
        const auto [view, is_new] = made_.try_emplace(folder->opened_at());
        if (is_new) view->second = make_view(folder->opened_at());
        if (view->second.empty()) return;
        at.is = value_address::form::path;
        at.where = view->second;
        at.child = {};
    }

    /// Empty if the folder needs none.
    std::string make_view(const std::string& folder) {
        const std::string path = real_path(folder);
        if (has_index(path)) return {};
        name_list timestamps;
        walk_entries(path, [&](const std::string& below, const file_status&) {
            if (below.ends_with(snakemake_timestamp)) timestamps.push_back(below);
        });
        if (timestamps.empty()) return {};
        if (!views_) {
            remove_abandoned(join(store_, views_place));
            views_.emplace(join(store_, views_place)).make_private();
        }
        std::string view = concat({views_->path(), "/", views_->fresh_name(), normal_path(folder)});
        make_folders(parent_of(view));
        copy_tree(path, view, [](const file_status&) { return true; });
        for (const std::string& below : timestamps) remove_file(view + below);
        return view;
    }

    std::string store_;
    std::optional<workspace> views_;
    std::map<std::string, std::string> made_; ///< By folder, since a batch's calls may share one.
};

} // namespace stepbind::detail
