// Loading any value by what the stored file is.
#pragma once

#include <stepbind/runtime/formats/csv/reader.hpp>
#include <stepbind/runtime/formats/detection.hpp>
#include <stepbind/runtime/formats/parts/assembly.hpp>
#include <stepbind/runtime/formats/parts/folder.hpp>
#include <stepbind/step/codec_table.hpp>

namespace stepbind::detail {

/// Applies each type's own rule, throughout a value.
inline void enforce_type_rules(value_ref value) {
    const schema& type = *value.type;
    if (type.kind == kind::partitioned ||
        !any_nested(type, [](const schema& nested) { return nested.check_rule != nullptr; }))
        return;
    if (type.check_rule != nullptr)
        if (const std::string fault = type.check_rule(value.object); !fault.empty()) fail({fault});
    if (type.kind == kind::variant) return enforce_type_rules(value.held());
    if (type.each != nullptr)
        type.each(value.object, [&](const void*, const void* element) {
            enforce_type_rules({type.element, element});
        });
    for (const member& child : type.members) {
        try {
            enforce_type_rules(value.at(child));
        } catch (...) {
            if (child.name.empty()) throw;
            rethrow_at({"field `", child.name, "`"});
        }
    }
}

inline box load_built_in(const schema& type, stored_value& value, std::string_view format,
                         attachment_source* attached = nullptr) {
    std::string decoded;
    if (is_one_of(format, {"csv", "tsv", "txt"})) {
        const owned_bytes bytes = value.bytes();
        if (type.kind != kind::text) return csv_reader(bytes.view, type, {}).read();
        return build(type, [&](events& out) { out.on_text(decode_text(bytes.view, decoded)); });
    }
    const auto produce = [&](events& out) {
        if (format == "npy") return out.on_tensor(read_npy(value));
        if (value.native_data(out, &type)) return;
        const owned_bytes bytes = value.bytes();
        if (is_one_of(format, pickle_formats)) return pickle_reader(bytes.view).send(out);
        const std::string_view text = decode_unicode(bytes.view, decoded);
        if (format != "json" && (type.kind == kind::list || type.kind == kind::tensor))
            parse_json_lines(text, out);
        else
            parse_json(text, out);
    };
    return build(type, produce, field_rules::stored, attached);
}

/// A plain value serves where a partitioned one is wanted.
inline partition as_only_part(stored_value& value) {
    return {.parts = {{.index = {0}, .open = [only = value.shared_from_this()] { return only; }}}};
}

class loader {
public:
    /// `label` opens the messages of parts that fail after `load` has returned.
    loader(codec_set codecs, keepalive& kept, std::string label = {})
        : codecs_(std::move(codecs)), kept_(&kept), label_(std::move(label)) {}

    box load(const schema& type, stored_value& value) const {
        if (type.kind == kind::optional && !has_codec(type, codecs_.entries, direction::load))
            return load_into_optional(type, value);
        const std::string format = detect_format(value, type, codecs_.entries);
        for (const codec_entry& entry : codecs_.entries) {
            if (!serves(entry, type, direction::load) || !(entry.lists(format) || format.empty()))
                continue;
            source in = codec_access::make(value, format, *kept_);
            return {type, entry.load(codecs_.object_of(entry), in)};
        }
        if (type.kind == kind::optional && can_load(type, codecs_.entries, format))
            return load_into_optional(type, value);
        if (type.kind == kind::optional) refuse_format(format, type, codecs_.entries);
        if (type.kind == kind::partitioned && format != "parts")
            return load_parts(type, as_only_part(value));
        if (!built_in_loads(type, format)) refuse_format(format, type, codecs_.entries);
        if (format == "parts") return load_parts(type, list_parts(value));
        if (format != "bundle") return load_built_in(type, value, format);
        bundle_reader attached(*this, value);
        return load_built_in(type, *open_child(value, bundle_file), "json", &attached);
    }

