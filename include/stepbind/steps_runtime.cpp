// The half of the runtime that loads, runs and saves steps. stepbind::compiled and
// stepbind-compiled build it beside pipelines_runtime.cpp, so that a second core can help.
#include <stepbind/vineyard/definitions.hpp>
