// `schema_of<T>`, with the traits of all the types that need no other library.
#pragma once

#include <stepbind/types/chrono_traits.hpp>
#include <stepbind/types/container_traits.hpp>
#include <stepbind/types/member_traits.hpp>
#include <stepbind/types/scalar_traits.hpp>
