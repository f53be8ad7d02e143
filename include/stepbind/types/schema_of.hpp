// `schema_of<T>`, with the traits of all the types that need no codec.
#pragma once

#include <stepbind/types/array_traits.hpp>
#include <stepbind/types/chrono_traits.hpp>
#include <stepbind/types/container_traits.hpp>
#include <stepbind/types/json_traits.hpp>
#include <stepbind/types/member_traits.hpp>
#include <stepbind/types/own_json_traits.hpp>
#include <stepbind/types/scalar_traits.hpp>
