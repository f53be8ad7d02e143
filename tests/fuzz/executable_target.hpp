// The reader of executables. tests/fuzz/run builds its seeds from seed_program.cpp.
#pragma once

#include "targets.hpp"

#include <stepbind/runtime/digests/code/reachable_code.hpp>

namespace fuzz {

inline void executable(std::string_view bytes) {
    const detail::elf_file elf(bytes);
    elf.digest_of_image();
    const std::set<std::string_view> standard_names{"_ZSt4cout"};
    const detail::linked_file file(elf, standard_names);
    detail::start_up_roots roots;
    for (const detail::elf_symbol& one : file.symbols) {
        if (one.name == "marker") roots.call_marker = one.st_value;
        if (one.name == "item") roots.items.push_back({one.st_value, one.st_size});
    }
    detail::reachable_code code(file, roots);
    for (const detail::elf_symbol& one : file.symbols)
        allow_refusal([&] {
            const detail::code_root both[] = {{one.st_value}, {one.st_value, one.st_size}};
            code.digest_from(both);
        });
}

} // namespace fuzz
