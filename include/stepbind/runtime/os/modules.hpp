// The executable and the shared libraries that this process has loaded.
#pragma once

#include <stepbind/runtime/os/process.hpp>

#ifdef __linux__
#include <link.h>
#include <sys/auxv.h>
#elif defined(__APPLE__)
#include <mach-o/dyld.h>
#include <mach-o/loader.h>
#endif

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

namespace stepbind::detail {

struct loaded_module {
    std::string path;     ///< Empty for the executable.
    std::string build_id; ///< The linker's hash of it; empty if it has none.
    std::uintptr_t start = UINTPTR_MAX;
    std::uintptr_t end = 0;
    std::uintptr_t bias = 0; ///< How far its addresses are from those in its file.

    /// The file whose content identifies it; empty if its build id does.
    std::string file_to_read(const std::string& called_as) const {
        return path.empty()                       ? own_executable(called_as)
               : build_id.empty() && exists(path) ? path
                                                  : "";
    }
};

#ifdef __linux__

inline std::string build_id_in(std::string_view notes, std::size_t alignment) {
    const auto aligned = [&](std::size_t size) {
        return (size + alignment - 1) / alignment * alignment;
    };
    for (ElfW(Nhdr) note; notes.size() >= sizeof note;) {
        std::memcpy(&note, notes.data(), sizeof note);
        const std::size_t start = aligned(sizeof note + note.n_namesz);
        if (start + note.n_descsz > notes.size()) break;
        if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU"))
            return std::string(notes.substr(start, note.n_descsz));
        notes.remove_prefix(std::min(aligned(start + note.n_descsz), notes.size()));
    }
    return {};
}

inline std::vector<loaded_module> loaded_modules() {
    const auto add = [](dl_phdr_info* info, std::size_t, void* erased) {
        auto& modules = *static_cast<std::vector<loaded_module>*>(erased);
        // iconv loads a converter when a file needs one, so the jobs of one run differ in those. In
        // a static program, the C library comes after it.
        if (std::strstr(info->dlpi_name, "/gconv/") != nullptr)
            return ::getauxval(AT_BASE) == 0 ? 1 : 0;
        loaded_module found{modules.empty() ? "" : info->dlpi_name, {}};
        found.bias = info->dlpi_addr;
        for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
            const std::uintptr_t start = info->dlpi_addr + segment.p_vaddr;
            if (segment.p_type == PT_LOAD) {
                found.start = std::min(found.start, start);
                found.end = std::max<std::uintptr_t>(found.end, start + segment.p_memsz);
            } else if (segment.p_type == PT_NOTE && found.build_id.empty()) {
                // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
                const auto* notes = reinterpret_cast<const char*>(start);
                found.build_id =
                    build_id_in({notes, segment.p_memsz}, segment.p_align == 8 ? 8 : 4);
            }
        }
        // The vDSO is the kernel's own.
        if (found.start != ::getauxval(AT_SYSINFO_EHDR)) modules.push_back(std::move(found));
        return 0;
    };
    std::vector<loaded_module> modules;
    ::dl_iterate_phdr(add, &modules);
    return modules;
}

#elif defined(__APPLE__)

inline std::vector<loaded_module> loaded_modules() {
    std::vector<loaded_module> modules(1);
    for (std::uint32_t i = 0; i < ::_dyld_image_count(); ++i) {
        const auto* header = reinterpret_cast<const mach_header_64*>(::_dyld_get_image_header(i));
        if (header == nullptr || header->filetype == MH_EXECUTE) continue;
        const std::string_view path = ::_dyld_get_image_name(i);
        if (path.starts_with("/usr/lib/i18n/")) continue; // iconv's converters, as on Linux.
        loaded_module& found = modules.emplace_back(loaded_module{std::string(path), {}});
        const char* next = reinterpret_cast<const char*>(header + 1);
        for (std::uint32_t left = header->ncmds; left > 0; --left) {
            const auto* command = reinterpret_cast<const uuid_command*>(next);
            if (command->cmd == LC_UUID)
                found.build_id.assign(std::begin(command->uuid), std::end(command->uuid));
            next += command->cmdsize;
        }
    }
    return modules;
}

#else

inline std::vector<loaded_module> loaded_modules() { return {loaded_module()}; }

#endif

} // namespace stepbind::detail
