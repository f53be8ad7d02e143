// A toy command: how many steps and pipelines a program has.
#pragma once

#include <stepbind/runtime/cli/program.hpp>

namespace stepbind::detail {

inline void count_command(const program& self, word_list) {
    print(concat({self.entries.size(), "\n"}));
}

inline std::string count_usage() { return "count"; }

} // namespace stepbind::detail
