// Kubeflow's artifacts: where they are, and what stepbind notes on them.
#pragma once

#include <stepbind/runtime/export/common/handed_output.hpp>
#include <stepbind/runtime/export/kubeflow/escapes.hpp>
#include <stepbind/runtime/run/serve.hpp>

namespace stepbind::detail {

// Keys of metadata. Lists are JSON text, since the back end wraps a list in an object.

/// These put a map's results back in their order, on their grid, and under their names.
inline constexpr std::string_view position_key = "stepbind_position";
inline constexpr std::string_view index_key = "stepbind_index";
inline constexpr std::string_view name_key = "stepbind_name";
/// The name of the element that it was made from, by which a later map pairs it.
inline constexpr std::string_view label_key = "stepbind_label";
/// The artifact is a folder of several results, which `members_file` lists.
inline constexpr std::string_view batch_key = "stepbind_batch";
/// Its task's condition was false, and it holds JSON's null.
inline constexpr std::string_view skipped_key = "stepbind_skipped";
/// An importer made it, of a path that means what it would on the command line.
inline constexpr std::string_view imported_key = "stepbind_imported";
/// The launcher uploads only files, and not their modes, so whoever reads the artifact restores
/// these. Each of the executables is a file, or a folder that has no other files.
inline constexpr std::string_view empty_folders_key = "stepbind_empty_folders";
inline constexpr std::string_view executables_key = "stepbind_executables";

inline constexpr std::string_view members_file = "_members.json";

/// Where the launcher puts the object at `uri`.
inline std::string local_path_of(std::string_view uri) {
    const std::size_t mark = uri.find("://");
    if (mark == uri.npos) return std::string(uri);
    const std::string_view scheme = uri.substr(0, mark);
    std::string rest(uri.substr(mark + 3));
    if (scheme == "oci")
        std::replace(rest.begin(), rest.end(), '/', '_');
    else if (!is_one_of(scheme, {"gs", "s3", "minio"}))
        fail({"Kubeflow mounts no path for ", cite(uri)});
    for (std::string_view segments = rest; !segments.empty();)
        if (take_until(segments, '/') == "..") fail({cite(uri), " leads out of its bucket"});
    return concat(
        {"/", scheme == "gs" ? "gcs" : scheme, "/", rest, scheme == "oci" ? "/models" : ""});
}

inline std::string local_path_of_artifact(const document& artifact) {
    const std::string& custom = artifact["customPath"].text();
    std::string path = custom.empty() ? local_path_of(artifact["uri"].text()) : custom;
    if (path.empty()) fail({"its artifact has no uri"});
    return artifact["metadata"]["_kfp_workspace"].text() == "true"
               ? concat({"/kfp-workspace/.artifacts", path.starts_with('/') ? "" : "/", path})
               : path;
}

/// The metrics that can be metadata. The artifact's file has all of them.
inline document shown_figures(const document& figures) {
    document shown(document::form::object);
    for (const document& one : figures.items())
        if (parse_number(one.text()).value_or(number()).is_finite() &&
            !one.key().starts_with("stepbind_") && !one.key().starts_with("_kfp"))
            shown.add(one.key(), one);
    return shown;
}

/// Adds to `found` by paths from `root`, which is "" itself. True if all the files `below` it are
/// executable.
inline bool find_executables(const std::string& root, const std::string& below, name_list& found) {
    const std::size_t before = found.size();
    const file_status status = status_of(root + below).value_or(file_status());
    bool are_all = S_ISDIR(status.st_mode) || (status.st_mode & S_IXUSR) != 0;
    for (const std::string& name :
         S_ISDIR(status.st_mode) ? list_folder(root + below) : name_list())
        are_all = find_executables(root, concat({below, "/", name}), found) && are_all;
    if (are_all && (found.size() > before || !S_ISDIR(status.st_mode))) {
        found.resize(before);
        found.push_back(below);
    }
    return are_all;
}

/// Notes what a bucket would lose of the artifact at `root`.
inline void note_tree(const std::string& root, document& metadata) {
    name_list empty;
    walk_entries(root, [&](const std::string& below, const file_status& status) {
        if (S_ISDIR(status.st_mode) && list_folder(root + below).empty()) empty.push_back(below);
    });
    name_list executables;
    find_executables(root, "", executables);
    if (!empty.empty()) metadata.add(empty_folders_key, json_of(empty));
    if (!executables.empty()) metadata.add(executables_key, json_of(executables));
}

inline void restore_tree(const std::string& root, const document& metadata) {
    const auto paths_under = [&](std::string_view key) {
        name_list paths =
            metadata[key] ? parse_json_as<name_list>(metadata[key].text()) : name_list();
        for (std::string& below : paths) {
            if (!below.empty() &&
                (!below.starts_with('/') || (below + "/").find("/../") != std::string::npos))
                fail({cite(below), " is not a path in the artifact"});
            below.insert(0, root);
        }
        return paths;
    };
    for (const std::string& folder : paths_under(empty_folders_key)) make_folders(folder);
    for (const std::string& path : paths_under(executables_key))
        walk_entries(path, [&](const std::string& below, const file_status& status) {
            if (S_ISREG(status.st_mode) && (status.st_mode & S_IXUSR) == 0)
                change_mode(path + below, (status.st_mode & 0777) | (status.st_mode & 0444) >> 2);
        });
}

/// The metadata of an artifact that holds one output. `value` is needed for metrics.
inline document metadata_of(const port_description& port, const handed_output& made,
                            const document& value) {
    // `marshal_path` is Kale's key for a file's format. On metrics, any key shows as one.
    document metadata =
        is_metrics(*port.type)
            ? shown_figures(value)
            : document::object(
                  {{"marshal_path", concat({"/tmp/marshal/", port.name, "_artifact",
                                            made.format.empty() ? "" : ".", made.format})}});
    if (!made.index.empty()) metadata.add(index_key, json_of(made.index));
    if (!made.name.empty()) metadata.add(name_key, made.name);
    if (!made.label.empty()) metadata.add(label_key, made.label);
    return metadata;
}

/// Adds the value that an artifact holds, or each of those in a batch. Unless it
/// `is_from_task` of the same pipeline, it is read as anyone's file.
inline void add_addresses(const document& artifact, const schema& type, bool is_from_task,
                          std::vector<value_address>& addresses) {
    const document metadata = unescaped(artifact["metadata"]);
    const std::string path = local_path_of_artifact(artifact);
    restore_tree(path, metadata);
    if (metadata[skipped_key]) {
        addresses.push_back({value_address::form::json, "null"});
    } else if (metadata[batch_key]) {
        for (const handed_output& one : parse_json_as<std::vector<handed_output>>(
                 stored_file::open(join(path, members_file))->bytes().view)) {
            check_child_name(one.file);
            addresses.push_back(one.address_at(join(path, one.file)));
        }
    } else if (is_metrics(type) && !exists(path)) { // Python's metrics are only metadata.
        document figures(document::form::object);
        for (const document& entry : metadata.items())
            if (entry.is(document::form::number)) figures.add(entry.key(), entry);
        addresses.push_back({value_address::form::json, to_json(figures)});
    } else {
        const handed_output one{.format = format_of(metadata["marshal_path"].text()),
                                .index = metadata[index_key]
                                             ? parse_json_as<extents>(metadata[index_key].text())
                                             : extents(),
                                .name = metadata[name_key].text(),
                                .label = metadata[label_key].text()};
        addresses.push_back(one.address_at(path));
        if (!is_from_task) addresses.back().is = value_address::form::path;
    }
}

} // namespace stepbind::detail
