// What one wire carries: nothing, one value, or several that make one.
#pragma once

#include <stepbind/runtime/digests/as_seen.hpp>
#include <stepbind/runtime/results/task_list.hpp>

namespace stepbind::detail {

/// A map may have a million results, so an address is made only when it is asked for.
struct wire_value {
    detail::collection collection = collection::none;
    list_order order = list_order::incidental;
    std::size_t count = 0;
    std::function<value_address(std::size_t)> make{};
    bool has_indices = true; ///< False in a list, whose elements are no parts on a grid.
    std::optional<value_address> as_one{}; ///< What stands for them all in a job, if anything can.
    std::string results{}; ///< For one that is to be published, the digest of its task's results.

    wire_value() = default;

    wire_value(port_argument given)
        : collection(given.collection), order(given.order), count(given.addresses.size()),
          make([all = std::make_shared<const std::vector<value_address>>(
                    std::move(given.addresses))](std::size_t i) { return all->at(i); }) {}

    /// What a task's jobs made at `port`.
    wire_value(std::shared_ptr<const task_list> made, std::string_view port)
        : count(made->jobs.size()),
          make([list = std::move(made), name = std::string(port)](std::size_t i) {
              return list->address_of(list->jobs.at(i), name);
          }) {}

    value_address at(std::size_t i) const {
        value_address address = make(i);
        if (!has_indices) address.index = {};
        return address;
    }

    bool is_given() const { return count > 0 || collection != collection::none; }
    bool is_inline() const {
        return collection == collection::none && count > 0 && at(0).is_inline();
    }

    port_argument as_argument() const {
        port_argument given{.collection = collection, .order = order};
        if (as_one) given.addresses = {*as_one};
        for (std::size_t i = 0; i < count && !as_one; ++i) given.addresses.push_back(at(i));
        return given;
    }
};

inline std::string digest_as_seen(const port_description& port, const wire_value& given) {
    if (given.collection == collection::none && given.is_given())
        return digest_as_seen(port, given.at(0));
    digest several({static_cast<int>(given.collection)});
    for (std::size_t i = 0; i < given.count; ++i) {
        const value_address at = given.at(i);
        several.add({digest_as_seen(port, at), spell_extents(at.index)});
    }
    return several.text();
}

} // namespace stepbind::detail
