// A file's rows as structs. It decodes only the columns that the struct has.
#pragma once

#include <stepbind/arrow/file_reader.hpp>
#include <stepbind/arrow/from_columns.hpp>
#include <stepbind/runtime/formats/json/reader.hpp>
#include <stepbind/runtime/formats/table_memory.hpp>
#include <stepbind/values/row_store.hpp>

namespace stepbind::detail {

/// A named index of evenly spaced integers, which pandas keeps only in a file's metadata.
struct pandas_range {
    std::string name;
    std::int64_t start = 0, stop = 0, step = 1;

    static std::optional<pandas_range> in(const arrow::Schema& columns) {
        if (columns.metadata() == nullptr || !columns.metadata()->Contains("pandas")) return {};
        document recorded;
        try {
            recorded = parse_document(require(columns.metadata()->Get("pandas")));
        } catch (const error&) {
            return {}; // Damaged metadata does not affect the columns.
        }
        for (const document& index : recorded["index_columns"].items())
            if (pandas_range found{index["name"].text()};
                index["name"] && parse_all(index["start"].text(), found.start) &&
                parse_all(index["stop"].text(), found.stop) &&
                parse_all(index["step"].text(), found.step) && found.step != 0)
                return found;
        return {};
    }

    bool has_ended() const { return step > 0 ? start >= stop : start <= stop; }

    std::shared_ptr<arrow::Array> take(std::int64_t count) {
        arrow::Int64Builder values;
        for (; count > 0; --count) {
            if (has_ended()) refuse();
            require(values.Append(start));
            if (__builtin_add_overflow(start, step, &start)) start = stop;
        }
        return require(values.Finish());
    }

    [[noreturn]] void refuse() const {
        fail({"pandas recorded the index ", cite(name),
              " for another number of rows; call reset_index() before you save the frame"});
    }
};

class arrow_row_reader final : public batch_reader {
public:
    arrow_row_reader(const schema& table, std::shared_ptr<arrow::io::RandomAccessFile> file,
                     read_settings settings)
        : table_(table), row_(*table.element), settings_(std::move(settings)),
          file_(std::move(file), settings_), index_(pandas_range::in(*file_.columns())),
          rows_(table) {
        std::vector<std::string> names = file_.columns()->field_names();
        const std::size_t stored = names.size();
        if (index_ && !add_index_name(row_, names, index_->name, settings_)) index_.reset();
        const field_match match(row_, std::move(names), settings_);
        match.require(named_by::columns);
        positions_ = match.columns;
        std::vector<int> fields;
        for (const std::size_t column : positions_)
            if (column < stored) fields.push_back(static_cast<int>(column));
        for (const int field : fields) refuse_period(*file_.columns()->field(field));
        std::sort(fields.begin(), fields.end());
        for (std::size_t& column : positions_)
            if (column < stored)
                column = static_cast<std::size_t>(
                    std::find(fields.begin(), fields.end(), static_cast<int>(column)) -
                    fields.begin());
            else if (column == stored)
                column = index_column;
        file_.select(fields, true);
    }

    value_ref next() override {
        table_.clear(rows_.get());
        file_.budget().forget_copies();
        return append_some(rows_.get()) ? rows_.ref() : value_ref();
    }

    box read_all() && {
        // A damaged file may claim any number.
        constexpr std::int64_t most_trusted = std::int64_t{1} << 24;
        reserve_rows({&table_, rows_.get()}, static_cast<std::size_t>(std::clamp<std::int64_t>(
                                                 file_.count(), 0, most_trusted)));
        while (append_some(rows_.get())) continue;
        return std::move(rows_);
    }

private:
    static constexpr std::size_t index_column = no_column - 1;

    /// pandas stores one as the number of periods since 1970.
    static void refuse_period(const arrow::Field& column) {
        if (column.HasMetadata() &&
            column.metadata()->Get("ARROW:extension:name").ValueOr("") == "pandas.period")
            fail({"the column ", cite(column.name()),
                  " holds pandas' periods; convert them with .dt.to_timestamp(), or to numbers"});
    }

    void fill(const member& field, const arrow::Array& column) {
        read_column(column, field, added_, done_, cell_, file_.budget());
    }

    /// Few enough rows to stay in the cache while each column is filled in. False at the end.
    bool append_some(void* table) {
        constexpr std::int64_t most_rows = 4096;
        while (batch_ == nullptr || batch_->num_rows() == 0) {
            if ((batch_ = file_.next()) != nullptr) continue;
            if (index_ && !index_->has_ended()) index_->refuse();
            return false;
        }
        const std::shared_ptr<arrow::RecordBatch> some = batch_->Slice(0, most_rows);
        batch_ = batch_->Slice(some->num_rows());
        const std::size_t first = table_.count(table);
        added_.resize(static_cast<std::size_t>(some->num_rows()));
        file_.budget().spend_on_copies(added_.size() * row_.size);
        table_.resize(table, first + added_.size());
        for (std::size_t i = 0; i < added_.size(); ++i)
            added_[i] = static_cast<char*>(table_.data(table)) + (first + i) * row_.size;
        for (std::size_t i = 0; i < positions_.size(); ++i) {
            const member& field = row_.members[i];
            if (positions_[i] == index_column)
                fill(field, *index_->take(some->num_rows()));
            else if (positions_[i] != no_column)
                fill(field, *some->column(static_cast<int>(positions_[i])));
            else
                for (void* row : added_) fill_unmatched(field, row, settings_);
        }
        done_ += added_.size();
        return true;
    }

    const schema& table_;
    const schema& row_;
    read_settings settings_;
    arrow_file_reader file_;
    std::optional<pandas_range> index_;
    std::vector<std::size_t> positions_; ///< Of each field's column, among those that are read.
    std::shared_ptr<arrow::RecordBatch> batch_; ///< What is left of the last one.
    std::vector<void*> added_;
    std::size_t done_ = 0;
    box rows_;
    from_events cell_{settings_};
};

} // namespace stepbind::detail
