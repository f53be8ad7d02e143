// The whole runtime in one file, which takes less work than two when nothing is optimised.
#include <stepbind/runtime.hpp>
