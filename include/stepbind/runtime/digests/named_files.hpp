// The files that a pure step's parameters name. They count by their content, as inputs do.
#pragma once

#include <stepbind/runtime/digests/parameter_paths.hpp>
#include <stepbind/runtime/run/inputs.hpp>

namespace stepbind::detail {

/// What a key's parts call the digest of a parameter's files.
inline std::string files_entry(const port_description& port) {
    return concat({port.name, "/files"});
}

/// For one task's plan. It looks at each path once, so its jobs check what their keys were made of.
class named_files {
public:
    /// The files that `given` names at `port`. A missing one has an empty digest.
    std::vector<value_address> find(const step_description& step, const port_description& port,
                                    const port_argument& given, const store_backend& values,
                                    digester& digests) {
        parameter_paths named(step);
        try {
            add_paths(named, port, given, values);
            return identify(sorted_set(std::move(named.paths)), values, digests);
        } catch (const std::exception& cause) {
            const std::string way_out =
                named.hidden != nullptr
                    ? concat(
                          {"stepbind cannot see the fields of ", name_of(*named.hidden),
                           ", so any text there may be one; list them with BOOST_DESCRIBE_CLASS"})
                    : "if the step does not read it, make the parameter a std::string";
            restate(exit_code::bad_input,
                    {port.label(), ": ", cause.what(),
                     ". A pure step's path counts by its content; ", way_out});
        }
    }

    static std::string digest_of(std::span<const value_address> files) {
        digest all;
        for (const value_address& at : files) all.add({at.where, at.digest});
        return all.text();
    }

    static void add_paths(parameter_paths& named, const port_description& port,
                          const port_argument& given, const store_backend& values) {
        keepalive kept;
        const bool is_stored = given.is_given() && !given.is_inline();
        const box value = is_stored ? loader(file_formats, port.codecs, kept)
                                          .load(*port.type, *open_argument(given, values))
                                    : parse_inline(port, given);
        named.add(value.ref());
        // A `to_json` may leave out what was given, and some types have none.
        if (named.hidden != nullptr && !is_stored)
            named.add_hidden(settled_json(port, given, value.ref()));
    }

private:
    std::vector<value_address> identify(const name_list& paths, const store_backend& values,
                                        digester& digests) {
        std::vector<value_address> files;
        for (const std::string& path : paths) {
            if (path.empty() || path == "/dev/null") continue;
            if (!found_.contains(path)) {
                require_rereadable(path, values);
                found_[path] = identify_dependency(path, digests);
            }
            files.push_back(found_[path]);
        }
        return files;
    }

    static void require_rereadable(const std::string& path, const store_backend& values) {
        if (const std::optional<file_status> status = status_of(path);
            own_descriptor(path) >= 0 || (status && !is_file_or_folder(*status)))
            fail({cite(path), " is not an ordinary file or folder"});
        refuse_folder_with_store(path, values);
    }

    std::map<std::string, value_address> found_;
};

} // namespace stepbind::detail
