// All that a file needs to declare steps. It compiles much faster than <stepbind/stepbind.hpp>,
// which the file that runs them includes.
#pragma once

// First, as in stepbind.hpp.
#include <stepbind/core/refusal.hpp>

#include <stepbind/step/step.hpp>