    /// Makes `whole` load its parts, as `part_type`, when asked. A failure then is the input's.
    void enable_loading(partition& whole, const schema& part_type, const std::string& label) const {
        whole.load = [*this, &part_type, label, number = whole.number](const part& one) {
            try {
                return load_part(part_type, one, number);
            } catch (...) {
                rethrow_at(exit_code::bad_input, {label, one.label()});
            }
        };
    }

    /// Puts parts in order and checks that they make a whole of tensors or tables.
    static std::vector<extents> check_parts(partition& whole, bool are_tensors) {
        if (are_tensors) measure_tensor_parts(whole);
        std::vector<extents> sizes = arrange(whole.parts, are_tensors);
        check_whole_shape(sizes, whole.shape);
        return sizes;
    }

private:
    class bundle_reader final : public attachment_source {
    public:
        bundle_reader(const loader& values, stored_value& folder)
            : values_(values), folder_(folder) {}
        bool includes(const schema& type) const override {
            return is_attached(type, values_.codecs_.entries, direction::load);
        }
        box load(const schema& type, std::string_view file) override {
            return values_.load(type, *open_child(folder_, std::string(file)));
        }

    private:
        const loader& values_;
        stored_value& folder_;
    };

    box load_into_optional(const schema& type, stored_value& value) const {
        box maybe(type);
        if (!holds_null(value)) type.insert(maybe.get(), nullptr, load(*type.element, value).get());
        return maybe;
    }

    static bool holds_null(stored_value& value) {
        if (value.is_folder() || !(value.format.empty() || value.format == "json" ||
                                   is_one_of(value.format, pickle_formats)))
            return false;
        const owned_bytes bytes = value.bytes();
        return trim(bytes.view) == "null" || bytes.view == "N." ||
               (bytes.view.size() == 4 && bytes.view[0] == '\x80' && bytes.view.ends_with("N."));
    }

    box load_part(const schema& type, const part& one, dtype recorded) const {
        const std::shared_ptr<stored_value> value = one.open();
        if (value->format == "npy") check_array_part(one, *value, recorded);
        box loaded = load(type, *value);
        if (is_part(type)) check_part(one, shape_of(loaded.ref()));
        enforce_type_rules(loaded.ref());
        return loaded;
    }

    box load_parts(const schema& type, partition whole) const {
        const bool lazily = type.kind == kind::partitioned;
        const bool one_each = type.kind == kind::list &&
                              (whole.collection == collection::list || is_part(*type.element));
        const schema& part_type = lazily || one_each ? *type.element : type;
        if (!one_each && !is_part(part_type) && !is_array(part_type))
            fail({"it is partitioned, and ", name_of(type), " is no tensor or table"});
        const bool on_grid = !one_each || whole.collection == collection::parts;
        const std::vector<extents> sizes =
            on_grid ? check_parts(whole, is_array(part_type)) : std::vector<extents>();
        enable_loading(whole, part_type, lazily ? label_ : "");

        box result(type);
        if (lazily) {
            as<partition>(type.data(result.get())) = std::move(whole);
        } else if (!one_each && is_array(type)) {
            const auto load_array = [&](const part& one) {
                const auto held = std::make_shared<box>(whole.load(one));
                raw_tensor array = array_in(held->ref());
                array.owner = held;
                return array;
            };
            store_array(assemble(whole, sizes, array_dtype(type), load_array), type, result.get());
        } else {
            if (type.insert == nullptr)
                fail({name_of(type), " cannot gather several values; declare a std::vector"});
            const auto take = [&](const void*, const void* element) {
                type.insert(result.get(), nullptr, const_cast<void*>(element));
            };
            for (const part& one : whole.parts) {
                const box loaded = whole.load(one);
                if (one_each)
                    take(nullptr, loaded.get());
                else
                    type.each(loaded.get(), take);
            }
        }
        return result;
    }

    codec_set codecs_;
    keepalive* kept_;
    std::string label_;
};

} // namespace stepbind::detail

template <class T>
T stepbind::source::as() {
    return std::move(detail::as<T>(detail::loader(detail::codecs_of_type<T>(), kept_)
                                       .load(detail::schema_of<T>, value_)
                                       .get()));
}
