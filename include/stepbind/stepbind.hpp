// All of stepbind that needs only Boost and nlohmann_json.
#pragma once

// First, so that a refusal is not printed under a long chain of includes.
#include <stepbind/core/refusal.hpp>

#include <stepbind/program/run_cli.hpp>
#include <stepbind/values/labels.hpp>
#include <stepbind/values/metrics.hpp>
