// Results in a store that keeps no files, such as Vineyard. A pack has one slot, and its files are
// values with names. Such a store frees nothing by itself, so there is no size to keep under.
#pragma once

#include <stepbind/runtime/cache/result_store.hpp>

namespace stepbind::detail {

class named_results final : public result_store {
public:
    explicit named_results(const store_backend& values) : values_(values) {}

    std::string folder_for(std::string_view) const override { return "cache"; }

    pack_place place_of(std::string_view name) const override {
        return {value_address::form::stored, concat({"_", results_folder_name, "/", name})};
    }

    name_list names_in(const std::string& folder) const override {
        return names_below(place_of(folder));
    }

    std::optional<pack_place> version_1_folder() const override {
        return names_below(version_1_).empty() ? std::nullopt : std::optional(version_1_);
    }

    std::unique_ptr<pack_writer> open(const pack_place& pack, const pack_options&) const override {
        return std::make_unique<writer>(values_, pack);
    }

    std::vector<stored_pack> list() const override {
        std::vector<stored_pack> packs;
        for (const std::string& name : names_in("cache")) {
            stored_pack& pack = packs.emplace_back(stored_pack{place_of(join("cache", name))});
            read_pack(pack.place, values_, [&](std::size_t, const job_result& result) {
                pack.last_used = result.origin().started;
            });
        }
        for (const std::string& key : names_below(version_1_))
            packs.push_back(
                {.place = {version_1_.is, join(version_1_.where, key)}, .is_version_1 = true});
        return packs;
    }

    void drop(const pack_place& pack) const override {
        values_.remove(values_.names_under(pack.where + "/"), false);
    }

private:
    class writer final : public pack_writer {
    public:
        writer(const store_backend& values, pack_place pack)
            : values_(values), pack_(std::move(pack)) {}

        bool has(std::size_t, std::string_view key) override {
            bool found = false;
            read_pack(pack_, values_,
                      [&](std::size_t, const job_result& result) { found = result.key() == key; });
            return found;
        }

        transaction& staging() override {
            if (changes_ == nullptr) changes_ = values_.begin(false);
            return *changes_;
        }

        void discard() override { changes_.reset(); }

        job_result add(std::size_t slot, const result_origin& origin,
                       std::span<const output_draft> outputs) override {
            if (has(slot, origin.key)) return {};
            job_result result = result_of(origin, outputs);
            for (const output_draft& one : outputs)
                staging().assign(join(pack_.where, one.port), one.staged);
            commit_value(staging(), join(pack_.where, pack_file), [&](value_writer& out) {
                out.write(pack_entry(pack_, slot, result, {}));
            });
            return result;
        }

        void withdraw(std::size_t) override {
            values_.remove(name_list{join(pack_.where, pack_file)}, false);
        }

    private:
        const store_backend& values_;
        pack_place pack_;
        std::unique_ptr<transaction> changes_;
    };

    name_list names_below(const pack_place& folder) const {
        name_list names;
        for (const std::string& name : values_.names_under(folder.where + "/")) {
            std::string_view below = std::string_view(name).substr(folder.where.size() + 1);
            names.emplace_back(take_until(below, '/'));
        }
        return sorted_set(std::move(names));
    }

    const store_backend& values_;
    pack_place version_1_{value_address::form::stored, "_results-v1"};
};

} // namespace stepbind::detail
