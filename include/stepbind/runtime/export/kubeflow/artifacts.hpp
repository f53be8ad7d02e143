// Kubeflow's artifacts: where they are, and what stepbind notes on them.
#pragma once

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
/// The launcher uploads only files, so whoever reads the artifact makes these again.
inline constexpr std::string_view empty_folders_key = "stepbind_empty_folders";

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

/// By their paths from `root`, which is "" itself.
inline document empty_folders_in(const std::string& root) {
    document found;
    if (is_folder(root))
        walk_tree(root, [&](const std::string& below, const file_status& status) {
            if (S_ISDIR(status.st_mode) && list_folder(root + below).empty()) found.push(below);
        });
    return found;
}

inline void restore_empty_folders(const document& artifact) {
    const document& noted = artifact["metadata"][empty_folders_key];
    const document folders = noted ? parse_document(noted.text()) : document();
    for (const document& below : folders.items()) {
        if (!below.text().empty() && !below.text().starts_with('/'))
            fail({cite(below.text()), " is not a folder in the artifact"});
        for (std::string_view rest = below.text(); !rest.empty();)
            if (take_until(rest, '/') == "..") fail({cite(below.text()), " leads out of it"});
        make_folders(local_path_of_artifact(artifact) + below.text());
    }
}

/// An entry of `members_file`, for the file that has its position as its name.
inline document member_entry(std::string_view format, const extents& index, std::string_view name,
                             std::string_view label) {
    return document::object(
        {{"format", format}, {"index", to_document(index)}, {"name", name}, {"label", label}});
}

inline value_address named_address(std::string path, std::string format, extents index,
                                   const std::string& name, const std::string& label) {
    return {.is = value_address::form::path,
            .where = std::move(path),
            .format = std::move(format),
            .index = std::move(index),
            .name = name,
            .is_renamed = !name.empty(),
            .label = label};
}

/// Adds the value that an artifact holds, or each of those in a batch.
inline void add_addresses(const document& artifact, const port_description& port,
                          std::vector<value_address>& addresses) {
    restore_empty_folders(artifact);
    const document& metadata = artifact["metadata"];
    const std::string path = local_path_of_artifact(artifact);
    if (metadata[skipped_key]) {
        addresses.push_back({value_address::form::json, "null"});
    } else if (metadata[batch_key]) {
        const document members = read_document(join(path, members_file));
        for (std::size_t i = 0; const document& one : members.items())
            addresses.push_back(named_address(concat({path, "/", i++}), one["format"].text(),
                                              to_extents(one["index"]), one["name"].text(),
                                              one["label"].text()));
    } else if (is_metrics(*port.type) && !exists(path)) { // Python's metrics are only metadata.
        document figures(document::form::object);
        for (const document& entry : metadata.items())
            if (entry.is(document::form::number)) figures.add(entry.key(), entry);
        addresses.push_back({value_address::form::json, to_json(figures)});
    } else {
        const document& index = metadata[index_key];
        addresses.push_back(
            named_address(path, format_of(metadata["marshal_path"].text()),
                          index ? to_extents(parse_document(index.text())) : extents(),
                          metadata[name_key].text(), metadata[label_key].text()));
    }
}

} // namespace stepbind::detail
