// All that <stepbind/vineyard.hpp> calls in the runtime. definitions.hpp has the definitions.
#pragma once

#include <stepbind/step/runtime_api.hpp>
#include <stepbind/step/sink.hpp>
#include <stepbind/step/source.hpp>

namespace stepbind::detail::vineyard {

inline constexpr std::string_view scheme = "vineyard://";

class stored_object;
class object_writer;

std::shared_ptr<const store_backend> open_store(std::string socket);

/// Null if the value is in another kind of store.
stored_object* object_behind(stored_value& value);
std::string type_name_of(stored_object& object);
box load_entry(stored_object& object, std::string_view key, const schema& type,
               codec_entries codecs);

/// Null if the value is going to another kind of store.
object_writer* begin_object(value_writer& out, std::string_view type_name);
void save_entry(object_writer& object, std::string_view key, value_ref value, codec_entries codecs);

} // namespace stepbind::detail::vineyard
