// The cache for a store that does not keep files, such as Vineyard. An entry is only a second name
// for values that the store already holds. Such a store frees nothing by itself, so there is no
// size to keep under.
#pragma once

#include <stepbind/runtime/cache/folder_cache.hpp>
#include <stepbind/runtime/run/inputs.hpp>

namespace stepbind::detail {

/// No pipeline's name starts like this.
inline constexpr std::string_view cached_prefix = "_results-v1/";

class store_cache final : public result_cache {
public:
    explicit store_cache(const store_backend& values) : values_(values) {}

    std::optional<placed_result> find(const std::string& key) const override {
        receipt kept = read_receipt(values_, place_of(key));
        if (!kept.result || kept.result->signature.key() != key) return {};
        return placed_result{std::move(*kept.result), place_of(key)};
    }

    std::shared_ptr<stored_value> open(const value_address& output) const override {
        return open_address(output, values_);
    }

    void keep(const job_result& result, output_opener open_output) const override {
        const std::string place = place_of(result.signature.key());
        const std::unique_ptr<transaction> changes = values_.begin(false);
        for (const auto& output : result.outputs)
            stage_value(*changes, join(place, output.first),
                        [&](value_writer& out) { out.adopt(*open_output(output.first)); });
        stage_receipt({result}, place, *changes);
        changes->prepare();
        changes->commit();
    }

    std::vector<cache_entry> list() const override {
        std::vector<cache_entry> entries;
        for (const placed_result& one :
             standing_results(values_, values_.keys_under(std::string(cached_prefix))))
            entries.push_back({one.result.signature.key(), 0, one.result.started});
        return entries;
    }

    void drop(const std::string& key) const override {
        values_.remove(values_.keys_under(place_of(key) + "/"), false);
    }
    void check_writable() const override {}
    void note_use(const std::string&) const override {}
    void sweep_leftovers() const override {}
    void trim() const override {}

private:
    static std::string place_of(const std::string& key) { return concat({cached_prefix, key}); }

    const store_backend& values_;
};

/// It borrows `values`.
inline std::unique_ptr<result_cache> open_cache(const store_backend& values,
                                                const cache_settings& settings) {
    if (!values.keeps_files()) {
        if (!settings.folder.empty())
            fail(exit_code::usage, {"--cache is for a directory store; ",
                                    printable(values.address()), " keeps results by itself"});
        return std::make_unique<store_cache>(values);
    }
    const bool is_own = settings.folder.empty();
    return std::make_unique<folder_cache>(
        is_own ? absolute(values.existing_work_folder() + "/cache") : settings.folder,
        settings.size, is_own);
}

} // namespace stepbind::detail
