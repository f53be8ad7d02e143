// All of stepbind that needs only Boost and nlohmann_json.
#pragma once

#include <stepbind/cli/run_cli.hpp>
#include <stepbind/values/labels.hpp>
#include <stepbind/values/metrics.hpp>
