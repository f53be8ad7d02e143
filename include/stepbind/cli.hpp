// All that a program of steps needs: declaring them, `run_cli`, stores, formats and exporting a
// step. A program with pipelines includes <stepbind/stepbind.hpp> instead.
//
// By default it includes the runtime. With STEPBIND_COMPILED it has only the runtime's
// declarations, and one file of the program includes <stepbind/runtime.hpp>.
#pragma once

// First, so that a refusal is not printed under a long chain of includes.
#include <stepbind/core/refusal.hpp>

#include <stepbind/program/in_process.hpp>
#include <stepbind/program/run_cli.hpp>
#include <stepbind/step.hpp>

#ifndef STEPBIND_COMPILED
#include <stepbind/runtime/definitions.hpp>
#endif
