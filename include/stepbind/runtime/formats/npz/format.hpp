// NumPy's .npz, as an entry in the table of formats. Each array is loaded as an .npy file would be.
#pragma once

#include <stepbind/runtime/formats/from_events.hpp>
#include <stepbind/runtime/formats/loader.hpp>
#include <stepbind/runtime/formats/npz/zip.hpp>

namespace stepbind::detail {

class archived_array final : public stored_value {
public:
    explicit archived_array(owned_bytes content) : content_(std::move(content)) { format = "npy"; }
    owned_bytes bytes() override { return content_; }
    owned_path path() override { fail({"it is inside an archive, where a file is wanted"}); }

private:
    owned_bytes content_;
};

/// Opens only the members that the type has a place for.
class npz_reader final : public attachment_source {
public:
    npz_reader(owned_bytes archive, const loader& values, const read_settings& settings)
        : archive_(std::move(archive)), values_(values), limit_(archive_.view.size(), settings) {}

    void send(events& out) {
        unpacked_ = 0;
        out.begin_object();
        for (zip_reader members(archive_.view); members.next(current_);) {
            if (!is_utf8(current_.name)) fail({"the name ", cite(current_.name), " is not UTF-8"});
            out.on_key(current_.name.substr(0, current_.name.size() -
                                                   (current_.name.ends_with(".npy") ? 4 : 0)));
            out.on_text(current_.name);
        }
        out.end_object();
    }

    bool includes(const schema&) const override { return true; }
    box load(const schema& type, std::string_view) override {
        return values_.load(type, *std::make_shared<archived_array>(content()));
    }

private:
    owned_bytes content() {
        if (current_.size > limit_.bytes() - unpacked_)
            fail({limit_.refusal("save it with np.savez")});
        unpacked_ += current_.size;
        const compression* const gzip = values_.extras().gzip;
        if (current_.is_deflated && gzip == nullptr)
            fail({gzip_advice, ", or save it with np.savez"});
        if (current_.is_deflated)
            return gzip->inflate(current_.bytes, current_.size, current_.checksum);
        if (crc32({current_.bytes}) != current_.checksum)
            fail({"the array is damaged: it has another checksum than is recorded"});
        return {current_.bytes, archive_.owner};
    }

    owned_bytes archive_;
    const loader& values_;
    unpacking_limit limit_;
    zip_member current_;
    std::size_t unpacked_ = 0;
};

inline box read_npz(const format_input& in) {
    npz_reader archive(in.value.bytes(), in.nested, in.settings);
    return build(
        in.type, [&](events& out) { archive.send(out); },
        from_events(in.settings, named_by::keys, &archive));
}

inline void write_npz(const format_output& to) {
    zip_writer archive(to.out);
    const auto add = [&](std::string_view name, value_ref value) {
        if ((value = value.unwrapped()).object == nullptr) return;
        if (!is_utf8(name) || contains(name, '\0') || name.size() > 60'000)
            fail({cite(name), " cannot be a name in an archive"});
        const raw_tensor array =
            is_array(*value.type)
                ? array_in(value)
                : raw_tensor{value.type->kind == kind::boolean ? dtype_of<bool>
                                                               : value.type->number,
                             {},
                             const_cast<void*>(value.object)};
        archive.add(concat({name, ".npy"}), npy_header(array.type, array.shape), array.bytes());
    };
    const schema& type = *to.value.type;
    for (const member& field : type.members) add(field.name, to.value.at(field));
    if (type.kind == kind::map)
        type.each(to.value.object, [&](const void* key, const void* element) {
            add(type.key->get_text(key), {type.element, element});
        });
    archive.finish();
}

inline constexpr file_format npz_format{
    .outline = npz_outline,
    .read = read_npz,
    .write = write_npz,
    .sniff = [](std::string_view bytes) -> std::string_view {
        const bool starts_with_array =
            bytes.starts_with(zip_member_magic) && bytes.substr(0, 300).find(".npy") != bytes.npos;
        return starts_with_array || bytes.starts_with(zip_end_magic) ? "npz" : "";
    },
    .advise = [](std::string_view, const schema&) -> std::string {
        return "it is an .npz archive; declare a struct or a map of tensors, or save each array by "
               "itself with np.save";
    },
};

} // namespace stepbind::detail
