// The files that a pure step's parameters name. They count by their content, as inputs do.
#pragma once

#include <stepbind/runtime/cache/watched_value.hpp>
#include <stepbind/runtime/digests/dependencies.hpp>

namespace stepbind::detail {

/// A command may take any text for a path, and so may a type's own `from_json`.
inline bool may_be_path(const step_description& step, const schema& type) {
    return type.is_path || (type.has_own_json && type.saveable) ||
           (step.is_external(external_kind::command) && type.kind == kind::text && !type.is_secret);
}

inline bool names_files(const step_description& step, const port_description& port) {
    return uses_cache(step) && port.role == port_role::parameter &&
           any_nested(*port.type, [&](const schema& nested) {
               return may_be_path(step, nested) ||
                      (nested.key != nullptr && may_be_path(step, *nested.key));
           });
}

/// What a key's parts call the digest of a parameter's files.
inline std::string files_entry(const port_description& port) {
    return concat({port.name, "/files"});
}

inline void add_paths(name_list& paths, const document& tree) {
    add_if_file(paths, tree.key());
    if (tree.is(document::form::text)) add_if_file(paths, tree.text());
    for (const document& item : tree.items()) add_paths(paths, item);
}

inline void add_paths(name_list& paths, const step_description& step, value_ref value) {
    const schema& type = *value.type;
    if (type.is_path) return void(paths.emplace_back(type.get_text(value.object)));
    if (may_be_path(step, type))
        return type.has_own_json ? add_paths(paths, to_document(value))
                                 : add_files_in_argument(paths, type.get_text(value.object));
    if (type.kind == kind::variant) return add_paths(paths, step, value.held());
    for (const member& child : type.members) add_paths(paths, step, value.at(child));
    if (type.kind == kind::optional || type.kind == kind::list || type.kind == kind::map)
        type.each(value.object, [&](const void* key, const void* element) {
            if (type.key != nullptr) add_paths(paths, step, {type.key, key});
            add_paths(paths, step, {type.element, element});
        });
}

/// For one task's plan. It looks at each path once, so its jobs check what their keys were made of.
class named_files {
public:
    /// The files that `given` names at `port`. A missing one has an empty digest.
    std::vector<value_address> find(const step_description& step, const port_description& port,
                                    const port_argument& given, const store_backend& values,
                                    digester& digests) try {
        keepalive kept;
        const box value = given.is_inline() || !given.is_given()
                              ? parse_inline(port, given)
                              : loader(file_formats, port.codecs, kept)
                                    .load(*port.type, *open_argument(given, values));
        name_list paths;
        add_paths(paths, step, value.ref());
        std::vector<value_address> files;
        for (const std::string& path : sorted_set(std::move(paths))) {
            if (path.empty() || path == "/dev/null") continue;
            if (!found_.contains(path)) {
                require_rereadable(path, values);
                found_[path] = identify_dependency(path, digests);
            }
            files.push_back(found_[path]);
        }
        return files;
    } catch (const error& cause) {
        restate(exit_code::bad_input,
                {port.label(), ": ", cause.what(),
                 ". A pure step's path counts by its content; if the step does not read it, make "
                 "the parameter a std::string"});
    }

    static std::string digest_of(std::span<const value_address> files) {
        digest all;
        for (const value_address& at : files) all.add({at.where, at.digest});
        return all.text();
    }

private:
    static void require_rereadable(const std::string& path, const store_backend& values) {
        if (const std::optional<file_status> status = status_of(path);
            own_descriptor(path) >= 0 || (status && !is_file_or_folder(*status)))
            fail({cite(path), " is not an ordinary file or folder"});
        refuse_folder_with_store(path, values);
    }

    std::map<std::string, value_address> found_;
};

} // namespace stepbind::detail
