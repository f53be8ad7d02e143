// A whole CSV file to a table or to numbers, on several threads if it is large.
//
// The text is cut into slices at line breaks, in the hope that none is inside a quoted cell. That
// was so if the slice before a cut ends at exactly that place. From the first cut for which it was
// not, one thread reads the rest, so the rows and the errors never depend on the number of threads.
#pragma once

#include <stepbind/runtime/formats/csv/plain_rows.hpp>
#include <stepbind/runtime/formats/from_events.hpp>
#include <stepbind/runtime/formats/table_memory.hpp>
#include <stepbind/runtime/os/parallel.hpp>
#include <stepbind/types/schema_of.hpp>

namespace stepbind::detail {

class csv_reader {
public:
    /// `type` is a table, a tensor or a vector of numbers.
    csv_reader(std::string_view bytes, const schema& type, const read_settings& settings)
        : type_(type), layout_(decode_text(bytes, decoded_, settings.text()), type, settings),
          list_(layout_.row != nullptr ? type : schema_of<std::vector<std::uint8_t>>),
          per_row_(layout_.row != nullptr ? 1 : layout_.row_size) {
        if (settings.footer > 0) layout_.drop_footer();
        text_ = layout_.rows.remaining();
    }

    box read(std::size_t threads = 1) {
        if (list_.resize == nullptr) fail({name_of(*list_.element), " has no default constructor"});
        box rows(list_);
        csv_row_reader reader(layout_);
        reader.check_lines_above();
        std::size_t count = 0;
        if (threads > 1 && list_.element->move_into != nullptr && allows_threads(list_))
            count = read_slices(rows.get(), reader, threads);
        count = read_rest(rows.get(), reader, count);
        list_.resize(rows.get(), count * per_row_);
        return layout_.row != nullptr ? std::move(rows) : as_array(std::move(rows), count);
    }

private:
    static constexpr std::size_t slices_per_thread = 16; ///< So that the threads end together.

    /// What a thread reads in one go, and where it puts the rows.
    struct slice {
        std::string_view text;
        std::size_t room = 0; ///< Its number of lines.
        std::size_t first = 0;
        std::size_t count = 0;
        const char* stopped_at = nullptr; ///< The start of the first record that it left.
    };

    char* row_at(void* rows, std::size_t position) const {
        return static_cast<char*>(list_.data(rows)) + position * layout_.row_size;
    }

    static bool read_row(plain_row_reader& plain, csv_row_reader& reader, const char* limit,
                         void* row) {
        if (reader.records.remaining().data() < limit && plain.try_read(row)) return true;
        if (!reader.next(limit)) return false;
        reader.read(row);
        return true;
    }

    /// Adds to the first `count` rows, and returns how many there are then.
    std::size_t read_rest(void* rows, csv_row_reader& reader, std::size_t count) const {
        const std::size_t at_once =
            1 + (std::size_t{1} << 17) / std::max<std::size_t>(layout_.row_size, 1);
        plain_row_reader plain(layout_, reader);
        for (std::size_t room = count; !reader.records.remaining().empty(); ++count) {
            // Judged by the first rows, and never more than the file has bytes for.
            if (count == room && count == at_once)
                reserve_rows({&list_, rows},
                             per_row_ *
                                 (text_.size() /
                                      ((text_.size() - reader.records.remaining().size()) / count) +
                                  2 * at_once));
            if (count == room)
                list_.resize(rows,
                             (room += std::min(at_once - count % at_once, count + 1)) * per_row_);
            if (!read_row(plain, reader, text_.data() + text_.size(), row_at(rows, count))) break;
        }
        return count;
    }

    std::vector<slice> cut_into_slices(std::size_t threads) const {
        std::vector<slice> slices;
        for (std::string_view rest = text_; !rest.empty();
             rest.remove_prefix(slices.back().text.size()))
            slices.push_back({rest.substr(
                0, std::min(rest.find('\n', text_.size() / threads / slices_per_thread),
                            rest.size() - 1) +
                       1)});
        in_parallel(threads, [&](std::size_t first) {
            for (std::size_t i = first; i < slices.size(); i += threads)
                slices[i].room =
                    1 + count_line_feeds(slices[i].text.substr(0, slices[i].text.size() - 1));
        });
        return slices;
    }

