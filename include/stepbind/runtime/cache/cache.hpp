// Opening the cache, finding results in it by their keys, and copying them in and out.
#pragma once

#include <stepbind/runtime/cache/folder_results.hpp>
#include <stepbind/runtime/cache/named_results.hpp>
#include <stepbind/runtime/cache/watched_value.hpp>

namespace stepbind::detail {

/// The store's own results, or with a `shared` folder, those in it. It borrows `values`.
inline std::unique_ptr<result_store> open_results(const store_backend& values,
                                                  const std::string& shared = {}) {
    if (values.keeps_files()) return std::make_unique<folder_results>(values, shared);
    if (!shared.empty())
        fail(exit_code::usage, {"--cache is for a directory store; ", printable(values.address()),
                                " keeps results by itself"});
    return std::make_unique<named_results>(values);
}

/// A result, and where it is.
struct found_result {
    const pack_place& pack;
    std::size_t slot;
    const job_result& result;

    value_address address_of(std::string_view port) const {
        return pack.address_of(result, slot, port);
    }
};

/// Remembers the digests of a result that was just added, so that nobody need read it.
inline void vouch_for_outputs(const found_result& made, const store_backend& values,
                              digester& digests) {
    made.result.for_each_output([&](const result_output& one) {
        if (!one.packed_size) vouch_for(made.address_of(one.port), values, digests);
    });
}

inline std::uint64_t size_of_files(const found_result& made, const store_backend& values) {
    std::uint64_t size = 0;
    made.result.for_each_output([&](const result_output& one) {
        if (!one.packed_size)
            size += size_on_disk(result_path(values, made.address_of(one.port).where));
    });
    return size;
}

/// Looks in a cache for the results of some jobs, all with one code.
class cache_search {
public:
    /// Whether the result will do for that job. If not, an older one for its key may be offered.
    using taker = function_ref<bool(std::size_t job, const found_result&)>;

    cache_search(const result_store& cache, const store_backend& values)
        : cache_(cache), values_(values) {}

    /// It borrows `key`.
    void want(const job_key& key, std::size_t job) {
        wanted_.emplace_back(key.view(), job);
        ++left_;
    }

    /// Offers the newest results first. A cache that cannot be read has none.
    void run(std::string_view code, taker take) try {
        if (left_ == 0) return;
        std::vector<pack_place> packs;
        add_packs(packs, code);
        for (const auto& [key, job] : wanted_) add_packs(packs, key);
        const std::optional<pack_place> older = cache_.version_1_folder();
        if (packs.empty() && !older) return;

        std::ranges::sort(packs, std::greater(), id_of);
        packs.erase(std::unique(packs.begin(), packs.end()), packs.end());
        run_in(packs, take);
        for (const auto& [key, job] : wanted_)
            if (older && job != taken) search_version_1({older->is, join(older->where, key)}, take);
    } catch (const error&) {
        return;
    }

    /// The same for packs that are not in the cache.
    void run_in(std::span<const pack_place> packs, taker take) {
        std::ranges::sort(wanted_);
        for (const pack_place& pack : packs)
            if (left_ > 0) search(pack, take);
    }

private:
    using wish = std::pair<std::string_view, std::size_t>;
    static constexpr std::size_t taken = SIZE_MAX;

    void add_packs(std::vector<pack_place>& packs, std::string_view digest) {
        const auto [listing, is_new] = listings_.try_emplace(cache_.folder_for(digest));
        auto& [folder, names] = *listing;
        if (is_new) names = cache_.names_in(folder);
        for (auto name = std::ranges::lower_bound(names, digest, std::less());
             name != names.end() && name->starts_with(digest); ++name)
            packs.push_back(cache_.place_of(join(folder, *name)));
    }

    std::span<wish> wishes_for(std::string_view key) {
        return std::ranges::equal_range(wanted_, key, {}, &wish::first);
    }

    void search(const pack_place& pack, taker take) {
        std::map<std::size_t, job_result> wanted;
        try {
            read_pack(pack, values_, [&](std::size_t slot, const job_result& result) {
                wanted.erase(slot);
                if (!wishes_for(result.key()).empty()) wanted[slot] = result;
            });
        } catch (const error&) {
            return;
        }
        for (const auto& [slot, result] : wanted) offer({pack, slot, result}, take);
    }

    void search_version_1(const pack_place& entry, taker take) {
        if (const std::optional<receipt_result> kept = read_cached_receipt(entry, values_);
            kept && !kept->warnings)
            offer({entry, 0, kept->converted()}, take);
    }

    void offer(const found_result& found, taker take) {
        for (wish& one : wishes_for(found.result.key())) {
            if (one.second == taken || !take(one.second, found)) continue;
            one.second = taken;
            --left_;
        }
    }

    const result_store& cache_;
    const store_backend& values_;
    std::vector<wish> wanted_;
    std::size_t left_ = 0;
    std::map<std::string, name_list> listings_;
};

/// Writes to one pack after another.
class result_writer {
public:
    result_writer(const result_store& results, const pack_options& options)
        : results_(results), options_(options) {}

    pack_writer& to(const pack_place& pack) {
        if (writer_ != nullptr && pack == pack_) return *writer_;
        finish();
        writer_ = results_.open(pack_ = pack, options_);
        return *writer_;
    }

    void finish() {
        if (const std::unique_ptr<pack_writer> done = std::move(writer_)) done->finish();
    }

private:
    const result_store& results_;
    pack_options options_;
    pack_place pack_;
    std::unique_ptr<pack_writer> writer_;
};

/// Copies a result to a slot. It checks the copies, since the originals may change or go at any
/// time, and gives none if they are not what the result says. Fails if the pack cannot be written.
inline job_result copy_result(const found_result& from, pack_writer& to, std::size_t slot,
                              const store_backend& values, digester& digests,
                              bool is_for_tag = false) {
    to.discard();
    std::vector<output_draft> copies;
    bool is_intact = true;
    from.result.for_each_output([&](const result_output& made) {
        const std::unique_ptr<value_writer> out = to.staging().create();
        try {
            if (!is_valid_name(made.port) && made.port != imports_output)
                fail({"the result is damaged"});
            const std::shared_ptr<stored_value> original =
                open_address(from.address_of(made.port), values);
            if (auto* file = dynamic_cast<stored_file*>(original.get())) {
                if (is_tagged(from.pack) != is_for_tag) file->forgo_links();
                survey{*file};
            }
            out->adopt(*original);
            copies.push_back({std::string(made.port), out->close(), std::string(made.digest),
                              std::string(made.shape), std::string(made.name)});
            copies.back().staged.location = made.location;
            is_intact =
                is_intact && digests.digest_of_own(*copies.back().staged.open()) == made.digest;
        } catch (const error&) {
            is_intact = false;
        }
    });
    job_result added = is_intact ? to.add(slot, from.result.origin(), copies) : job_result();
    copies.clear();
    to.discard();
    return added;
}

} // namespace stepbind::detail
