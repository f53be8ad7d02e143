// All that a file needs to declare steps. It compiles much faster than <stepbind/stepbind.hpp>,
// which the file that runs them includes.
#pragma once

#include <stepbind/core/step.hpp>
