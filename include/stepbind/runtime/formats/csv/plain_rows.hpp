// Most rows are plain: one line, with the right number of cells and a number in one of them. This
// reads those in one pass, and leaves any other to `csv_row_reader`, which also words every
// refusal.
#pragma once

#include <stepbind/runtime/formats/csv/plain_numbers.hpp>
#include <stepbind/runtime/formats/csv/row_reader.hpp>

namespace stepbind::detail {

class plain_row_reader {
public:
    plain_row_reader(const csv_layout& layout, csv_row_reader& careful)
        : layout_(layout), careful_(careful), separator_(layout.rows.separator()),
          columns_(layout.row_cells) {
        const read_settings& settings = layout.settings;
        for (std::size_t i = layout.header.names.size(); i < columns_.size(); ++i)
            columns_[i].is = cell_kind::empty;
        for (const csv_field& field : layout.fields) {
            if (field.column == no_column) {
                unmatched_.push_back(field.declared);
                continue;
            }
            const schema& type = without_optional(*field.type);
            const bool is_optional = field.type->kind == kind::optional;
            has_numbers_ = has_numbers_ || type.kind == kind::number;
            const bool is_as_written =
                !settings.missing &&
                (type.kind == kind::number ? settings.currency.empty()
                                           : !layout.header.padded && !settings.trims);
            columns_[field.column] = {is_as_written ? cell_kind_of(type) : cell_kind::other,
                                      is_optional, type.kind == kind::number, &field};
        }
    }

    /// Reads the record that the careful reader is at, if it is a plain row. Otherwise `row` may be
    /// half filled.
    bool try_read(void* row) {
        csv_records& records = careful_.records;
        const std::string_view text = records.remaining();
        if (!has_numbers_ || text.empty() || careful_.has_open_blank() || text[0] == '#' ||
            (!records.comment.empty() && text.starts_with(records.comment)) ||
            (text[0] == separator_ && layout_.header.names[0].empty()))
            return false;
        const char* next = text.data();
        const char* const end = next + text.size();
        bool has_number = false;
        for (const column& one : columns_) {
            if (&one != columns_.data() && *next++ != separator_) return false;
            if (end - next < plain_number_reach) return false;
            const char* after = take_number(one, next, row);
            has_number = has_number || after != nullptr;
            if (after == nullptr && (after = take_cell(one, next, end, row, has_number)) == nullptr)
                return false;
            next = after;
        }
        next += next[0] == '\r' && next[1] == '\n' ? 1 : 0;
        if (*next != '\n' || !has_number) return false;
        if (!unmatched_.empty() && !try_fill_unmatched(row)) return false;
        records.move_to(next + 1);
        return true;
    }

private:
    enum class cell_kind : std::uint8_t {
        unused,
        empty,
        int32,
        int64,
        float32,
        float64,
        text,
        other
    };

    struct column {
        cell_kind is = cell_kind::unused;
        bool is_optional = false;
        bool is_number = false;
        const csv_field* field = nullptr;
    };

    cell_kind cell_kind_of(const schema& type) {
        if (type.kind == kind::text) return cell_kind::text;
        if (type.kind != kind::number || std::endian::native != std::endian::little)
            return cell_kind::other;
        if (type.number == dtype_of<std::int32_t>) return cell_kind::int32;
        if (type.number == dtype_of<std::int64_t>) return cell_kind::int64;
        if (type.number.family != 'f' ||
            (decimal_ = careful_.record_reader.cells.plain_decimal()) == 0 ||
            decimal_ == separator_)
            return cell_kind::other;
        return type.number.size == 4 ? cell_kind::float32 : cell_kind::float64;
    }

    [[gnu::always_inline]] static slot slot_of(const column& one, void* row) {
        return one.is_optional ? one.field->in(row).engaged() : one.field->in(row);
    }

    bool ends_cell(char c) const { return c == separator_ || c == '\n' || c == '\r'; }

    template <class Number>
    [[gnu::always_inline]] const char* take(const column& one, const char* text, void* row) const {
        Number value{};
        text = take_plain(text, decimal_, value);
        return text != nullptr && ends_cell(*text) && write_as(slot_of(one, row).object, value)
                   ? text
                   : nullptr;
    }

    /// Both return where the cell ends, or null.
    [[gnu::always_inline]] const char* take_number(const column& one, const char* text,
                                                   void* row) const {
        if (one.is == cell_kind::float64) return take<double>(one, text, row);
        if (one.is == cell_kind::int64) return take<std::int64_t>(one, text, row);
        if (one.is == cell_kind::int32) return take<std::int32_t>(one, text, row);
        return one.is == cell_kind::float32 ? take<float>(one, text, row) : nullptr;
    }

    [[gnu::always_inline]] const char* take_cell(const column& one, const char* text,
                                                 const char* end, void* row, bool& has_number) {
        const bool is_quoted = *text == '"' && careful_.records.has_quotes;
        const char* const start = text + (is_quoted ? 1 : 0);
        const char* const stop = skip_plain_bytes(start, end, is_quoted ? '"' : separator_);
        if (*text == ' ' || end - stop < 4 || (is_quoted && *stop != '"')) return nullptr;
        const char* const after = stop + (is_quoted ? 1 : 0);
        const std::string_view raw(start, stop);
        if (!ends_cell(*after) ||
            (raw.empty() ? is_quoted || separator_ == ' ' : one.is == cell_kind::empty))
            return nullptr;
        if (one.field == nullptr) return after;
        if (one.is == cell_kind::text && !raw.empty() && raw[0] != '\'' &&
            !(one.is_optional && raw == "NA")) {
            const slot target = slot_of(one, row);
            target.type->set_text(target.object, raw);
            return after;
        }
        has_number = has_number || (one.is_number && starts_like_number(raw));
        return read_carefully(one, {raw, is_quoted}, row) ? after : nullptr;
    }

    bool read_carefully(const column& one, const csv_cell& cell, void* row) try {
        // Whether such a cell is missing can depend on the others in its row.
        if (!one.is_number && one.is_optional &&
            (trim(cell.raw) == "NA" || (cell.quoted && layout_.settings.missing)))
            return false;
        careful_.record_reader.cells.read(*one.field, one.field->in(row), cell, {});
        return true;
    } catch (const error&) {
        return false;
    }

    bool try_fill_unmatched(void* row) const try {
        for (const member* field : unmatched_) fill_unmatched(*field, row, layout_.settings);
        return true;
    } catch (const error&) {
        return false;
    }

    const csv_layout& layout_;
    csv_row_reader& careful_;
    char separator_;
    char decimal_ = 0;
    bool has_numbers_ = false;
    std::vector<column> columns_;
    std::vector<const member*> unmatched_;
};

} // namespace stepbind::detail
