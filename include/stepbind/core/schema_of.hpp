// `schema_of<T>`, with the layouts of all the types that need no other library.
#pragma once

#include <stepbind/core/chrono_layouts.hpp>
#include <stepbind/core/container_layouts.hpp>
#include <stepbind/core/member_layouts.hpp>
#include <stepbind/core/scalar_layouts.hpp>
