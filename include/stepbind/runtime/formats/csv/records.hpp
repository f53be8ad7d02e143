// Splitting CSV text into records and cells.
#pragma once

#include <stepbind/runtime/formats/csv/conventions.hpp>
#include <stepbind/runtime/formats/read_settings.hpp>

#include <bit>
#include <utility>
#include <vector>

namespace stepbind::detail {

struct csv_cell {
    std::string_view raw; ///< Without its outer quotes.
    bool quoted = false;
    bool has_doubled_quotes = false;

    /// The cell's text, which may be put in `storage`.
    std::string_view text(std::string& storage) const {
        if (!has_doubled_quotes) return raw;
        storage.clear();
        for (std::size_t i = 0; i < raw.size(); i += raw[i] == '"' ? 2U : 1U) storage += raw[i];
        return storage;
    }
};

/// Moves to the first `stop` or control character up to CR, or to within 8 bytes of `end`. Testing
/// eight at once spares a mispredicted branch for each.
[[gnu::always_inline]] inline const char* skip_plain_bytes(const char* text, const char* end,
                                                           char stop) {
    constexpr std::uint64_t ones = 0x0101010101010101;
    const auto below = [](std::uint64_t bytes, std::uint64_t limit) {
        return (bytes - ones * limit) & ~bytes & ones * 0x80;
    };
    for (; std::endian::native == std::endian::little && end - text >= 8; text += 8) {
        const auto word = read_as<std::uint64_t>(text);
        if (const std::uint64_t found =
                below(word, '\r' + 1) | below(word ^ ones * static_cast<unsigned char>(stop), 1);
            found != 0)
            return text + std::countr_zero(found) / 8;
    }
    return text;
}

class csv_records {
public:
    /// A `separator` of '\n' makes each line one cell. It borrows `settings`.
    csv_records(std::string_view text, char separator, const read_settings& settings)
        : has_quotes(settings.quotes.value_or(true)), settings_(&settings), start_(text.data()),
          record_(start_), next_(start_), end_(start_ + text.size()), separator_(separator) {}

    std::vector<csv_cell> cells;
    /// What is wrong with the current record's quotes, if anything.
    std::string_view fault;
    bool has_quotes;          ///< Otherwise a quote is a character like any other.
    std::string_view comment; ///< What starts a line to pass over.

    /// Reads the next record into `cells`; false at the end.
    bool next() {
        cells.clear();
        fault = {};
        while (!comment.empty() && remaining().starts_with(comment) && is_at_comment()) skip_line();
        record_ = next_;
        if (next_ == end_) return false;
        for (;;) {
            cells.emplace_back() = take_cell();
            if (next_ == end_ || *next_ == '\n' || *next_ == '\r') break;
            ++next_;
        }
        skip_line_end();
        // Spaces that align columns may also end a line.
        if (separator_ == ' ' && cells.size() > 1 && !cells.back().quoted &&
            trim(cells.back().raw).empty())
            cells.pop_back();
        return true;
    }

    /// The same, past any blank ones.
    bool next_filled() {
        while (next())
            if (!is_blank()) return true;
        return false;
    }

    void skip_filled(std::size_t count) {
        while (count > 0 && next_filled()) --count;
    }

    void skip_line() {
        next_ += next_line().size();
        skip_line_end();
    }

    /// How many cells there are up to the last that is not empty.
    std::size_t filled_width() const {
        std::size_t width = cells.size();
        while (width > 0 && trim(cells[width - 1].raw).empty()) --width;
        return width;
    }

    /// With `quotes_count`, a row of "" is a row of empty texts rather than a blank one.
    bool is_blank(bool quotes_count = false) const {
        for (const csv_cell& cell : cells)
            if (!trim(cell.raw).empty() || (cell.quoted && quotes_count)) return false;
        return true;
    }

    /// Whether spaces come before a cell, besides its separator.
    bool has_gap() const {
        std::size_t start = 0;
        for (const csv_cell& cell : cells) {
            if (record_text().substr(start).starts_with(' ')) return true;
            const auto end = static_cast<std::size_t>(cell.raw.data() + cell.raw.size() - record_);
            start = std::min(end + (cell.quoted ? 2 : 1), record_text().size());
        }
        return false;
    }

    /// The line on which the current record starts. Counted only when a message needs it.
    std::size_t line() const {
        std::size_t count = first_line_;
        for (const char* c = start_; c != record_; ++c)
            if (*c == '\n' || (*c == '\r' && (c + 1 == end_ || c[1] != '\n'))) ++count;
        return count;
    }

    std::string_view record_text() const { return {record_, next_}; }
    std::string_view remaining() const { return {next_, end_}; }
    char separator() const { return separator_; }
    void set_separator(char separator) { separator_ = separator; }
    void move_to(const char* position) { next_ = position; }
    /// Goes on in another stretch of the file.
    void continue_in(std::string_view text, std::size_t first_line) {
        start_ = record_ = next_ = text.data();
        end_ = start_ + text.size();
        first_line_ = first_line;
    }
    void end_at(const char* position) { end_ = position; }

private:
    std::string_view next_line() const {
        return remaining().substr(0, remaining().find_first_of("\r\n"));
    }

    void skip_line_end() {
        if (next_ == end_) return;
        const char first = *next_++;
        if (first == '\r' && next_ != end_ && *next_ == '\n') ++next_;
    }

    /// A row that starts with a spreadsheet's error is data, whatever starts a comment.
    bool is_at_comment() const {
        std::string_view rest = next_line();
        const std::string_view first = trim(take_until(rest, separator_));
        if (is_error_mark(first) || settings_->lists_as_missing(first)) return false;
        // What looks like two columns could be one, with decimal commas.
        const bool could_be_row =
            separator_ == '\n' ||
            (separator_ == ',' && first == trim(next_line()) && !first.ends_with('#')) ||
            rest.find_first_of("#0123456789") != rest.npos;
        return settings_->comment || !could_be_row || !could_be_error_mark(first) ||
               (separator_ == ' ' && starts_like_comment(first));
    }

    bool ends_cell(const char* c) const {
        return c == end_ || *c == separator_ || *c == '\n' || *c == '\r';
    }
    const char* past_spaces(const char* c) const {
        while (c != end_ && (*c == ' ' || (*c == '\t' && separator_ == ' '))) ++c;
        return c;
    }

    csv_cell take_cell() {
        const char* c = past_spaces(next_);
        if (c != end_ && *c == '"' && has_quotes) return take_quoted(c + 1);
        c = skip_plain_bytes(c, end_, separator_);
        while (!ends_cell(c)) ++c;
        return {{std::exchange(next_, c), c}};
    }

    csv_cell take_quoted(const char* first) {
        csv_cell cell{.raw = {}, .quoted = true};
        const char* c = first;
        for (; c != end_; ++c) {
            if (*c != '"') continue;
            if (c + 1 == end_ || c[1] != '"') break;
            cell.has_doubled_quotes = true;
            ++c;
        }
        cell.raw = {first, c};
        if (c == end_) fault = "a quote is never closed";
        next_ = c == end_ ? c : separator_ == ' ' ? c + 1 : past_spaces(c + 1);
        if (!ends_cell(next_))
            fault = "text follows a closing quote; write a quote inside quotes as \"\"";
        while (!ends_cell(next_)) ++next_;
        return cell;
    }

    const read_settings* settings_;
    const char* start_;
    const char* record_;
    const char* next_;
    const char* end_;
    char separator_;
    std::size_t first_line_ = 1;
};

} // namespace stepbind::detail
