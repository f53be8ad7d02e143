// What loading and saving ask for an `sb::rows`. It is an interface, so that a header-only program
// compiles the code behind it only if it has such a port.
#pragma once

#include <stepbind/runtime/formats/value_writer.hpp>
#include <stepbind/step/codec_table.hpp>

namespace stepbind::detail {

class loader;
class saver;

using writer_factory = std::function<std::unique_ptr<value_writer>()>;

class row_streaming {
public:
    virtual ~row_streaming() = default;
    virtual box load(const schema& type, stored_value& value, const loader& values) const = 0;
    virtual void save(value_ref value, value_writer& out, std::string_view wanted,
                      const saver& values) const = 0;
    /// Has rows written as they come, for the output that has `codecs` and `label`. Null
    /// if its format takes only whole tables.
    virtual std::shared_ptr<row_store> stage(const schema& type, const codec_set& codecs,
                                             writer_factory create, const std::string& wanted,
                                             const std::string& label) const = 0;
};

/// Where the rows of an `sb::rows` are.
inline std::shared_ptr<row_store>& store_of(value_ref rows) {
    return as<std::shared_ptr<row_store>>(const_cast<void*>(rows.data()));
}

inline void for_each_row(row_store& rows, element_visitor visit) {
    const std::unique_ptr<batch_reader> reader = rows.read();
    for (value_ref batch = reader->next(); batch.object != nullptr; batch = reader->next())
        batch.type->each(batch.object, visit);
}

inline const row_streaming& streaming_in(const codec_set& codecs) {
    if (codecs.extras.rows == nullptr) fail({"an sb::rows must be part of the port's own type"});
    return *codecs.extras.rows;
}

} // namespace stepbind::detail
