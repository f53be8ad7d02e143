// The interface of the cache that keeps the results of pure steps by their keys.
#pragma once

#include <stepbind/runtime/cache/receipt.hpp>

namespace stepbind::detail {

inline constexpr std::uint64_t default_cache_size = std::uint64_t{10} << 30;

struct cache_settings {
    std::string folder{}; ///< Empty for the store's own cache.
    std::uint64_t size = default_cache_size;
};

struct cache_entry {
    std::string key;
    std::uint64_t size = 0;
    double last_used = 0; ///< In seconds since 1970.
};

/// Any number of processes may use one at once. Whoever takes an output from it checks its digest.
class result_cache {
public:
    using output_opener = function_ref<std::shared_ptr<stored_value>(const std::string& port)>;

    virtual ~result_cache() = default;
    /// Nothing if the entry is missing or damaged.
    virtual std::optional<placed_result> find(const std::string& key) const = 0;
    /// Opens an output of a result that `find` gave, to be adopted into the store.
    virtual std::shared_ptr<stored_value> open(const value_address& output) const = 0;
    /// Adds a result, in place of any other with its key.
    virtual void keep(const job_result& result, output_opener open_output) const = 0;
    virtual void check_writable() const = 0;
    virtual void note_use(const std::string& key) const = 0;
    /// Least recently used first.
    virtual std::vector<cache_entry> list() const = 0;
    virtual void drop(const std::string& key) const = 0;
    /// Removes what killed processes left.
    virtual void sweep_leftovers() const = 0;
    /// Drops what was used least recently until the rest fits its size.
    virtual void trim() const = 0;
};

} // namespace stepbind::detail