    /// Leaves `reader` where the threads' work ends, and returns how many rows they read.
    std::size_t read_slices(void* rows, csv_row_reader& reader, std::size_t threads) const {
        std::vector<slice> slices = cut_into_slices(threads);
        std::size_t room = 0;
        for (slice& one : slices) one.first = std::exchange(room, room + one.room);
        // A file of blank lines must not take memory for rows.
        if (room * layout_.row_size / 64 > text_.size() || layout_.row_size == 0) return 0;
        reserve_rows({&list_, rows}, room * per_row_);
        char* const start = row_at(rows, 0);
        std::mutex mutex;
        std::size_t taken = 0;
        // Rows are made just before they are filled, while the other threads read.
        const auto take_slice = [&]() -> slice* {
            const std::lock_guard guard(mutex);
            if (taken == slices.size()) return nullptr;
            list_.resize(rows, (slices[taken].first + slices[taken].room) * per_row_);
            return &slices[taken++];
        };
        in_parallel(threads, [&](std::size_t) {
            try {
                while (slice* const one = take_slice()) read_slice(*one, start);
            } catch (...) { // NOLINT(bugprone-empty-catch): the last reader meets it again.
            }
        });

        std::size_t count = 0;
        for (const slice& one : slices) {
            if (one.stopped_at == nullptr || one.text.data() != reader.records.remaining().data())
                break;
            if (count != one.first)
                move_rows(row_at(rows, count), row_at(rows, one.first), one.count);
            count += one.count;
            reader.records.move_to(one.stopped_at);
        }
        return count;
    }

    void move_rows(char* to, char* from, std::size_t count) const {
        if (layout_.row == nullptr) return void(std::memmove(to, from, count * layout_.row_size));
        for (std::size_t at = 0; at < count * layout_.row_size; at += layout_.row_size)
            layout_.row->move_into(to + at, from + at);
    }

    /// It stops before a record that fails, and leaves saying why to the last reader.
    void read_slice(slice& one, char* rows) const noexcept {
        std::size_t count = 0;
        const char* stopped_at = one.text.data();
        try {
            csv_row_reader reader(layout_);
            plain_row_reader plain(layout_, reader);
            reader.records.move_to(stopped_at);
            for (bool has_row = true; has_row && count < one.room;) {
                has_row = read_row(plain, reader, one.text.data() + one.text.size(),
                                   rows + (one.first + count) * layout_.row_size);
                count += has_row ? 1U : 0U;
                if (!reader.has_open_blank()) stopped_at = reader.records.remaining().data();
            }
        } catch (...) { // NOLINT(bugprone-empty-catch)
        }
        one.count = count;
        one.stopped_at = stopped_at;
    }

    /// One column makes one axis, as one row does for a vector.
    box as_array(box numbers, std::size_t count) const {
        const std::size_t width = layout_.fields.size();
        const auto owner = std::make_shared<box>(std::move(numbers));
        const bool has_two_axes = width > 1 && count > (type_.kind == kind::tensor ? 0U : 1U);
        if (has_two_axes && type_.kind != kind::tensor && width == 2 &&
            layout_.rows.separator() == ',')
            fail({"expected one column, found two; declare an sb::tensor, or if the commas are "
                  "decimal marks, add ",
                  layout_.settings.flag("decimal", ",")});
        const dtype number = array_dtype(type_);
        const extents shape = has_two_axes ? extents{count, width} : extents{count * width};
        const raw_tensor array = count > 0
                                     ? raw_tensor{number, shape, list_.data(owner->get()), owner}
                                     : raw_tensor::zeros(number, shape);
        return build(type_, [&](events& out) { out.on_tensor(array); });
    }

    const schema& type_;
    std::string decoded_;
    csv_layout layout_;
    const schema& list_;    ///< What the rows are read into: the table, or bytes.
    std::size_t per_row_;   ///< How many of its elements make a row.
    std::string_view text_; ///< Below the header.
};

} // namespace stepbind::detail
