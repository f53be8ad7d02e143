// The transactions that a request's outputs go through: the store's, and one for each path.
#pragma once

#include <stepbind/runtime/run/request.hpp>
#include <stepbind/runtime/store/path_output.hpp>

namespace stepbind::detail {

class destinations {
public:
    /// Fails at once for a destination that cannot be written.
    destinations(const interface& owner, const request& asked, const store_backend& target)
        : owner_(owner), asked_(asked), paths_(owner.ports.size()) {
        if (asked.hooks != nullptr) {
            for_each(
                [&](std::size_t) { asked.hooks->staging(); }); // Before any thread asks for it.
            return;
        }
        for_each([&](std::size_t i) {
            const value_address& to = asked.ports[i].addresses.at(0);
            if (to.is == value_address::form::stored) check_store_name(to.where);
            if (to.is == value_address::form::stored && store_ == nullptr)
                store_ = target.begin(asked.durable);
            if (to.is == value_address::form::path)
                paths_[i] =
                    path_output::open(to.where, {asked.durable, asked.overwrite,
                                                 asked.has_engine_paths ? nullptr : &target});
        });
    }

    /// Null for an output that is handed back.
    transaction* of(std::size_t port) const {
        if (asked_.hooks != nullptr) return &asked_.hooks->staging();
        return paths_[port] != nullptr          ? paths_[port].get()
               : asked_.ports[port].is_inline() ? nullptr
                                                : store_.get();
    }

    /// Visits the position of each output. A failure names the port.
    void for_each(function_ref<void(std::size_t)> visit) const {
        for_each_port(owner_, true, exit_code::not_stored, visit);
    }

    /// Fails now for an output that will be a folder, where folders cannot be committed.
    void expect_folders() const {
        for_each([&](std::size_t i) {
            const port_description& port = owner_.ports[i];
            const bool may_convert =
                paths_[i] != nullptr &&
                file_formats.knows(format_of(asked_.ports[i].addresses[0].where));
            if (of(i) != nullptr && !may_convert && port.type->kind != kind::optional &&
                (same_type(*port.type, schema_of<directory>) ||
                 is_folder_format(saved_format(*port.type, port.entries))))
                of(i)->expect_folder();
        });
    }

    void commit() {
        for_each([&](std::size_t i) {
            if (paths_[i] != nullptr) paths_[i]->prepare();
        });
        try {
            if (store_ != nullptr) store_->prepare();
            if (store_ != nullptr) store_->commit();
        } catch (...) {
            rethrow_at(exit_code::not_stored, {"storing the outputs"});
        }
        for_each([&](std::size_t i) {
            if (paths_[i] != nullptr) paths_[i]->commit();
        });
    }

private:
    const interface& owner_;
    const request& asked_;
    std::unique_ptr<transaction> store_;
    std::vector<std::unique_ptr<transaction>> paths_;
};

} // namespace stepbind::detail
