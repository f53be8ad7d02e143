// The interface of a place that keeps results: the store's own, or a folder that `--cache` names.
//
// A pack's name says who may use it. One that starts with a key, or for a batch with the digest of
// its code, is in the cache, where any task may find it. One under `tasks/` is for one task's list.
#pragma once

#include <stepbind/runtime/results/latest.hpp>

namespace stepbind::detail {

inline constexpr std::uint64_t default_cache_size = std::uint64_t{10} << 30;

struct cache_settings {
    std::string folder{}; ///< Empty for the store's own cache.
    std::uint64_t size = default_cache_size;
};

/// An output that is written, and is not yet part of a result.
struct output_draft {
    std::string port;
    staged_value staged;
    std::string digest{};
    std::string shape{};
    std::string name{};
};

struct pack_options {
    bool durable = false;
    bool packs_outputs = false; ///< Whether small outputs go into the pack's own file.
    listener_factory* listeners = nullptr;
};

/// Adds results to one pack. Several processes may do so at once.
class pack_writer {
public:
    virtual ~pack_writer() = default;
    virtual bool has(std::size_t slot, std::string_view key) = 0;
    /// Where the next result's outputs are written. It lasts until `discard`.
    virtual transaction& staging() = 0;
    /// Removes whatever was staged and not added.
    virtual void discard() = 0;
    /// Returns the result. If the slot has one for that key already, that stays, and this gives
    /// none.
    virtual job_result add(std::size_t slot, const result_origin& origin,
                           std::span<const output_draft> outputs) = 0;
    virtual void withdraw(std::size_t slot) = 0;
    /// Waits for the disk, if the results are to be durable.
    virtual void finish() {}
};

struct stored_pack {
    pack_place place;
    std::uint64_t size = 0;
    double last_used = 0;      ///< In seconds since 1970.
    bool is_version_1 = false; ///< It is an entry of release 0.2.0's cache.
};

/// Any number of processes may use one at once. Whoever takes an output from it checks its digest.
class result_store {
public:
    virtual ~result_store() = default;
    /// The folder that has the packs whose names start with this digest.
    virtual std::string folder_for(std::string_view digest) const = 0;
    virtual pack_place place_of(std::string_view name) const = 0;
    /// The names in a folder, sorted.
    virtual name_list names_in(const std::string& folder) const = 0;
    /// Where release 0.2.0 would have cached each key's result; nothing if it cached none here.
    virtual std::optional<pack_place> version_1_folder() const = 0;
    virtual std::unique_ptr<pack_writer> open(const pack_place& pack,
                                              const pack_options& options) const = 0;
    /// Takes over a folder that is a whole pack of that name. Only a store of files can.
    virtual void move_in(const std::string& /*folder*/, const pack_place&) const {}
    /// The packs of the cache, least recently used first.
    virtual std::vector<stored_pack> list() const = 0;
    /// Those of tagged runs, which `list` leaves out.
    virtual std::vector<stored_pack> list_tagged() const { return {}; }
    virtual void drop(const pack_place& pack) const = 0;
    /// Drops one result's files, and leaves the pack.
    virtual void drop_slot(const pack_place&, std::size_t /*slot*/, const job_result&) const {}
    virtual void note_use(const pack_place&) const {}
    virtual void check_writable() const {}
    /// Removes what killed processes left.
    virtual void clear_staging() const {}
    /// Between finding a pack and listing it, a task holds this shared. Eviction holds it alone.
    virtual descriptor lock(int /*how*/) const { return descriptor(); }
    /// Whether eviction to this size is due, by a count that needs no listing.
    virtual bool may_exceed(std::uint64_t /*size*/) const { return false; }
    /// Starts the count again, before a listing.
    virtual void reset_count() const {}
    virtual void set_count(std::uint64_t /*total*/, std::uint64_t /*size*/) const {}
};

inline constexpr std::string_view task_packs = "tasks";

inline std::string folder_of_task(std::string_view task) {
    return join(task_packs, xxh3().add(task).text());
}

/// What a pack is called in the cache. `id` tells it from all others.
inline pack_place cached_place(const result_store& cache, std::string_view digest,
                               std::string_view id) {
    return cache.place_of(concat({cache.folder_for(digest), "/", digest, "-", id}));
}

inline std::string_view id_of(const pack_place& pack) {
    const std::string_view name = file_name_of(pack.where);
    return name.substr(name.find('-') + 1);
}

// A tagged run has a copy of each task's results, in a pack that is never evicted. Nothing else is
// a hard link to its files, so no edit to an output reaches them. Its id sorts as the oldest, so
// that a run takes it only if the cache has no other copy.
inline constexpr std::string_view tagged_prefix = "0tagged.";

inline pack_place tagged_place(const result_store& cache, std::string_view digest,
                               std::string_view run, std::size_t task) {
    return cached_place(cache, digest, concat({tagged_prefix, run, ".", task}));
}

inline bool is_tagged(const pack_place& pack) { return id_of(pack).starts_with(tagged_prefix); }

/// The name of the run that a tagged pack is for.
inline std::string_view tagged_run_of(const pack_place& pack) {
    return stem_of(id_of(pack).substr(tagged_prefix.size()));
}

inline job_result result_of(const result_origin& origin, std::span<const output_draft> outputs) {
    job_result result(origin);
    for (const output_draft& one : outputs) {
        const std::shared_ptr<stored_value> value = one.staged.open();
        const auto* packed = dynamic_cast<const packed_value*>(value.get());
        result.add({one.port, one.digest, suffix_of(value->inner_format, value->format), one.shape,
                    one.staged.location, one.name,
                    packed != nullptr ? std::optional(packed->content.size()) : std::nullopt});
    }
    return result;
}

} // namespace stepbind::detail
