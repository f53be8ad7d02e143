// What an engine that reuses results must know of a step's code.
#pragma once

#include <stepbind/runtime/digests/declaration.hpp>
#include <stepbind/runtime/digests/parameter_paths.hpp>

namespace stepbind::detail {

inline constexpr std::string_view snakemake_timestamp = "/.snakemake_timestamp";

/// Knows a file or a folder again after an engine has changed its dates or added a file of its own,
/// which a fingerprint cannot.
inline std::string content_digest(const std::string& path,
                                  decltype(&walk_entries) walk = walk_entries) {
    xxh3 hash;
    walk(path,
         [&](const std::string& below, const file_status& status) {
             if (below == snakemake_timestamp) return;
             const bool is_file = S_ISREG(status.st_mode);
             hash.add(concat({below, " ", is_file ? status.st_size : -1, "\n"}));
             if (is_file)
                 for_each_chunk(open_file(path + below, O_RDONLY), path,
                                [&](std::string_view bytes) { hash.add(bytes); });
         },
         {});
    return hash.text();
}

/// Whether an engine may skip the step. Not if it is Python or a parameter names a file, since the
/// engine cannot see those files.
inline bool is_reusable_by_engine(const step_description& step) {
    return uses_cache(step) && !step.is_external(external_kind::python) &&
           std::ranges::none_of(
               step.ports, [&](const port_description& port) { return names_files(step, port); });
}

/// Of the executable and its libraries.
inline std::string digest_of_program(const std::string& called_as) {
    digest all;
    for (const loaded_module& one : loaded_modules()) {
        const std::string file = one.file_to_read(called_as);
        all.add({file.empty() ? one.build_id : content_digest(file, walk_tree)});
    }
    return all.text();
}

} // namespace stepbind::detail
