// Loading a step's inputs and parameters.
#pragma once

#include <stepbind/runtime/run/addresses.hpp>
#include <stepbind/runtime/run/redactor.hpp>
#include <stepbind/runtime/run/replaced_inputs.hpp>

namespace stepbind::detail {

/// The values of a step's inputs and parameters.
class loaded_inputs {
public:
    std::vector<box> values;

    /// Checks all parameters, then opens all inputs at one instant, then loads them.
    /// `hidden` is told of the secrets among them.
    loaded_inputs(const step_description& step, const request& asked, const store_backend& source,
                  redactor& hidden)
        : values(step.ports.size()), step_(step), asked_(asked), store_(source),
          opened_(step.ports.size()), watches_(step.ports.size()) {
        for_each_input(exit_code::usage, [&](std::size_t i, const port_argument& given) {
            if (kept_input* const kept = kept_for(i)) values[i] = std::move(kept->value);
            if (given.is_given() && !given.is_inline()) return;
            hidden.add(step.ports[i], given);
            if (values[i].get() == nullptr) values[i] = parse_inline(step.ports[i], given);
            if (step.ports[i].is_secret) read_secret(i, hidden);
        });
        if (asked.hooks == nullptr) open_all();
        for_each_input(exit_code::bad_input, [&](std::size_t i, const port_argument& given) {
            if (values[i].get() == nullptr) load(i, given);
        });
        require_unedited();
    }
    loaded_inputs(const loaded_inputs&) = delete;
    loaded_inputs& operator=(const loaded_inputs&) = delete;
    ~loaded_inputs() {
        for (std::size_t i = 0; i < values.size(); ++i)
            if (kept_input* const kept = kept_for(i)) kept->value = std::move(values[i]);
        values.clear(); // They may point into `kept_`, so they go first.
    }

    /// Fails with exit 3 if a file was edited while it was read, or while it is still mapped.
    void require_unedited() const {
        for_each_input(exit_code::bad_input, [&](std::size_t i, const port_argument&) {
            if (watches_[i] != nullptr) watches_[i]->verify();
        });
    }

private:
    void for_each_input(exit_code on_failure,
                        function_ref<void(std::size_t, const port_argument&)> visit) const {
        for_each_port(step_, false, on_failure, [&](std::size_t i) {
            try {
                visit(i, asked_.ports[i]);
            } catch (...) {
                if (asked_.hooks != nullptr) asked_.hooks->blame(i);
                throw;
            }
        });
    }

    void read_secret(std::size_t i, redactor& hidden) const {
        if (const void* held = values[i].ref().unwrapped().object)
            hidden.add_text(as<secret>(held).reveal());
        enforce_rules(step_.ports[i], values[i].ref());
    }

    void open_all() {
        const auto open_with = [&](finder find) {
            for_each_input(exit_code::bad_input, [&](std::size_t i, const port_argument& given) {
                if (values[i].get() == nullptr && given.collection == collection::none)
                    opened_[i] = try_open_address(given.addresses[0], store_, find);
            });
        };
        bool needs_store = false;
        for_each_input(exit_code::bad_input, [&](std::size_t, const port_argument& given) {
            needs_store = needs_store || (!given.addresses.empty() &&
                                          given.addresses[0].is == value_address::form::stored);
        });
        try {
            if (needs_store)
                store_.read(open_with);
            else
                open_with([](const std::string&) { return std::shared_ptr<stored_value>(); });
        } catch (const error& cause) {
            restate(exit_code::bad_input, {cause.what()});
        }
    }

    kept_input* kept_for(std::size_t port) const {
        return asked_.hooks != nullptr ? asked_.hooks->kept(port) : nullptr;
    }

    /// A pipeline's job checks its inputs against their digests. Any other watches for edits.
    std::shared_ptr<stored_value> open(std::size_t port, const port_argument& given) {
        if (asked_.hooks != nullptr) return asked_.hooks->open(port);
        const auto watched = [watch = watches_[port] = std::make_shared<edit_watch>()](
                                 std::shared_ptr<stored_value> value) {
            if (auto* const file = dynamic_cast<stored_file*>(value.get())) file->watch = watch;
            return value;
        };
        if (given.collection == collection::none) return watched(opened_[port]);
        partition whole = gather(given, store_);
        for (part& one : whole.parts)
            one.open = [watched, plain = one.open] { return watched(plain()); };
        return std::make_shared<gathered_value>([whole = std::move(whole)] { return whole; });
    }

    void load(std::size_t i, const port_argument& given) {
        const port_description& port = step_.ports[i];
        opened_[i] = open(i, given);
        if (opened_[i] == nullptr) {
            if (!port.may_be_absent)
                fail({not_in_store(store_, given.addresses[0].where),
                      given.addresses[0].where == port.name
                          ? concat({"; give its path as --", port.name})
                          : ""});
            values[i] = box(*port.type);
            return;
        }
        keepalive& owners = kept_for(i) != nullptr ? kept_for(i)->owners : kept_;
        owners.push_back(opened_[i]);
        stored_value& value = *opened_[i];
        try {
            codec_set codecs = port.codecs;
            if (!port.drops_unknown)
                codecs.extras.stored_again_as = stored_again_as(step_, asked_, i, store_);
            const loader reader(
                file_formats, std::move(codecs), owners,
                concat({port.label(), ": ", value.label.empty() ? "" : value.label + ": "}));
            values[i] = reader.load(*port.type, value);
            enforce_rules(port, values[i].ref());
        } catch (...) {
            if (value.label.empty()) throw;
            rethrow_at({value.label});
        }
    }

    const step_description& step_;
    const request& asked_;
    const store_backend& store_;
    std::vector<std::shared_ptr<stored_value>> opened_;
    std::vector<std::shared_ptr<edit_watch>> watches_;
    keepalive kept_;
};

} // namespace stepbind::detail
