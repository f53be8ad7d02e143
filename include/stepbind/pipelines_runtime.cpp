// The half of the runtime that only pipelines need. Its time goes to files and processes, so it is
// as fast at -O1 as at -O2, and compiles a quarter sooner. It is linked after steps_runtime.cpp, so
// that an inline function that both have, such as the hash, comes from there.
#include <stepbind/runtime/pipeline_definitions.hpp>
