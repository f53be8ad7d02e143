// No other file refers to this one.
#include "functions.hpp"

namespace {

int plugin(int x) { return x + 401; }

const bool is_registered = registry().emplace("plugin", plugin).second;

} // namespace
