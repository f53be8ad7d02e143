// Reading any stored table in batches. A format that cannot be read so is one batch.
#pragma once

#include <stepbind/runtime/formats/json/tables.hpp>
#include <stepbind/runtime/formats/parts/folder.hpp>
#include <stepbind/runtime/formats/parts/loading.hpp>
#include <stepbind/runtime/formats/rows/csv_batches.hpp>
#include <stepbind/runtime/formats/rows/json_batches.hpp>

namespace stepbind::detail {

/// The first bytes of a file, to tell its format from.
class head_of_value final : public stored_value {
public:
    explicit head_of_value(stored_value& whole) : head_(window_bytes, 0) {
        format = whole.format;
        head_.resize(whole.read_at(0, head_.data(), head_.size()));
    }
    owned_bytes bytes() override { return {head_, nullptr}; }
    owned_path path() override { return {}; }

private:
    std::string head_;
};

class table_batches final : public batch_reader {
public:
    table_batches(const schema& table, const std::shared_ptr<stored_value>& value,
                  const loader& values)
        : table_(table), values_(values.flagged_for(*value)),
          settings_(values_.settings_for(table, *value)), reader_(open(value)) {}

    value_ref next() override {
        for (;;) {
            value_ref batch = reader_ != nullptr ? reader_->next() : value_ref();
            if (batch.object == nullptr && next_part_ < parts_.parts.size()) {
                reader_ =
                    std::make_unique<part_batches>(table_, parts_.parts[next_part_++], values_);
                continue;
            }
            if (batch.object != nullptr) check_folder_cells({&table_, batch.object}, settings_);
            return {&table_, batch.object};
        }
    }

private:
    class part_batches final : public batch_reader {
    public:
        part_batches(const schema& table, const part& one, const loader& values)
            : table_(table), part_(one), values_(values) {}

        value_ref next() override try {
            if (reader_ == nullptr)
                reader_ = std::make_unique<table_batches>(table_, part_.open(), values_);
            const value_ref batch = reader_->next();
            batch.object != nullptr ? void(count_ += batch.count()) : check_part(part_, {count_});
            return batch;
        } catch (...) {
            rethrow_at({part_.label()});
        }

    private:
        const schema& table_;
        const part& part_;
        const loader& values_;
        std::unique_ptr<batch_reader> reader_;
        std::size_t count_ = 0;
    };

    std::string format_of_file(stored_value& value, bool is_unpacked) const {
        if (value.is_folder() || values_.formats().knows(value.format))
            return detect_format(values_.formats(), value, table_, values_.codecs(), {});
        head_of_value head(value); // This also moves what a pipe holds to a file.
        return detect_format(values_.formats(), is_unpacked ? head : value, table_,
                             values_.codecs(), settings_);
    }

    /// Null for parts, which are opened in turn.
    std::unique_ptr<batch_reader> open(const std::shared_ptr<stored_value>& value,
                                       bool is_unpacked = false) {
        const std::string format = format_of_file(*value, is_unpacked);
        const codec_entry* const codec = values_.codec_for(table_, format);
        if (codec == nullptr && format == "gz" && values_.extras().gzip != nullptr)
            return open(values_.unpacked(*value, settings_), true);
        if (codec == nullptr && format == "parts") {
            parts_ = list_parts(*value);
            check_parts(parts_, false);
            return nullptr;
        }
        std::unique_ptr<batch_reader> reader;
        // A Vineyard object is in memory already, and may have no bytes to stream.
        if (value->lasting_id().empty() && table_.emplace != nullptr && table_.resize != nullptr &&
            (codec == nullptr || codec->by_rows != nullptr))
            reader = open_file(value, format,
                               codec != nullptr ? codec->by_rows(values_.object_of(*codec))
                                                : row_format());
        return reader != nullptr ? std::move(reader)
                                 : std::make_unique<single_batch>(values_.load(table_, *value));
    }

    /// Null if it can only be read whole.
    std::unique_ptr<batch_reader> open_file(const std::shared_ptr<stored_value>& value,
                                            std::string_view format, const row_format& how) const {
        const read_settings settings = values_.settings_for(table_, *value, how.options);
        if (how.read != nullptr) return how.read(table_, value, settings);
        if ((csv_outline.has(format) || text_outline.has(format)) && is_flat_table(table_))
            return std::make_unique<csv_batches>(table_, csv_span{value}, settings);
        if ((format != "json" && !json_lines_outline.has(format)) || !is_plain(table_))
            return nullptr;
        text_window window(value, settings.text(), false);
        const auto is_unclear = [&] {
            std::string_view rest = trim(window.text());
            take_until(rest, '\n');
            return format == "json" && !trim(window.text()).starts_with('[') && rest.empty() &&
                   window.text().size() < limits::streamed_row_bytes / 2;
        };
        while (!window.is_last() && is_unclear()) window.slide_to(window.text().data());
        const bool is_lines = format != "json" || is_json_lines(window.text());
        if (!is_lines && !trim(window.text()).starts_with('[')) return nullptr;
        return std::make_unique<json_batches>(table_, std::move(window), is_lines,
                                              values_.extras().fast_json, settings);
    }

    const schema& table_;
    loader values_;
    read_settings settings_;
    partition parts_;
    std::size_t next_part_ = 0;
    std::unique_ptr<batch_reader> reader_;
};

} // namespace stepbind::detail
