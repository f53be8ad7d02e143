// One entry in the table of formats, and the questions that the table answers.
#pragma once

#include <stepbind/runtime/formats/extensions.hpp>
#include <stepbind/runtime/formats/read_settings.hpp>
#include <stepbind/runtime/formats/value_writer.hpp>
#include <stepbind/step/format_choice.hpp>

namespace stepbind::detail {

class loader;
class saver;

struct format_input {
    const schema& type;
    stored_value& value;
    std::string_view extension; ///< What the value was found to be.
    const read_settings& settings;
    const loader& nested; ///< Loads the values inside a folder.
};

struct format_output {
    value_ref value;
    value_writer& out; ///< Its `format` is already set.
    const format_options& options;
    const saver& nested; ///< Saves the values inside a folder.
};

/// A file with one of its extensions is never read as anything else. Only `outline` is required.
struct file_format {
    format_outline outline;
    box (*read)(const format_input&) = nullptr;
    void (*write)(const format_output&) = nullptr;
    /// The extension that a file with these bytes would have; empty if it is in another format.
    std::string_view (*sniff)(std::string_view bytes) = nullptr;
    /// Whether these bytes are its spelling of an absent optional.
    bool (*is_null)(std::string_view bytes) = nullptr;
    /// What to do with such a file, which `wanted` cannot load; empty to list what it can.
    std::string (*advise)(std::string_view extension, const schema& wanted) = nullptr;
    /// What `show` prints in a listing, and for the value by itself. Empty for the usual.
    std::string (*summarise)(stored_value&) = nullptr;
    std::string (*show)(stored_value&) = nullptr;
    /// The dtype and shape of the array that a value is, without its elements.
    raw_tensor (*measure)(stored_value&) = nullptr;
};

struct format_table {
    std::span<const file_format> entries;

    /// Null for an extension that says nothing about a file.
    const file_format* find(std::string_view extension) const {
        for (const file_format& entry : entries)
            if (entry.outline.has(extension)) return &entry;
        return nullptr;
    }
    const file_format& at(std::string_view extension) const {
        if (const file_format* entry = find(extension)) return *entry;
        fail({"there is no format ", cite(extension)});
    }
    bool knows(std::string_view extension) const { return find(extension) != nullptr; }

    std::string_view sniff(std::string_view bytes) const {
        for (const file_format& entry : entries)
            if (const std::string_view found = entry.sniff != nullptr ? entry.sniff(bytes) : "";
                !found.empty())
                return found;
        return {};
    }

    /// Whether it writes `type` with this extension, without a codec.
    bool saves(const schema& type, std::string_view extension) const {
        return knows(extension) && at(extension).outline.saves(type);
    }

    /// Whether `type` loads from a file with this extension, with or without its codecs.
    bool can_load(const schema& type, codec_entries codecs, std::string_view extension) const {
        const file_format* entry = find(extension);
        return detail::can_load(type, codecs, extension,
                                entry != nullptr ? std::span(&entry->outline, 1)
                                                 : std::span<const format_outline>());
    }

    /// The format that `path` asks a `type` to be saved in: its extension, or two if it is to be
    /// compressed.
    std::string wanted_at(std::string_view path, const schema& type,
                          const codec_set& codecs) const {
        const std::string inner = inner_format_of(path);
        const bool packs = format_of(path) == "gz" && codecs.extras.gzip != nullptr &&
                           !inner.empty() && !can_save_as(type, codecs.entries, "gz") &&
                           can_save_as(type, codecs.entries, inner);
        return packs ? inner + ".gz" : format_of(path);
    }

    /// Whether a file with this extension can hold `type` without misleading its readers.
    bool can_save_as(const schema& type, codec_entries codecs, std::string_view extension) const {
        if (type.kind == kind::rows) return can_save_as(*type.element, codecs, extension);
        const std::string_view own = saved_format(type, codecs);
        if (extension == own) return true;
        if (same_type(without_optional(type), schema_of<directory>))
            return !promises_a_file(extension);
        bool is_only_loaded = false;
        for (const codec_entry& entry : codecs) {
            if (!serves(entry, type, direction::save) &&
                !serves(entry, without_optional(type), direction::save))
                continue;
            if (entry.format == extension || entry.format.empty()) return true;
            is_only_loaded = is_only_loaded || (entry.lists(extension) &&
                                                usual_spelling(extension) != usual_spelling(own));
        }
        if (!knows(extension))
            return !is_only_loaded && !misleads(extension, own) &&
                   !(promises_a_format(extension) && is_folder_format(own));
        if (type.kind == kind::partitioned) return extension == saved_format(*type.element, codecs);
        const bool unwraps =
            type.kind == kind::optional && !has_codec(type, codecs, direction::save);
        return unwraps ? can_save_as(*type.element, codecs, extension)
                       : saves(without_optional(type), extension);
    }
};

} // namespace stepbind::detail
