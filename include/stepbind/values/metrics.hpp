// Named figures that describe a result.
#pragma once

#include <map>
#include <string>

namespace stepbind {

/// An output of this type shows as metrics in Kubeflow, and as `name: value` lines in a terminal.
struct metrics : std::map<std::string, double> {
    using map::map;
};

} // namespace stepbind
