// A CSV file of any size, a few rows at a time. What only the whole file can tell, such as its
// decimal mark, is found by a second reading.
#pragma once

#include <stepbind/runtime/formats/csv/plain_rows.hpp>
#include <stepbind/runtime/formats/rows/text_window.hpp>
#include <stepbind/values/row_store.hpp>

#include <deque>

namespace stepbind::detail {

/// A file, and the stretch of its decoded text that holds its rows.
struct csv_span {
    std::shared_ptr<stored_value> value;
    std::size_t read_size = window_bytes;
    text_encoding encoding{};
    std::size_t start = 0;
    std::size_t end = SIZE_MAX;
};

/// The text up to the last line end that is certain to be one.
constexpr std::string_view whole_lines(std::string_view text) {
    if (text.ends_with('\r')) text.remove_suffix(1);
    return text.substr(0, text.find_last_of("\r\n") + 1);
}

/// Keeps some records supplied with whole lines.
class csv_feed {
public:
    csv_feed(const csv_span& span, csv_records& records)
        : span_(span), window_(span.value, span.encoding, true, span.read_size), records_(records) {
        while (window_.offset_of(window_.text().data()) + window_.text().size() <= span.start &&
               !window_.is_last())
            window_.slide_to(window_.text().data());
        show();
        records_.move_to(window_.text().data() + span.start);
    }

    std::size_t offset() const { return window_.offset_of(records_.remaining().data()); }

    /// The advice on a refused row looks at those below it.
    bool has_enough_ahead() const {
        return is_last_ || records_.remaining().size() >= span_.read_size / 4;
    }

    /// Calls `move` to move to a record before the limit that it is given, until that gives a whole
    /// one. False at the end of the file.
    bool advance(function_ref<bool(const char* limit)> move) {
        for (;;) {
            if (!has_enough_ahead()) slide_to(records_.remaining().data());
            const bool found = move(records_.remaining().data() + records_.remaining().size());
            const bool is_cut = found && !records_.fault.empty() && records_.remaining().empty();
            if (is_last_ || (found && !is_cut)) return found;
            slide_to(found ? records_.record_text().data() : records_.remaining().data());
        }
    }

private:
    void slide_to(const char* position) {
        window_.slide_to(position);
        show();
    }

    void show() {
        const std::string_view text = window_.text();
        const std::size_t left = span_.end - window_.offset_of(text.data());
        is_last_ = window_.is_last() || left <= text.size();
        records_.continue_in(is_last_ ? text.substr(0, left) : whole_lines(text),
                             window_.line_at(text.data()));
    }

    const csv_span& span_;
    text_window window_;
    csv_records& records_;
    bool is_last_ = false;
};

/// A layout that is found in the head of a file.
class streamed_layout final : public csv_layout {
public:
    csv_span span;

    streamed_layout(std::string_view head, csv_span file, const schema& table,
                    const read_settings& given)
        : csv_layout(head, table, given), span(std::move(file)) {
        span.start = static_cast<std::size_t>(rows.remaining().data() - head.data());
    }

    void find_footer() {
        std::deque<std::size_t> ends{span.start};
        csv_records records = rows;
        csv_feed feed(span, records);
        while (feed.advance([&](const char*) { return records.next(); })) {
            if (!records.is_blank()) ends.push_back(feed.offset());
            if (ends.size() - 1 > settings.footer) ends.pop_front();
        }
        span.end = ends.front();
    }

private:
    bool any_row(function_ref<bool(const csv_records&)> test) const override {
        csv_records records = rows;
        for (csv_feed feed(span, records);
             feed.advance([&](const char*) { return records.next(); });)
            if (test(records)) return true;
        return false;
    }
};

class csv_batches final : public batch_reader {
public:
    csv_batches(const schema& table, const csv_span& file, read_settings settings)
        : table_(table), settings_(std::move(settings)), layout_(find_layout(file)),
          reader_(*layout_), feed_(layout_->span, reader_.records), batch_(table) {
        reader_.check_lines_above();
    }

    value_ref next() override {
        if (has_ended_) return {};
        table_.clear(batch_.get());
        const std::size_t start = feed_.offset();
        for (std::size_t count = 0;
             !has_ended_ &&
             feed_.offset() - start + count * table_.element->size < layout_->span.read_size;
             ++count) {
            void* const row = table_.emplace(batch_.get());
            if (feed_.has_enough_ahead() && plain_.try_read(row)) continue;
            has_ended_ = !feed_.advance([&](const char* limit) { return reader_.next(limit); });
            has_ended_ ? table_.resize(batch_.get(), count) : reader_.read(row);
        }
        return batch_.ref();
    }

private:
    /// Reads a head that has every line in which a header is looked for, and some rows.
    std::unique_ptr<streamed_layout> find_layout(csv_span file) {
        file.encoding = settings_.text();
        constexpr std::size_t enough_bytes = std::size_t{4} << 20;
        for (text_window window(file.value, file.encoding, true, file.read_size);;
             window.slide_to(window.text().data())) {
            head_ = window.is_last() ? window.text() : whole_lines(window.text());
            if (!window.is_last() && (head_.size() < enough_bytes || settings_.title > 0) &&
                window.line_at(window.text().data() + head_.size()) <
                    4 * limits::csv_rows_above_header + settings_.title)
                continue;
            auto layout = std::make_unique<streamed_layout>(head_, file, table_, settings_);
            if (!window.is_last() && layout->rows.remaining().empty()) continue;
            if (settings_.footer > 0) layout->find_footer();
            return layout;
        }
    }

    const schema& table_;
    read_settings settings_;
    std::string head_;
    std::unique_ptr<streamed_layout> layout_;
    csv_row_reader reader_;
    plain_row_reader plain_{*layout_, reader_};
    csv_feed feed_;
    box batch_;
    bool has_ended_ = false;
};

} // namespace stepbind::detail
