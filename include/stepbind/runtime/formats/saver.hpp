// Saving any value by its type: through its codec, or a format of the table.
#pragma once

#include <stepbind/runtime/formats/compression.hpp>
#include <stepbind/runtime/formats/file_format.hpp>
#include <stepbind/runtime/formats/rows/streaming.hpp>
#include <stepbind/runtime/formats/to_events.hpp>
#include <stepbind/step/sink.hpp>

namespace stepbind::detail {

class saver {
public:
    saver(format_table formats, const codec_set& codecs) : formats_(formats), codecs_(codecs) {}

    codec_entries codecs() const { return codecs_.entries; }
    const codec_set& own_codecs() const { return codecs_; }
    format_table formats() const { return formats_; }

    /// Saves in the `wanted` format if the type has that one, else in the type's own. "csv.gz" is
    /// CSV, compressed.
    void save(value_ref value, value_writer& out, std::string_view wanted = {}) const {
        const schema& type = *value.type;
        if (type.kind == kind::rows && !has_codec(type, codecs(), direction::save))
            return streaming_in(codecs_).save(value, out, wanted, *this);
        if (wanted.ends_with(".gz")) {
            const std::shared_ptr<value_writer> packed = codecs_.extras.gzip->pack(out);
            save(value, *packed, stem_of(wanted));
            return void(packed->close());
        }
        const bool built_in_wanted = formats_.saves(without_optional(type), wanted);
        if (const codec_entry* chosen = codec_for(type, wanted)) {
            out.format = chosen->format;
            codec_host host(*this, out);
            sink target(host);
            return chosen->save(codecs_.object_of(*chosen), value.object, target);
        }
        if (type.kind == kind::optional) {
            const value_ref held = value.held();
            if (held.object == nullptr && wanted == "txt" && held.type->kind == kind::text)
                fail({"it is empty, which a .txt file would give back as the text null; choose a "
                      ".json file"});
            if (held.object == nullptr)
                return write(value, out, pickle_outline.has(wanted) ? wanted : "json");
            const kind of = held.type->kind;
            if (of != kind::optional && of != kind::variant && !is_null(held))
                return save(held, out, wanted);
        }
        const std::string_view format = built_in_wanted ? wanted : saved_format(type, codecs());
        if (built_in_wanted || format != "json" || !out.put_native_data(value))
            write(value, out, format);
    }

    /// Null if a built-in format is to save the type.
    const codec_entry* codec_for(const schema& type, std::string_view wanted) const {
        const codec_entry* first = nullptr;
        for (const codec_entry& entry : codecs()) {
            if (!serves(entry, type, direction::save)) continue;
            if (entry.format == wanted) return &entry;
            if (first == nullptr) first = &entry;
        }
        return formats_.saves(without_optional(type), wanted) ? nullptr : first;
    }

private:
    class codec_host final : public sink_host {
    public:
        codec_host(const saver& owner, value_writer& out) : owner_(owner), out_(out) {}

        value_writer& writer() override { return out_; }
        void append(std::string_view bytes) override { out_.write(bytes); }
        std::string path() override { return out_.path(); }
        void copy(const std::string& from) override {
            out_.format = format_of(from);
            out_.inner_format = inner_format_of(from);
            out_.copy(from);
        }
        void save(value_ref value, codec_entries codecs) override {
            saver(owner_.formats_, {codecs, {}, owner_.codecs_.extras}).save(value, out_);
        }
        void write(value_ref value, std::string_view format,
                   const format_options& options) override {
            owner_.write(value, out_, format, options);
        }

    private:
        const saver& owner_;
        value_writer& out_;
    };

    void write(value_ref value, value_writer& out, std::string_view format,
               format_options options = {}) const {
        options.raw = options.raw || codecs_.extras.writes_raw;
        out.format = format;
        formats_.at(format).write({value, out, options, *this});
    }

    format_table formats_;
    const codec_set& codecs_;
};

} // namespace stepbind::detail
