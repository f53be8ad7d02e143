// Loading any value by what the stored file is: through its codec, or a format of the table.
#pragma once

#include <stepbind/runtime/formats/compression.hpp>
#include <stepbind/runtime/formats/detection.hpp>
#include <stepbind/runtime/formats/parts/hive.hpp>
#include <stepbind/runtime/formats/rows/streaming.hpp>
#include <stepbind/runtime/os/workspace.hpp>
#include <stepbind/step/source.hpp>

namespace stepbind::detail {

/// What loaded values still point into. It lives until the step ends.
using keepalive = std::vector<std::shared_ptr<void>>;

/// The extension of what stands for a failed element in a folder. As `.json` it would pass for a
/// file of the user's.
inline constexpr std::string_view gap_format = "stepbind-gap";

class loader {
public:
    /// `label` opens the messages of parts and rows that fail after `load` has returned.
    loader(format_table formats, codec_set codecs, keepalive& kept, std::string label = {})
        : formats_(formats), codecs_(std::move(codecs)), kept_(&kept), label_(std::move(label)) {}

    codec_entries codecs() const { return codecs_.entries; }
    format_table formats() const { return formats_; }
    const void* object_of(const codec_entry& entry) const { return codecs_.object_of(entry); }
    const format_extras& extras() const { return codecs_.extras; }
    const std::string& label() const { return label_; }

    read_settings settings_for(const schema& type, const stored_value& value,
                               const format_options& codec = {}) const {
        read_settings settings(codec);
        const read_flags& declared = extras().reading;
        settings.port = launched_.port.empty() ? declared.port : launched_.port;
        settings.is_own = value.is_own;
        settings.stored_again_as = extras().stored_again_as;
        const bool is_own = !declared.options.empty() && value.is_own();
        for_each_read_option(
            (is_own ? options_for_own_file(declared.options) : declared.options) +
                launched_.options,
            [&](std::string_view option, std::string_view text) { settings.set(option, text); });
        add_folder_cells(settings, type, value);
        return settings;
    }

    /// The same loader, with what `--read` says of `value`. It passes that on to the files inside.
    loader flagged_for(stored_value& value) const {
        loader flagged = *this;
        if (!has_new_flags(value)) return flagged;
        flagged.launched_ = value.reading;
        for_each_read_option(value.reading.options, [&](std::string_view option, std::string_view) {
            if (!has_use_for(value, find_read_option(option).is_for))
                fail({"`", option, "` has no effect on ",
                      value.is_folder() ? "its files" : "a ." + value.format + " file",
                      "; leave out --read ", value.reading.port, ".", option});
        });
        return flagged;
    }

    box load(const schema& type, stored_value& value) const {
        if (value.format == gap_format) {
            if (type.kind == kind::optional) return box(type);
            fail({"it is the gap that a failed element left; take a std::optional"});
        }
        if (has_new_flags(value)) return flagged_for(value).load(type, value);
        if (type.kind == kind::optional && !has_codec(type, codecs(), direction::load))
            return load_into_optional(type, value);
        if (type.kind == kind::rows && !has_codec(type, codecs(), direction::load))
            return streaming_in(codecs_).load(type, value, *this);
        return load_stored(type, value);
    }

    /// Null if the type has none for a file in this format.
    const codec_entry* codec_for(const schema& type, std::string_view format) const {
        for (const codec_entry& entry : codecs())
            if (serves(entry, type, direction::load) && (entry.lists(format) || format.empty()))
                return &entry;
        return nullptr;
    }

    std::shared_ptr<stored_value> unpacked(stored_value& value,
                                           const read_settings& settings) const {
        std::shared_ptr<stored_value> inside =
            extras().gzip->unpack(value.shared_from_this(), settings);
        // A file can be made to unpack to itself.
        if (char start[2]{}; inside->format == "gz" || (inside->read_at(0, start, 2) == 2 &&
                                                        formats_.sniff({start, 2}) == "gz"))
            fail({"it is compressed twice; unpack it once"});
        return inside;
    }

private:
    class codec_host final : public source_host {
    public:
        codec_host(const loader& owner, stored_value& value) : owner_(owner), value_(value) {}

