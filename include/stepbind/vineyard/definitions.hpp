// The definitions of all that <stepbind/vineyard.hpp> only declares. Like the rest of the runtime,
// they are inline unless it is compiled apart.
#pragma once

#include <stepbind/runtime/definitions.hpp>
#include <stepbind/vineyard/backend.hpp>

// NOLINTBEGIN(misc-definitions-in-headers): with STEPBIND_COMPILED, one file includes this.
namespace stepbind::detail::vineyard {

STEPBIND_DETAIL_LINKAGE std::shared_ptr<const store_backend> open_store(std::string socket) {
    return std::make_shared<backend>(std::move(socket));
}

STEPBIND_DETAIL_LINKAGE stored_object* object_behind(stored_value& value) {
    return dynamic_cast<stored_object*>(&value);
}

STEPBIND_DETAIL_LINKAGE std::string type_name_of(stored_object& object) {
    return object.local_meta()["typename"].text();
}

STEPBIND_DETAIL_LINKAGE box load_entry(stored_object& object, std::string_view key,
                                       const schema& type, codec_entries codecs) {
    try {
        const document& entry = object.local_meta()[key];
        if (!entry) fail({"the Vineyard object has no such key"});
        if (!entry.is(document::form::object))
            return build(type, [&](events& out) { entry.send(out); });
        keepalive kept;
        return loader(file_formats, {codecs}, kept).load(type, *object.member_object(entry));
    } catch (...) {
        rethrow_at({cite(key)});
    }
}

STEPBIND_DETAIL_LINKAGE object_writer* begin_object(value_writer& out, std::string_view type_name) {
    auto* object = dynamic_cast<object_writer*>(&out);
    if (object != nullptr) object->meta = document::object({{"typename", type_name}});
    return object;
}

STEPBIND_DETAIL_LINKAGE void save_entry(object_writer& object, std::string_view key,
                                        value_ref value, codec_entries codecs) {
    if (const document scalar = is_scalar(*value.type) ? scalar_meta(value) : document())
        return void(object.meta.add(key, scalar["value_"]));
    const std::unique_ptr<value_writer> out = object.sibling();
    saver(file_formats, {codecs}).save(value, *out);
    object.meta.add(key, object.maker().member(parse_id(out->close().file)));
}

} // namespace stepbind::detail::vineyard
// NOLINTEND(misc-definitions-in-headers)
