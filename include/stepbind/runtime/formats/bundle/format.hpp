// A bundle: a folder with a value's plain data as JSON, and a file for each tensor, or each value
// with a codec, inside it.
#pragma once

#include <stepbind/runtime/formats/json/format.hpp>
#include <stepbind/runtime/formats/loader.hpp>
#include <stepbind/runtime/formats/member_names.hpp>
#include <stepbind/runtime/formats/saver.hpp>

namespace stepbind::detail {

class bundle_reader final : public attachment_source {
public:
    bundle_reader(const loader& values, stored_value& folder) : values_(values), folder_(folder) {}

    bool includes(const schema& type) const override {
        return is_attached(type, values_.codecs(), direction::load);
    }
    box load(const schema& type, std::string_view file) override {
        return values_.load(type, *open_child(folder_, std::string(file)));
    }

private:
    const loader& values_;
    stored_value& folder_;
};

class bundle_writer final : public attachment_sink {
public:
    bundle_writer(const saver& values, value_writer& folder) : values_(values), folder_(folder) {}

    bool includes(const schema& type) const override {
        return is_attached(type, values_.codecs(), direction::save);
    }
    std::string save(value_ref value) override {
        const std::string own = own_name_of(value);
        const std::unique_ptr<value_writer> child =
            names_.start(folder_, own.empty() ? concat({count_}) : own, !own.empty());
        ++count_;
        values_.save(value, *child);
        return child->close().file;
    }

private:
    const saver& values_;
    value_writer& folder_;
    member_names names_;
    std::size_t count_ = 0;
};

inline box read_bundle(const format_input& in) {
    bundle_reader attached(in.nested, in.value);
    const owned_bytes data = open_child(in.value, bundle_file)->bytes();
    std::string decoded;
    return build(
        in.type, [&](events& out) { parse_json(decode_text(data.view, decoded), out); },
        from_events(in.settings, named_by::keys, &attached));
}

inline void write_bundle(const format_output& to) {
    bundle_writer attached(to.nested, to.out);
    const std::unique_ptr<value_writer> data = to.out.child(bundle_file);
    write_json(to.value, *data, &attached);
    data->close();
}

inline constexpr file_format bundle_format{bundle_outline, read_bundle, write_bundle};

} // namespace stepbind::detail
