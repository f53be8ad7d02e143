// The files and the variables that a step reads beside its ports, as far as it has said so.
#pragma once

#include <stepbind/runtime/digests/digester.hpp>
#include <stepbind/runtime/external/argument_files.hpp>
#include <stepbind/runtime/external/finding.hpp>
#include <stepbind/runtime/os/links.hpp>
#include <stepbind/runtime/run/request.hpp>

namespace stepbind::detail {

constexpr bool uses_cache(const step_description& step) {
    return step.options.pure && step.options.cached;
}

inline std::string quoted_name(std::string_view name) {
    return concat({"`", printable(name, ""), "`"});
}

/// A file or a folder that counts by its content alone.
inline std::shared_ptr<stored_file> open_dependency(const std::string& path) {
    auto file = std::make_shared<stored_file>(open_file(path, O_RDONLY | O_NONBLOCK), path, false);
    file->format = file->inner_format = {};
    file->is_dependency = true;
    return file;
}

/// Every task changes such a folder, so its content could never be what a key says.
inline void refuse_folder_with_store(const std::string& path, const store_backend& values) {
    if (values.keeps_files() && !path.empty() &&
        is_within(real_path(values.existing_work_folder()), real_path(path)))
        fail(exit_code::bad_input,
             {cite(path),
              " holds the store, which every task changes; give --store a folder outside it"});
}

/// Its digest is empty if there is nothing at the path.
inline value_address identify_dependency(const std::string& path, digester& digests) {
    value_address at{value_address::form::path, path};
    if (path.empty() || !status_of(path)) return at;
    stamped_digest found = digests.identify(*open_dependency(path));
    at.digest = std::move(found.digest);
    at.stamp = std::move(found.stamp);
    return at;
}

struct dependency {
    std::string label; ///< What a message calls it.
    std::string path;  ///< Empty if it is missing.

    bool operator==(const dependency&) const = default;
};

/// The files that count as a step's code, as this process finds them now.
inline std::vector<dependency> find_dependencies(const step_description& step) {
    std::vector<dependency> all;
    const auto label_of = [](std::string_view name) { return "the file " + quoted_name(name); };
    const name_list paths = find_code_files(step);
    auto next = paths.begin();
    if (step.external.call != nullptr) all.push_back({label_of(step.external.words[0]), *next++});
    if (step.is_external(external_kind::python))
        all.push_back({"the Python interpreter", find_interpreter()});
    for (const std::string_view name : step.files) {
        const std::string& path = *next++;
        const std::string label =
            leads_to_folder(path) ? "the folder " + quoted_name(name) : label_of(name);
        all.push_back({label, path});
        // Nothing says which of the two the step opens.
        if (const std::optional<file_status> here = status_of(std::string(name));
            here && !is_same_file(status_of(path), *here))
            all.push_back({label + " in the working folder", absolute(std::string(name))});
    }
    // A script may open any file of its wheel, by its own path.
    if (const std::string folder = step.external.call != nullptr ? packaged_folder() : "";
        !folder.empty()) {
        const std::string names = read_file(join(folder, "files"));
        for (std::string_view rest = names; !rest.empty();) {
            const std::string_view name = take_until(rest, '\0');
            all.push_back({"the wheel's " + quoted_name(name), join(own_folder(), name)});
        }
    }
    // A command that is not pure may write to them.
    for (const std::string& path : uses_cache(step) ? files_in_arguments(step) : name_list())
        all.push_back({label_of(path), absolute(path)});
    return all;
}

inline std::string digest_of_variable(std::string_view name) {
    const char* const value = std::getenv(std::string(name).c_str());
    return (value != nullptr ? digest({name, value}) : digest({name})).text();
}

} // namespace stepbind::detail