        stored_value& value() override { return value_; }
        read_settings settings(const schema& type) const override {
            return owner_.settings_for(type, value_);
        }
        bool is_folder() const override { return value_.is_folder(); }
        std::string_view bytes() override {
            if (bytes_.owner == nullptr) bytes_ = value_.bytes();
            return bytes_.view;
        }
        owned_path path() override {
            owned_path real = value_.path();
            if (!value_.shown_as.empty()) return named(value_.shown_as, real);
            try {
                return value_.own_name.empty() ? real : named(value_.own_name, real);
            } catch (const error&) {
                return real; // A step must still run where no link can be made.
            }
        }
        raw_tensor measure(std::string_view format) override {
            const file_format* const entry = owner_.formats_.find(format);
            if (entry == nullptr || entry->measure == nullptr)
                fail({"it is not an .npy file, so it has no dtype or shape"});
            return entry->measure(value_);
        }
        void keep(std::shared_ptr<void> owner) override {
            owner_.kept_->push_back(std::move(owner));
        }
        box load(const schema& type, codec_entries codecs) override {
            loader other = owner_;
            other.codecs_ = {codecs, {}, owner_.extras()};
            return other.load(type, value_);
        }
        box read(const schema& type, std::string_view format,
                 const format_options& options) override {
            return owner_.read(type, value_, format, options);
        }

    private:
        /// A path to the same file or folder that ends in `name`.
        owned_path named(const std::string& name, const owned_path& real) const {
            if (name == file_name_of(real.path)) return real;
            check_child_name(name);
            const std::shared_ptr<workspace> links = owner_.links_->get();
            const std::string folder = join(links->path(), links->fresh_name());
            std::string link = join(folder, name);
            make_folders(folder);
            if (::symlink(real.path.c_str(), link.c_str()) != 0) fail_to("create", link);
            return {std::move(link), std::make_shared<keepalive>(keepalive{links, real.owner})};
        }

        const loader& owner_;
        stored_value& value_;
        owned_bytes bytes_;
    };

    bool has_new_flags(const stored_value& value) const {
        return !value.reading.port.empty() && value.reading.port != launched_.port;
    }

    /// Whether a file, or any in a folder, is in a format that such an option is for.
    bool has_use_for(stored_value& value, read_option_info::scope wanted) const {
        using enum read_option_info::scope;
        if (wanted == any_format) return true;
        if (value.is_folder()) {
            const std::vector<std::string> names = value.children();
            return names.empty() ||
                   std::any_of(names.begin(), names.end(), [&](const std::string& name) {
                       return !is_hidden_from_parts(name) &&
                              has_use_for(*open_child(value, name), wanted);
                   });
        }
        const std::string& format = value.format == "gz" ? value.inner_format : value.format;
        return !formats_.knows(format) || csv_outline.has(format) || text_outline.has(format) ||
               (wanted == text && (json_outline.has(format) || json_lines_outline.has(format)));
    }

    box load_stored(const schema& type, stored_value& value) const {
        const read_settings settings = settings_for(type, value);
        const std::string format = detect_format(formats_, value, type, codecs(), settings);
        if (const codec_entry* entry = codec_for(type, format)) {
            codec_host host(*this, value);
            source in(host, format);
            box loaded(type, entry->load(object_of(*entry), in));
            check_folder_cells(loaded.ref(), settings, entry->by_rows == nullptr);
            return loaded;
        }
        if (format == "gz" && extras().gzip != nullptr)
            return load_stored(type, *unpacked(value, settings));
        // Any value may be the only part of a partitioned one.
        if (type.kind == kind::partitioned)
            return formats_.at("parts").read({type, value, format, settings, *this});
        if (!formats_.can_load(type, codecs(), format))
            refuse_format(formats_, format, type, codecs());
        if (type.kind == kind::optional) return load_into_optional(type, value);
        return read(type, value, format, {});
    }

    box read(const schema& type, stored_value& value, std::string_view format,
             const format_options& options) const {
        const read_settings settings = settings_for(type, value, options);
        box loaded = formats_.at(format).read({type, value, format, settings, *this});
        check_folder_cells(loaded.ref(), settings);
        return loaded;
    }

    box load_into_optional(const schema& type, stored_value& value) const {
        box maybe(type);
        if (!holds_null(*type.element, value))
            type.insert(maybe.get(), nullptr, load(*type.element, value).get());
        return maybe;
    }

    bool holds_null(const schema& held, stored_value& value) const {
        if (value.is_folder()) return false;
        const bool goes_by_content =
            value.format.empty() ||
            (!has_codec(held, codecs(), direction::load) && is_valid_format(value.format) &&
             !formats_.knows(value.format));
        for (const file_format& entry : formats_.entries)
            if (entry.is_null != nullptr && (goes_by_content || entry.outline.has(value.format)) &&
                entry.is_null(value.bytes().view))
                return true;
        return false;
    }

    format_table formats_;
    codec_set codecs_;
    keepalive* kept_;
    std::string label_;
    read_flags launched_;
    std::shared_ptr<pin_folder> links_ =
        std::make_shared<pin_folder>(); ///< For values that are shown under other names.
};

} // namespace stepbind::detail
