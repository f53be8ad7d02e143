// The runtime of a program that is built with STEPBIND_COMPILED. Include it in one of its files.
#pragma once

#ifndef STEPBIND_COMPILED
#define STEPBIND_COMPILED
#endif

#include <stepbind/runtime/pipeline_definitions.hpp>
#include <stepbind/vineyard/definitions.hpp>
