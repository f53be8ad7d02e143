// The files and folders that a runner hands a job.
//
// A runner puts each in a folder of its own, whose name means nothing. A step may take a label from
// that name, so it gets a link whose path ends as the user's did.
#pragma once

#include <stepbind/runtime/formats/parts/hive.hpp>
#include <stepbind/runtime/run/file_lists.hpp>
#include <stepbind/runtime/run/inputs.hpp>

namespace stepbind::detail {

inline std::string staged_path_of(const document& object) {
    if (object["path"].text().empty()) fail({"the CWL runner gave no path for it"});
    return object["path"].text();
}

class cwl_files {
public:
    std::string path_as_given(const document& object) {
        // Each has a tree of its own, since one may be a folder that holds another.
        std::string link = concat({root_, "/", count_++, origin_of(object)});
        make_folders(parent_of(link));
        if (::symlink(absolute(staged_path_of(object)).c_str(), link.c_str()) != 0)
            fail_to("create", link);
        return link;
    }

    /// As on a command line, each is called by its path from the folder that holds them all.
    port_argument list_of(const pipeline_description& graph, std::size_t input,
                          const document& objects) {
        port_argument words{.order = list_order::spelled_out};
        for (const document& object : objects.items())
            words.addresses.push_back({value_address::form::path, path_as_given(object)});
        port_argument files = expand_paths(graph, input, words);
        if (files.collection != collection::list) return files;
        common_folder start;
        for (value_address& at : files.addresses) {
            const std::string link = normal_path(join(at.where, at.child));
            at.name = link.substr(link.find('/', root_.size() + 1));
            start.add(parent_of(at.name));
        }
        for (value_address& at : files.addresses)
            at.label = at.name = printable(at.name.substr(start.path().size()), "");
        return files;
    }

private:
    /// The path in its URL, with the name that the runner gave it.
    static std::string origin_of(const document& object) {
        const std::string& url = object["location"].text();
        const std::size_t scheme_end = url.find("://");
        const std::string path = normal_path(
            "/" + (scheme_end == url.npos ? "" : percent_decoded(url.substr(scheme_end + 3))));
        return join(parent_of(path), file_name_of(staged_path_of(object)));
    }

    std::string root_ = normal_path("inputs-" + unique_name()); ///< A retry makes its own.
    std::size_t count_ = 0;
};

} // namespace stepbind::detail
