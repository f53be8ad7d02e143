// The files and folders that a runner hands a job.
//
// A runner puts each in a folder of its own, whose name means nothing. A step may take a label from
// that name, so it gets a link whose path ends as the user's did.
#pragma once

#include <stepbind/runtime/formats/parts/hive.hpp>
#include <stepbind/runtime/run/inputs.hpp>

namespace stepbind::detail {

inline std::string staged_path_of(const document& object) {
    if (object["path"].text().empty()) fail({"the CWL runner gave no path for it"});
    return object["path"].text();
}

class cwl_files {
public:
    std::string path_as_given(const document& object) { return link_to(object, origin_of(object)); }

    /// As on a command line, each is called by its path from the folder that holds them all.
    port_argument list_of(const document& objects) {
        name_list origins;
        for (const document& object : objects.items()) origins.push_back(origin_of(object));
        std::string start = origins.empty() ? "/" : join(parent_of(origins[0]), "");
        for (const std::string& origin : origins)
            while (!origin.starts_with(start)) start = join(parent_of(start), "");
        port_argument files{.collection = collection::list, .order = list_order::spelled_out};
        for (std::size_t i = 0; i < origins.size(); ++i) {
            value_address at{value_address::form::path, link_to(objects.items()[i], origins[i])};
            at.label = at.name = printable(origins[i].substr(start.size()), "");
            files.addresses.push_back(std::move(at));
        }
        return files;
    }

private:
    std::string link_to(const document& object, const std::string& origin) {
        // Each has a tree of its own, since one may be a folder that holds another.
        std::string link = concat({root_, "/", count_++, origin});
        make_folders(parent_of(link));
        if (::symlink(absolute(staged_path_of(object)).c_str(), link.c_str()) != 0)
            fail_to("create", link);
        return link;
    }

    /// The path in its URL, with the name that the runner gave it.
    static std::string origin_of(const document& object) {
        const std::string& url = object["location"].text();
        const std::size_t scheme_end = url.find("://");
        const std::string path = normal_path(
            "/" + (scheme_end == url.npos ? "" : percent_decoded(url.substr(scheme_end + 3))));
        return join(parent_of(path), file_name_of(staged_path_of(object)));
    }

    std::string root_ = absolute("inputs-" + unique_name()); ///< A retry makes its own.
    std::size_t count_ = 0;
};

} // namespace stepbind::detail
