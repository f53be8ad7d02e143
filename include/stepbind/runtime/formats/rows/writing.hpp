// Writing a table row by row, in the format that a whole one would be saved in.
#pragma once

#include <stepbind/runtime/formats/csv/writer.hpp>
#include <stepbind/runtime/formats/json/writer.hpp>
#include <stepbind/runtime/formats/saver.hpp>

namespace stepbind::detail {

/// Writes what `write_json` or `write_json_lines` would for the whole table.
class json_row_writer final : public row_writer {
public:
    json_row_writer(const schema& row, value_writer& target)
        : row_(row), is_lines_(target.format != "json"), text_(target) {
        if (!is_lines_) text_.put('[');
    }

    void add(const void* row) override {
        if (!is_lines_ && count_ > 0) text_.put(',');
        try {
            json_writer out(text_);
            to_events(out).send({&row_, row});
        } catch (...) {
            rethrow_at({"row ", count_});
        }
        if (is_lines_) text_.put('\n');
        ++count_;
    }
    void finish() override {
        if (!is_lines_) text_.put("]\n");
        text_.flush();
    }

private:
    const schema& row_;
    bool is_lines_;
    output_buffer text_;
    std::size_t count_ = 0;
};

class table_writer {
public:
    table_writer(const schema& table, value_writer& target, std::string_view wanted,
                 const saver& values) {
        if (target.has_native_tables()) return;
        if (wanted.ends_with(".gz")) {
            packed_ = values.own_codecs().extras.gzip->pack(target);
            wanted = stem_of(wanted);
        }
        const codec_entry* const codec = values.codec_for(table, wanted);
        if (codec != nullptr && codec->by_rows == nullptr) return;
        row_format how =
            codec != nullptr ? codec->by_rows(values.own_codecs().object_of(*codec)) : row_format();
        how.options.raw = how.options.raw || values.own_codecs().extras.writes_raw;
        value_writer& out = packed_ != nullptr ? *packed_ : target;
        out.format = codec != nullptr                        ? codec->format
                     : values.formats().saves(table, wanted) ? wanted
                                                             : saved_format(table, values.codecs());
        if (how.write != nullptr)
            rows_ = how.write(table, out);
        else if (csv_outline.has(out.format) || text_outline.has(out.format))
            rows_ = std::make_unique<csv_writer>(*table.element, out, how.options);
        else if (json_outline.has(out.format) || json_lines_outline.has(out.format))
            rows_ = std::make_unique<json_row_writer>(*table.element, out);
    }

    /// False if the format or the store takes only whole tables.
    explicit operator bool() const { return rows_ != nullptr; }

    void add(const void* row) { rows_->add(row); }
    void finish() {
        rows_->finish();
        if (packed_ != nullptr) packed_->close();
    }

private:
    std::shared_ptr<value_writer> packed_;
    std::unique_ptr<row_writer> rows_;
};

} // namespace stepbind::detail
