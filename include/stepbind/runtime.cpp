// What stepbind::compiled and stepbind-compiled build.
#include <stepbind/runtime.hpp>
