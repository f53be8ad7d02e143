// A Vineyard daemon's shared memory as a store. It needs no library of Vineyard's.
#pragma once

// First, as in cli.hpp.
#include <stepbind/core/refusal.hpp>

#include <stepbind/stepbind.hpp>
#include <stepbind/vineyard/runtime_api.hpp>

#ifndef STEPBIND_COMPILED
#include <stepbind/vineyard/definitions.hpp>
#endif

namespace stepbind {

/// Pass `sb::vineyard_store{}` to `run_cli` to enable `--store vineyard://SOCKET`, or construct
/// one with a socket for `sb::run`, `sb::load` and `sb::save`. It connects when first used.
class vineyard_store final : public store {
public:
    static constexpr std::string_view scheme = detail::vineyard::scheme;

    /// Without a socket, uses VINEYARD_IPC_SOCKET. A reply may take STEPBIND_VINEYARD_TIMEOUT, a
    /// duration such as `90s`; the default is a minute.
    explicit vineyard_store(std::string socket = {})
        : store(detail::vineyard::open_store(std::move(socket))) {}
};

/// For a codec's `load`: the Vineyard object behind a source. List its type name, without template
/// arguments, in the codec's `also_loads`.
class vineyard_object {
public:
    /// Empty if the value is in another kind of store.
    static std::optional<vineyard_object> of(source& in) {
        auto* object = detail::vineyard::object_behind(host_of(in).value());
        return object != nullptr ? std::optional(vineyard_object(*object)) : std::nullopt;
    }

    std::string type_name() const { return detail::vineyard::type_name_of(*object_); }

    /// The plain value or the member under `key`.
    template <class T>
    T get(std::string_view key) const {
        return detail::unbox<T>(
            detail::vineyard::load_entry(*object_, key, detail::schema_of<T>,
                                         detail::checked_codecs<T, detail::direction::load>()));
    }

private:
    explicit vineyard_object(detail::vineyard::stored_object& object) : object_(&object) {}
    detail::vineyard::stored_object* object_;
};

/// For a codec's `save`: makes the value a Vineyard object of a type of your own.
class vineyard_builder {
public:
    /// Empty if the value is going to another kind of store.
    static std::optional<vineyard_builder> of(sink& out, std::string_view type_name) {
        auto* target = detail::vineyard::begin_object(host_of(out).writer(), type_name);
        return target != nullptr ? std::optional(vineyard_builder(*target)) : std::nullopt;
    }

    /// Adds a number or a string to the object's metadata, or any other value as a member.
    template <class T>
    void set(std::string_view key, const T& value) const {
        detail::vineyard::save_entry(*target_, key, detail::ref_to(value),
                                     detail::checked_codecs<T, detail::direction::save>());
    }

private:
    explicit vineyard_builder(detail::vineyard::object_writer& target) : target_(&target) {}
    detail::vineyard::object_writer* target_;
};

} // namespace stepbind
