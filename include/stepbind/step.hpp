// All that a file of steps needs: ports, the value types, the context and codecs. It is the same in
// both modes, and links to nothing. The file that runs the steps includes <stepbind/cli.hpp>.
#pragma once

// First, as in cli.hpp.
#include <stepbind/core/refusal.hpp>
#include <stepbind/step/overload.hpp>

#include <stepbind/core/version.hpp>
#include <stepbind/step/codecs.hpp>
#include <stepbind/step/context.hpp>
#include <stepbind/step/step.hpp>
#include <stepbind/values/file.hpp>
#include <stepbind/values/labels.hpp>
#include <stepbind/values/metrics.hpp>
#include <stepbind/values/rows.hpp>
#include <stepbind/values/secret.hpp>
