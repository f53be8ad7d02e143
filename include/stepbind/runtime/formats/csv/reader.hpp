// A whole CSV file to a vector of structs, on several threads if it is large.
//
// The text is cut into shares at line breaks, in the hope that none is inside a quoted cell. That
// was so if the share before a cut ends at exactly that place. From the first cut for which it was
// not, one thread reads the rest, so the rows and the errors never depend on the number of threads.
#pragma once

#include <stepbind/runtime/formats/csv/row_reader.hpp>
#include <stepbind/runtime/formats/table_memory.hpp>
#include <stepbind/runtime/os/parallel.hpp>
#include <stepbind/runtime/text/encoding.hpp>

namespace stepbind::detail {

class csv_reader {
public:
    csv_reader(std::string_view bytes, const schema& table, const read_settings& settings)
        : table_(table),
          layout_(decode_text(bytes, decoded_, settings.text()), *table.element, settings) {
        if (settings.footer > 0) layout_.drop_footer();
        layout_.warn_of_header();
        text_ = layout_.found.records.remaining();
    }

    box read(std::size_t threads = 1) {
        if (!table_.creatable || table_.emplace == nullptr)
            fail({name_of(layout_.row), " has no default constructor"});
        box rows(table_);
        csv_row_reader reader(layout_);
        if (threads > 1 && can_share_out()) read_shares(rows.get(), reader, threads);
        const std::size_t bytes = reader.records.remaining().size();
        const bool is_first = rows.ref().count() == 0;
        for (std::size_t count = 0; reader.next(text_.data() + text_.size());) {
            reader.read(table_.emplace(rows.get()));
            // Judged by the first rows, and never more than the file has bytes for.
            if (++count == sample_rows && is_first)
                reserve_rows({&table_, rows.get()},
                             bytes / ((bytes - reader.records.remaining().size()) / sample_rows) +
                                 sample_rows);
        }
        reader.warn_of_omissions();
        return rows;
    }

private:
    static constexpr std::size_t sample_rows = 4096;
    static constexpr std::size_t shares_per_thread = 16; ///< So that the threads end together.

    /// What a thread reads in one go, and where it puts the rows.
    struct share {
        std::string_view text;
        std::size_t room = 0; ///< Its number of lines.
        std::size_t first = 0;
        std::size_t count = 0;
        const char* stopped_at = nullptr; ///< The start of the first record that it left.
        csv_omissions omitted{};
    };

    bool can_share_out() const {
        return table_.resize != nullptr && layout_.row.move_into != nullptr &&
               allows_threads(table_);
    }

    /// Leaves `reader` where the threads' work ends.
    void read_shares(void* rows, csv_row_reader& reader, std::size_t threads) const {
        std::vector<share> shares;
        for (std::string_view rest = text_; !rest.empty();
             rest.remove_prefix(shares.back().text.size()))
            shares.push_back({rest.substr(
                0, std::min(rest.find('\n', text_.size() / threads / shares_per_thread),
                            rest.size() - 1) +
                       1)});
        in_parallel(threads, [&](std::size_t first) {
            for (std::size_t i = first; i < shares.size(); i += threads) {
                const std::string_view text = shares[i].text;
                shares[i].room =
                    1 + static_cast<std::size_t>(std::count(text.begin(), text.end() - 1, '\n'));
            }
        });
        std::size_t room = 0;
        for (share& one : shares) one.first = std::exchange(room, room + one.room);
        // A file of blank lines must not take memory for rows.
        if (room * layout_.row.size / 64 > text_.size()) return;
        reserve_rows({&table_, rows}, room);
        char* const start = static_cast<char*>(table_.data(rows));
        std::mutex mutex;
        std::size_t taken = 0;
        // Rows are made just before they are filled, while the other threads read.
        const auto take_share = [&]() -> share* {
            const std::lock_guard guard(mutex);
            if (taken == shares.size()) return nullptr;
            table_.resize(rows, shares[taken].first + shares[taken].room);
            return &shares[taken++];
        };
        in_parallel(threads, [&](std::size_t) {
            try {
                while (share* const one = take_share()) read_share(*one, start);
            } catch (...) { // NOLINT(bugprone-empty-catch): the last reader meets it again.
            }
        });

        std::size_t count = 0;
        for (const share& one : shares) {
            if (one.stopped_at == nullptr || one.text.data() != reader.records.remaining().data())
                break;
            for (std::size_t i = 0; i < one.count && count != one.first; ++i)
                layout_.row.move_into(start + (count + i) * layout_.row.size,
                                      start + (one.first + i) * layout_.row.size);
            count += one.count;
            reader.records.move_to(one.stopped_at);
            reader.omitted.blank_rows += one.omitted.blank_rows;
            reader.omitted.headers += one.omitted.headers;
            reader.omitted.near_headers += one.omitted.near_headers;
        }
        table_.resize(rows, count);
    }

    /// It stops before a record that fails, and leaves saying why to the last reader.
    void read_share(share& one, char* rows) const noexcept {
        std::size_t count = 0;
        const char* stopped_at = one.text.data();
        csv_omissions omitted;
        try {
            csv_row_reader reader(layout_);
            reader.records.move_to(stopped_at);
            for (bool has_row = true; has_row && count < one.room;) {
                has_row = reader.next(one.text.data() + one.text.size());
                if (has_row) reader.read(rows + (one.first + count) * layout_.row.size);
                count += has_row ? 1U : 0U;
                stopped_at = reader.records.remaining().data();
                omitted = reader.omitted;
            }
        } catch (...) { // NOLINT(bugprone-empty-catch)
        }
        one.count = count;
        one.stopped_at = stopped_at;
        one.omitted = omitted;
    }

    const schema& table_;
    std::string decoded_;
    csv_layout layout_;
    std::string_view text_; ///< Below the header.
};

} // namespace stepbind::detail
