// Opening and loading the stored values that a request names.
#pragma once

#include <stepbind/runtime/run/parameters.hpp>
#include <stepbind/runtime/run/redactor.hpp>
#include <stepbind/runtime/run/replaced_inputs.hpp>
#include <stepbind/runtime/store/directory_backend.hpp>

namespace stepbind::detail {

inline constexpr std::string_view results_folder_name = "results-v2";

/// The path of an address in the form `result`.
inline std::string result_path(const store_backend& values, std::string_view where) {
    if (where.starts_with('/')) return std::string(where);
    if (where.starts_with("../")) return join(values.existing_work_folder(), where.substr(3));
    return concat({values.existing_work_folder(), "/", results_folder_name, "/", where});
}

inline std::shared_ptr<stored_value> open_result(const value_address& at,
                                                 const store_backend& values) {
    const std::string path = result_path(values, at.where);
    if (at.packed) return pack_bytes(path).value_at(*at.packed);
    auto value = std::make_shared<stored_file>(open_file(path, O_RDONLY | O_NONBLOCK), path,
                                               !at.where.starts_with('/'));
    value->is_own = [] { return true; };
    return value;
}

/// Null if the store has no such value.
inline std::shared_ptr<stored_value> try_open_address(const value_address& at,
                                                      const store_backend& values, finder find) {
    std::shared_ptr<stored_value> value;
    if (at.is_inline())
        value = std::make_shared<inline_value>(at.where);
    else if (at.is == value_address::form::stored)
        value = find(at.where);
    else if (at.is == value_address::form::result)
        value = open_result(at, values);
    else {
        refuse_placeholder(at.where);
        value = stored_file::open(at.where);
    }
    if (value != nullptr && !at.child.empty()) value = open_part(*value, at.child);
    if (value != nullptr && !at.format.empty()) value->format = at.format;
    if (value != nullptr) value->reading = at.reading;
    if (value != nullptr && at.is_renamed) value->shown_as = at.name;
    return value;
}

inline std::shared_ptr<stored_value> open_address(const value_address& at,
                                                  const store_backend& values) {
    std::shared_ptr<stored_value> value = try_open_address(
        at, values, [&](const std::string& name) { return find_value(values, name); });
    if (value == nullptr) fail({not_in_store(values, at.where)});
    return value;
}

using address_opener = function_ref<std::shared_ptr<stored_value>(const value_address&)>;

/// The part that a value is when it is at `position` among several. It has yet to get its `open`.
inline part part_at(const value_address& at, std::size_t position) {
    return {.index = at.index.empty() ? extents{position} : at.index,
            .shape = at.shape,
            .location = at.location,
            .file = at.label};
}

inline partition gather(const port_argument& given, const store_backend& values) {
    partition whole{given.collection};
    for (value_address at : given.addresses) {
        // A part may be opened after the step has changed its working folder.
        if (at.is == value_address::form::path) at.where = absolute(at.where);
        whole.parts.push_back(part_at(at, whole.parts.size()));
        whole.parts.back().open = [at, &values] { return open_address(at, values); };
    }
    return whole;
}

inline std::shared_ptr<stored_value> open_argument(const port_argument& given,
                                                   const store_backend& values) {
    if (given.collection == collection::none) return open_address(given.addresses.at(0), values);
    return std::make_shared<gathered_value>([whole = gather(given, values)] { return whole; });
}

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
                codecs.extras.stored_as = stored_again_as(step_, asked_, i, store_);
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
