// One element of a list that is stored as a bundle, as a bundle of its own.
#pragma once

#include <stepbind/runtime/formats/detection.hpp>
#include <stepbind/runtime/formats/typed_items.hpp>

namespace stepbind::detail {

/// A copy of a bundle's `data` for a `type`, with `replace` applied to the name of each attached
/// file. It tells names from other text as `from_events` does.
inline document replace_attachments(const document& data, const schema& type, codec_entries codecs,
                                    function_ref<std::string(const std::string&)> replace) {
    const schema& inner = without_optional(type);
    if (data.is(document::form::text)) {
        const auto is_file = [&](const schema& layer) {
            return is_attached(layer, codecs, direction::load);
        };
        const bool is_name =
            any_layer(type, is_file) || !(is_scalar(inner) || inner.kind == kind::json);
        return is_name ? document(replace(data.text())) : data;
    }
    return with_items_changed(data, type, [&](const schema& its, const document& item) {
        return replace_attachments(item, its, codecs, replace);
    });
}

/// A bundle's files, with other data.
class bundle_excerpt final : public stored_value {
public:
    bundle_excerpt(std::shared_ptr<stored_value> whole, std::shared_ptr<stored_value> data)
        : whole_(std::move(whole)), data_(std::move(data)) {
        label = whole_->label;
        format = "bundle";
    }

    owned_bytes bytes() override { refuse(); }
    owned_path path() override { refuse(); }
    bool is_folder() const override { return true; }
    std::shared_ptr<stored_value> child(const std::string& name) override {
        return name == bundle_file ? data_ : whole_->child(name);
    }

private:
    [[noreturn]] static void refuse() {
        fail({"it is an element of a bundle, where a file is wanted"});
    }

    std::shared_ptr<stored_value> whole_;
    std::shared_ptr<stored_value> data_;
};

} // namespace stepbind::detail
