// A large JSON table, read in pieces on several threads.
//
// A list is cut before text that looks like the start of its first row. If every piece is a valid
// list, each cut was between two rows. If any piece fails, for whatever reason, the caller reads
// the whole text in the plain way, so that values and messages never depend on the pieces.
#pragma once

#include <stepbind/runtime/formats/from_events.hpp>
#include <stepbind/runtime/formats/json/reader.hpp>
#include <stepbind/runtime/formats/table_memory.hpp>
#include <stepbind/runtime/os/parallel.hpp>
#include <stepbind/step/format_extras.hpp>

namespace stepbind::detail {

struct json_settings {
    json_parser fast = nullptr;
    std::size_t threads = 1;
    std::size_t piece_bytes = std::size_t{1} << 20;
    read_settings reading{};
};

class json_pieces {
public:
    json_pieces(const schema& table, bool is_lines, const json_settings& settings)
        : table_(table), is_lines_(is_lines), settings_(settings),
          workers_(allows_threads(table) ? settings.threads : 1) {}

    /// An empty box if a piece failed.
    box read(std::string_view text) {
        std::string_view rest = trim(text);
        if (!is_lines_) {
            if (!rest.starts_with('[') || !rest.ends_with(']')) return {};
            rest = trim(rest.substr(1, rest.size() - 2));
            row_start_ = rest.substr(0, rest.find('"', rest.find('"') + 1) + 1);
        }
        box rows(table_);
        while (!rest.empty()) {
            std::size_t busy = 0;
            for (; busy < workers_.size() && !rest.empty(); ++busy)
                workers_[busy].text = take_piece(rest);
            in_parallel(busy, [&](std::size_t i) { read_piece(workers_[i]); });
            for (const worker& one : std::span(workers_).first(busy)) {
                if (one.has_failed) return {};
                if (rows.ref().count() == 0)
                    reserve_rows({&table_, rows.get()},
                                 one.rows.ref().count() *
                                     (text.size() / std::max<std::size_t>(one.text.size(), 1) + 1));
                table_.each(one.rows.get(), [&](const void*, const void* row) {
                    table_.insert(rows.get(), nullptr, const_cast<void*>(row));
                });
            }
        }
        return rows;
    }

private:
    struct alignas(64) worker {
        std::string_view text;
        box rows;
        std::string as_list;
        std::optional<from_events> filler;
        std::shared_ptr<void> scratch;
        bool has_failed = false;
    };

    std::string_view take_piece(std::string_view& rest) const {
        const std::string_view mark = is_lines_ ? "\n" : row_start_;
        for (std::size_t at = settings_.piece_bytes;
             !mark.empty() && (at = rest.find(mark, at)) != rest.npos; ++at) {
            const std::string_view before = trim(rest.substr(0, at));
            if (!is_lines_ && !before.ends_with("},")) continue;
            rest.remove_prefix(at);
            return before.substr(0, before.size() - (is_lines_ ? 0 : 1));
        }
        return std::exchange(rest, {});
    }

    void read_piece(worker& one) const noexcept {
        const auto parse = [&](std::string_view text, events& out) {
            settings_.fast != nullptr ? settings_.fast(text, out, one.scratch)
                                      : parse_json(text, out);
        };
        try {
            if (one.rows.get() == nullptr) one.rows = box(table_);
            if (!one.filler) one.filler.emplace(settings_.reading);
            one.filler->fill({&table_, one.rows.get()}, [&](events& out) {
                if (is_lines_) return for_each_json_line(one.text, out, parse);
                one.as_list.clear();
                append(one.as_list, {"[", one.text, "]"});
                parse(one.as_list, out);
            });
            one.has_failed = false;
        } catch (...) {
            one.has_failed = true;
        }
    }

    const schema& table_;
    bool is_lines_;
    const json_settings& settings_;
    std::vector<worker> workers_;
    std::string_view row_start_; ///< The first row, up to the end of its first key.
};

} // namespace stepbind::detail
