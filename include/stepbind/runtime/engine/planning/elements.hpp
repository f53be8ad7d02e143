// Taking a value apart for a map, so that each job reads only its own element, and is known by that
// element's content wherever it stands.
#pragma once

#include <stepbind/runtime/cache/watched_value.hpp>
#include <stepbind/runtime/engine/planning/wire_value.hpp>
#include <stepbind/runtime/formats/bundle/excerpt.hpp>

namespace stepbind::detail {

struct element {
    value_address address;
    std::string content{}; ///< Its digest, if that differs from the one in `address`.
    /// Set if the element shares one file with the others, and so has no address yet. It writes the
    /// element as a value of its own.
    std::function<void(value_writer&)> write{};
    list_order order = list_order::incidental; ///< Of the list that it is in.
};

inline element inline_element(const document& item) {
    return {{value_address::form::json, to_json(item)}};
}

/// For an element that cannot be read. Its job will fail, and the others can run.
inline void note_fault(value_address& at, const error& cause) {
    at.fault = printable(cause.what(), "");
    at.digest = digest({"unreadable", at.where, at.child}).text();
}

/// The parts of a value that a map runs over, in order; nothing for a list that is one file.
inline std::optional<partition> parts_to_map(stored_value& value, const schema& whole) {
    const bool partitioned = whole.kind == kind::partitioned;
    if (!value.is_folder() || value.child(bundle_file) != nullptr) {
        if (!partitioned) return {};
        return as_only_part(value);
    }
    partition parts = list_parts(value);
    if (partitioned)
        check_parts(parts, whole.element->kind == kind::tensor);
    else if (parts.collection == collection::parts && !is_part(*whole.element))
        return {};
    else if (parts.collection == collection::parts)
        check_parts(parts, is_array(*whole.element));
    return parts;
}

/// The elements of one value. They are held in whichever form is smallest.
struct element_list {
    std::vector<element> stored{};
    name_list as_json{};
    wire_value separate{};

    std::size_t size() const { return stored.size() + as_json.size() + separate.count; }

    element at(std::size_t i) const {
        if (!as_json.empty()) return {{value_address::form::json, as_json.at(i)}};
        return stored.empty() ? element{.address = separate.at(i), .order = separate.order}
                              : stored.at(i);
    }
};

class splitter {
public:
    splitter(const port_description& port, const schema& whole_type, const value_address& at,
             const store_backend& values, digester& digests, bool allows_faults)
        : port_(port), type_(whole_type), at_(at), digests_(digests), allows_faults_(allows_faults),
          value_(open_address(at, values)) {}

    /// Fails with exit 3 unless all of them are from the version that the address names.
    element_list split() {
        watched_value whole(at_, *value_, digests_, false);
        element_list elements;
        if (const std::optional<partition> parts = parts_to_map(*value_, type_))
            elements.stored = of_parts(*parts);
        else if (value_->is_folder() && value_->child(bundle_file) != nullptr)
            elements.stored = of_bundle();
        else
            elements = of_one_file();
        if (!is_native_ && !are_numbered(elements.stored))
            for (element& item : elements.stored)
                if (item.address.label.empty()) item.address.label = item.address.child;
        whole.verify(*value_);
        return elements;
    }

private:
    class tensor_digests final : public attachment_sink {
    public:
        bool includes(const schema& type) const override { return type.kind == kind::tensor; }
        std::string save(value_ref value) override {
            const auto& array = as<raw_tensor>(value.data());
            return digest({names_of(array.type).numpy, spell_extents(array.shape), array.bytes()})
                .text();
        }
    };

    bool passes_paths() const {
        return std::any_of(port_.entries.begin(), port_.entries.end(),
                           [](const codec_entry& entry) { return entry.format.empty(); });
    }

    /// Whether the name of a file inside the value could matter to the step. A name that stepbind
    /// made from a position matters only to an `sb::file` or an `sb::directory`.
    bool sees_name(const std::string& file) const {
        return !is_folder_format(value_->format) || passes_paths() || has_own_name(file);
    }

    /// Whether stepbind named the files by their positions. A user's `1.csv` and `3.csv` are names.
    bool are_numbered(std::span<const element> elements) const {
        if (!is_folder_format(value_->format)) return false;
        for (std::size_t i = 0; const element& item : elements) {
            const std::string& file = item.address.child;
            const bool is_in_place = type_.kind == kind::partitioned || file.starts_with("part.") ||
                                     short_stem_of(file) == concat({i++});
            if (!file.empty() && !(is_positional(file) && is_in_place)) return false;
        }
        return true;
    }

    /// The parts of a native value go by their ids.
    bool has_own_name(const std::string& file) const {
        return !file.empty() && !is_positional(file) && !is_native_;
    }

