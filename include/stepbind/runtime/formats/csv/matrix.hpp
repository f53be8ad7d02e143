// A file of nothing but numbers, as `np.savetxt` writes, to a tensor or a vector.
#pragma once

#include <stepbind/runtime/formats/array_from_events.hpp>
#include <stepbind/runtime/formats/csv/numbers.hpp>
#include <stepbind/runtime/formats/csv/records.hpp>
#include <stepbind/runtime/formats/read_settings.hpp>

namespace stepbind::detail {

class matrix_reader {
public:
    matrix_reader(std::string_view text, const read_settings& settings)
        : settings_(settings), records_(text, '\n') {
        records_.comment = settings.comment ? std::string_view(*settings.comment) : "#";
        records_.set_separator(find_separator());
        if (settings.footer > 0)
            fail({"the option `footer` is for tables; make the footer a comment"});
    }

    /// One column makes one axis, as one row does for a vector.
    raw_tensor read(const schema& type) {
        array_from_events numbers(array_dtype(type));
        std::size_t rows = 0;
        std::size_t width = 0;
        std::size_t names = 0;
        numbers.begin_list();
        for (std::size_t seen = 0, skipped = 0; next_row(); ++seen) {
            if (seen == 0 && is_header()) {
                names = records_.cells.size();
                continue;
            }
            if (skipped++ < settings_.skip) continue;
            if (rows++ == 0) width = records_.cells.size();
            // One name may have spaces in it.
            if (names > 0 && names != width && (width > 1 || records_.separator() != ' '))
                fail({"line ", records_.line(), " has ", width, " numbers, where the header has ",
                      names, names > 1 ? " names" : " name"});
            if (records_.cells.size() != width)
                fail({"line ", records_.line(), " has ", records_.cells.size(),
                      " numbers, where the first row has ", width});
            for (const csv_cell& cell : records_.cells) read_cell(trim(cell.raw), numbers);
        }
        numbers.end_list();
        raw_tensor array = numbers.finish();
        if (width > 1 && (rows > 1 || type.kind == kind::tensor)) array.shape = {rows, width};
        return array;
    }

private:
    char find_separator() const {
        if (settings_.separator != 0) return settings_.separator;
        csv_records lines = records_;
        lines.has_quotes = false;
        while (lines.next() && lines.is_blank()) continue;
        for (const char separator : {';', '\t', ','})
            if (contains(lines.record_text(), separator) && separator != settings_.decimal)
                return separator;
        return ' ';
    }

    bool next_row() {
        while (records_.next()) {
            if (!records_.fault.empty()) fail({"line ", records_.line(), ": ", records_.fault});
            if (records_.separator() == ' ' && trim(records_.cells.back().raw).empty())
                records_.cells.pop_back();
            if (!trim(records_.record_text()).empty() ||
                (records_.separator() == '\t' && records_.cells.size() > 1))
                return true;
        }
        return false;
    }

    bool is_header() const {
        if (settings_.header) return *settings_.header;
        bool has_number = false;
        bool counts_up = records_.cells.size() > 1;
        for (std::size_t i = 0; i < records_.cells.size(); ++i) {
            const std::string_view text = trim(records_.cells[i].raw);
            has_number = has_number || text.empty() || !is_letter(text[0]) || parse_number(text) ||
                         is_missing_mark(text);
            counts_up = counts_up && text == concat({i});
        }
        if (counts_up)
            fail({"line ", records_.line(),
                  " could be numbers, or the names that pandas gives columns; add ",
                  settings_.flag("header", "false"), " or ", settings_.flag("header", "true")});
        return !has_number;
    }

    void read_cell(std::string_view text, events& numbers) {
        try {
            if (settings_.lists_as_missing(text)) text = "NaN";
            if (settings_.decimal != 0 && normalise_number(text, settings_.decimal, plain_))
                text = plain_;
            if (settings_.lists_as_missing(text, true)) text = "NaN";
            if (settings_.decimal == 0 && (contains(text, ',') || (records_.separator() == ';' &&
                                                                   decimal_evidence(text) == '?')))
                fail({"in ", cite(text), " the mark could be decimal or group thousands; add ",
                      settings_.flag("decimal", "."), " or ", settings_.flag("decimal", ",")});
            const std::optional<number> value = parse_number(text);
            if (!value) fail({"expected a number, found ", cite(text)});
            numbers.on_number(*value);
        } catch (...) {
            rethrow_at({"line ", records_.line()});
        }
    }

    const read_settings& settings_;
    csv_records records_;
    std::string plain_;
};

} // namespace stepbind::detail
