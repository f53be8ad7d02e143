// Saving any value by its type.
#pragma once

#include <stepbind/runtime/formats/csv/writer.hpp>
#include <stepbind/runtime/formats/detection.hpp>
#include <stepbind/runtime/formats/parts/folder.hpp>
#include <stepbind/runtime/formats/pickle/writer.hpp>
#include <stepbind/step/codec_table.hpp>

namespace stepbind::detail {

inline void save_built_in(value_ref value, value_writer& out, std::string_view format) {
    out.format = format;
    if (format == "json")
        write_json(value, out);
    else if (format == "npy")
        write_npy(array_in(value), out);
    else if (is_one_of(format, {"jsonl", "ndjson"}))
        write_json_lines(value, out);
    else if (is_one_of(format, pickle_formats))
        write_pickle(out, [&](events& pickle) { to_events(pickle).send(value); });
    else if (value.type->kind != kind::text)
        write_csv(value, out, {.separator = format == "csv" ? ',' : '\t'});
    else {
        require_utf8(value.type->get_text(value.object));
        out.write(value.type->get_text(value.object));
    }
}

/// Whether a file with this extension can hold `type` without misleading its readers.
inline bool can_save_as(const schema& type, codec_entries codecs, std::string_view format) {
    if (!is_one_of(format, known_formats) || format == saved_format(type, codecs)) return true;
    for (const codec_entry& entry : codecs)
        if (serves(entry, type, direction::save) &&
            (entry.format == format || entry.format.empty()))
            return true;
    if (type.kind == kind::partitioned) return format == saved_format(*type.element, codecs);
    const bool unwraps = type.kind == kind::optional && !has_codec(type, codecs, direction::save);
    return unwraps ? can_save_as(*type.element, codecs, format)
                   : has_built_in(without_optional(type), format);
}

class saver {
public:
    explicit saver(const codec_set& codecs) : codecs_(codecs) {}

    /// Saves in the `wanted` format if the type has that one, else in the type's own.
    void save(value_ref value, value_writer& out, std::string_view wanted = {}) const {
        const schema& type = *value.type;
        const bool built_in_wanted =
            !wanted.empty() && has_built_in(without_optional(type), wanted);
        const codec_entry* chosen = nullptr;
        for (const codec_entry& entry : codecs_.entries)
            if (serves(entry, type, direction::save) &&
                (entry.format == wanted ? chosen == nullptr || chosen->format != wanted
                                        : chosen == nullptr && !built_in_wanted))
                chosen = &entry;
        if (chosen != nullptr) {
            out.format = chosen->format;
            sink target = codec_access::make(out);
            return chosen->save(codecs_.object_of(*chosen), value.object, target);
        }
        if (type.kind == kind::optional) {
            const value_ref held = value.held();
            const bool may_be_null =
                held.type->kind == kind::optional || held.type->kind == kind::variant;
            if (held.object == nullptr) return save_built_in(value, out, "json");
            if (!may_be_null) return save(held, out, wanted);
        }
        const std::string_view format =
            built_in_wanted ? wanted : saved_format(type, codecs_.entries);
        if (format == "parts") return save_parts(as<partition>(value.data()), *type.element, out);
        if (format == "bundle") return save_bundle(value, out);
        if (built_in_wanted || format != "json" || !out.put_native_data(value))
            save_built_in(value, out, format);
    }

private:
    class bundle_writer final : public attachment_sink {
    public:
        bundle_writer(const saver& values, value_writer& folder)
            : values_(values), folder_(folder) {}
        bool includes(const schema& type) const override {
            return is_attached(type, values_.codecs_.entries, direction::save);
        }
        std::string save(value_ref value) override {
            const std::unique_ptr<value_writer> child = folder_.child(concat({count_++}));
            values_.save(value, *child);
            return child->close().file;
        }

    private:
        const saver& values_;
        value_writer& folder_;
        std::size_t count_ = 0;
    };

    void save_bundle(value_ref value, value_writer& out) const {
        out.format = "bundle";
        bundle_writer attached(*this, out);
        const std::unique_ptr<value_writer> data = out.child(bundle_file);
        write_json(value, *data, &attached);
        data->close();
    }

    void save_parts(const partition& whole, const schema& part_type, value_writer& out) const {
        write_parts(whole, part_type, out, [&](const part& one, value_writer& child) {
            if (one.held != nullptr)
                save(one.held->ref(), child);
            else if (one.staged_as == saved_format(part_type, codecs_.entries))
                child.adopt(*one.open());
            else
                save(whole.load(one).ref(), child);
        });
    }

    const codec_set& codecs_;
};

} // namespace stepbind::detail

template <class T>
void stepbind::sink::put(const T& value) {
    detail::saver(detail::codecs_of_type<T>()).save(detail::ref_to(value), target_);
}
