// Named figures that describe a result.
#pragma once

#include <stepbind/types/schema_of.hpp>

#include <map>
#include <string>

namespace stepbind {

/// An output of this type shows as metrics in Kubeflow, and as `name: value` lines in a terminal.
struct metrics : std::map<std::string, double> {
    using map::map;
};

template <>
inline constexpr bool detail::is_metrics_type<metrics> = true;

} // namespace stepbind
