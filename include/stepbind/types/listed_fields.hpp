// Fields that someone has listed: with Boost.Describe, or in an opt-in header.
#pragma once

#include <boost/describe/bases.hpp>
#include <boost/describe/members.hpp>
#include <boost/hana/basic_tuple.hpp>

#include <array>
#include <string_view>

namespace stepbind::detail {

/// A specialisation has an array of `names`, and a Hana tuple of `pointers` to those members.
template <class T>
struct listed_fields {};

/// Boost stops the compiler at a base that is not described, so that is asked first.
template <class T>
constexpr bool is_described_throughout() {
    namespace describe = boost::describe;
    if constexpr (!describe::has_describe_members<T>::value || std::is_union_v<T>)
        return false;
    else
        return []<template <class...> class List, class... Bases>(List<Bases...>) {
            return (is_described_throughout<typename Bases::type>() && ...);
        }(describe::describe_bases<T, describe::mod_any_access>());
}

template <class T>
using described_members = boost::describe::describe_members<T, boost::describe::mod_any_access |
                                                                   boost::describe::mod_inherited |
                                                                   boost::describe::mod_hidden>;

template <class Members>
struct described_fields;

template <template <class...> class List, class... Members>
struct described_fields<List<Members...>> {
    static constexpr std::array<std::string_view, sizeof...(Members)> names{Members::name...};
    static constexpr auto pointers = boost::hana::make_basic_tuple(Members::pointer...);

    static constexpr bool names_differ = [] {
        for (std::size_t i = 0; i < names.size(); ++i)
            for (std::size_t j = 0; j < i; ++j)
                if (names[i] == names[j]) return false;
        return true;
    }();

    /// The members of a private base are not.
    template <class T>
    static constexpr bool are_reachable =
        requires(T& object) { ((object.*Members::pointer), ...); };
};

template <class T>
    requires(is_described_throughout<T>()) &&
            described_fields<described_members<T>>::names_differ &&
            described_fields<described_members<T>>::template
are_reachable<T> struct listed_fields<T> : described_fields<described_members<T>> {};

} // namespace stepbind::detail
