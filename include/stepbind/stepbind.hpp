// All of stepbind that needs only Boost and nlohmann_json: what <stepbind/cli.hpp> has, and
// pipelines with their engine, cache and history.
#pragma once

// First, as in cli.hpp.
#include <stepbind/core/refusal.hpp>

#include <stepbind/cli.hpp>
#include <stepbind/program/pipelines.hpp>

#ifndef STEPBIND_COMPILED
#include <stepbind/runtime/pipeline_definitions.hpp>
#endif
