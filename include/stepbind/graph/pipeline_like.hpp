// Telling a pipeline from a step, without the code that wires one.
#pragma once

#include <stepbind/core/fixed_string.hpp>

#include <type_traits>

namespace stepbind {

template <fixed_string Name, class... Items>
struct basic_pipeline;

namespace detail {

template <class T>
inline constexpr bool is_pipeline = false;
template <fixed_string Name, class... Items>
inline constexpr bool is_pipeline<basic_pipeline<Name, Items...>> = true;

} // namespace detail

/// Any pipeline.
template <class T>
concept pipeline_like = detail::is_pipeline<std::remove_cvref_t<T>>;

} // namespace stepbind
