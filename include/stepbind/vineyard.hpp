// A Vineyard daemon's shared memory as a store. It needs no library of Vineyard's.
#pragma once

// First, as in stepbind.hpp.
#include <stepbind/core/refusal.hpp>

#include <stepbind/runtime/formats/table.hpp>
#include <stepbind/stepbind.hpp>
#include <stepbind/vineyard/backend.hpp>

namespace stepbind {

/// Pass `sb::vineyard_store{}` to `run_cli` to enable `--store vineyard://SOCKET`, or construct
/// one with a socket for `sb::run`, `sb::load` and `sb::save`. It connects when first used.
class vineyard_store final : public store {
public:
    static constexpr std::string_view scheme = detail::vineyard::scheme;

    /// Without a socket, uses VINEYARD_IPC_SOCKET. A reply may take STEPBIND_VINEYARD_TIMEOUT, a
    /// duration such as `90s`; the default is a minute.
    explicit vineyard_store(std::string socket = {})
        : store(std::make_shared<detail::vineyard::backend>(std::move(socket))) {}
};

/// For a codec's `load`: the Vineyard object behind a source. List its type name, without template
/// arguments, in the codec's `also_loads`.
class vineyard_object {
public:
    /// Empty if the value is in another kind of store.
    static std::optional<vineyard_object> of(source& in) {
        auto* object = dynamic_cast<detail::vineyard::stored_object*>(&host_of(in).value());
        return object != nullptr ? std::optional(vineyard_object(*object)) : std::nullopt;
    }

    std::string type_name() const { return object_->local_meta()["typename"].text(); }

    /// The plain value or the member under `key`.
    template <class T>
    T get(std::string_view key) const {
        using namespace detail;
        try {
            const document& entry = object_->local_meta()[key];
            if (!entry) fail({"the Vineyard object has no such key"});
            keepalive kept;
            const box value = entry.is(document::form::object)
                                  ? loader(file_formats, {codec_table<T>}, kept)
                                        .load(schema_of<T>, *object_->member_object(entry))
                                  : build(schema_of<T>, [&](events& out) { entry.send(out); });
            return unbox<T>(value);
        } catch (...) {
            rethrow_at({cite(key)});
        }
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
        auto* target = dynamic_cast<object_writer*>(&host_of(out).writer());
        if (target == nullptr) return {};
        target->meta = detail::document::object({{"typename", type_name}});
        return vineyard_builder(*target);
    }

    /// Adds a number or a string to the object's metadata, or any other value as a member.
    template <class T>
    void set(std::string_view key, const T& value) const {
        using namespace detail;
        if constexpr (is_scalar(schema_of<T>)) {
            const document scalar = vineyard::scalar_meta(ref_to(value));
            if (scalar) return void(target_->meta.add(key, scalar["value_"]));
        }
        const std::unique_ptr<value_writer> out = target_->sibling();
        saver(file_formats, {codec_table<T>}).save(ref_to(value), *out);
        target_->meta.add(key, target_->maker().member(vineyard::parse_id(out->close().file)));
    }

private:
    using object_writer = detail::vineyard::object_transaction::object_writer;
    explicit vineyard_builder(object_writer& target) : target_(&target) {}
    object_writer* target_;
};

} // namespace stepbind
