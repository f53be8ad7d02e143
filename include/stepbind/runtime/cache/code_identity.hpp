// What stands for a step's code, unless it declares a version.
#pragma once

#include <stepbind/core/on_demand.hpp>
#include <stepbind/runtime/os/process.hpp>
#include <stepbind/runtime/store/digest.hpp>

#ifdef __linux__
#include <link.h>
#endif

namespace stepbind::detail {

/// Differs whenever the program, or a shared library that it started with, does.
template <class = on_demand>
std::string code_identity(const std::string& called_as) {
    const std::string path = own_executable(called_as);
    digest hash;
    hash.add_file(open_file(path, O_RDONLY), path);
#ifdef __linux__
    // By size and date, since libraries can be hundreds of megabytes.
    const auto add_library = [](dl_phdr_info* library, std::size_t, void* into) {
        if (file_status status{}; ::stat(library->dlpi_name, &status) == 0)
            static_cast<digest*>(into)->add(
                concat({status.st_size, " ", status.st_mtim.tv_sec, ".", status.st_mtim.tv_nsec}));
        return 0;
    };
    ::dl_iterate_phdr(add_library, &hash);
#endif
    return hash.text();
}

} // namespace stepbind::detail