    value_address inside(const std::string& file, const stamped_digest& found) const {
        return {.is = at_.is,
                .where = at_.where,
                .child = file,
                .reading = at_.reading,
                .digest = found.digest,
                .stamp = found.stamp,
                .name = file.empty()      ? at_.name
                        : sees_name(file) ? file
                                          : "",
                .label = has_own_name(file) || (passes_paths() && !is_native_) ? file : "",
                .packed = at_.packed};
    }

    std::vector<element> of_parts(const partition& whole) const {
        std::vector<element> elements;
        for (const part& one : whole.parts) {
            value_address at = inside(one.file, {});
            try {
                const std::shared_ptr<stored_value> opened = one.open();
                if (opened->format == "npy" && !opened->is_remote())
                    check_array_part(one, *opened, whole.number);
                at = inside(one.file, digests_.identify(*opened));
            } catch (...) {
                if (!allows_faults_) rethrow_at({one.label()});
                note_fault(at, current_error());
            }
            at.index = one.index;
            at.location = one.location;
            elements.push_back({std::move(at)});
        }
        return elements;
    }

    std::vector<element> of_bundle() const {
        const document list = parse_document(open_child(*value_, bundle_file)->bytes().view);
        if (!list.is(document::form::list)) fail({value_->label, " holds no list"});
        check_part_count(list.items().size());
        std::vector<element> elements;
        for (const document& item : list.items()) {
            std::vector<std::string> files;
            stamped_digest last;
            const document by_content = replace_attachments(
                item, *type_.element, port_.entries, [&](const std::string& file) {
                    last = digests_.identify(*open_child(*value_, files.emplace_back(file)));
                    return concat({last.digest, sees_name(file) ? file : ""});
                });
            if (!item)
                elements.push_back(inline_element(item));
            else if (item.is(document::form::text) && !files.empty())
                elements.push_back({inside(item.text(), last)});
            else
                elements.push_back(
                    {excerpt_of(item, std::move(files)), digest({to_json(by_content)}).text()});
            elements.back().order = list_order::made;
        }
        return elements;
    }

    value_address excerpt_of(const document& item, std::vector<std::string> files) const {
        if (files.empty()) files.emplace_back(bundle_file); // An empty list would mean all files.
        const auto* folder = dynamic_cast<const stored_file*>(value_.get());
        value_address at =
            inside({}, folder != nullptr ? digests_.identify(*value_, survey(*folder, files))
                                         : stamped_digest{at_.digest});
        at.name.clear();
        if (has_own_name(files[0]) && files[0] != bundle_file) at.label = files[0];
        at.excerpt = to_json(item);
        at.members = std::move(files);
        return at;
    }

    element_list of_one_file() const {
        keepalive kept; // Unused, since no codec loads a whole list here.
        const auto list = std::make_shared<const box>(
            loader(file_formats, port_.codecs, kept, value_->label + ": ").load(type_, *value_));
        check_part_count(list->ref().count());
        tensor_digests tensors;
        const bool travels = !any_nested(
            *type_.element, [&](const schema& nested) { return tensors.includes(nested); });
        element_list elements;
        type_.each(list->get(), [&](const void*, const void* object) {
            const value_ref item{type_.element, object};
            if (travels) return elements.as_json.push_back(to_json(to_document(item)));
            const std::string text =
                tensors.includes(*item.type)
                    ? tensors.save(item)
                    : json_of_events([&](events& out) { to_events(out, &tensors).send(item); });
            elements.stored.push_back({{}, digest({text}).text(), [list, item](value_writer& out) {
                                           saver(file_formats, {}).save(item, out);
                                       }});
        });
        return elements;
    }

    const port_description& port_;
    const schema& type_;
    const value_address& at_;
    digester& digests_;
    bool allows_faults_;
    std::shared_ptr<stored_value> value_;
    bool is_native_ = value_->native_parts().has_value();
};

/// The elements of all that a map's `port` is given.
inline element_list split_argument(wire_value whole, const port_description& port,
                                   const schema& type, const store_backend& values,
                                   digester& digests, bool allows_faults = false) {
    element_list elements;
    if (whole.collection != collection::none) {
        elements.separate = std::move(whole);
    } else if (value_address at = whole.at(0); at.is_inline()) {
        const document list = parse_document(at.where);
        check_part_count(list.items().size());
        for (const document& item : list.items()) elements.as_json.push_back(to_json(item));
    } else {
        if (at.digest.empty()) at.digest = digests.identify(*open_address(at, values)).digest;
        elements = splitter(port, type, at, values, digests, allows_faults).split();
    }
    check_part_count(elements.size());
    return elements;
}

} // namespace stepbind::detail
