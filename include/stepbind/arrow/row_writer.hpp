// Writing structs to an Arrow or Parquet file, in batches.
#pragma once

#include <stepbind/arrow/file_writer.hpp>
#include <stepbind/arrow/to_columns.hpp>
#include <stepbind/step/row_format.hpp>

namespace stepbind::detail {

/// About how many bytes of text and elements a value holds.
inline std::size_t weight_of(value_ref value) {
    const schema& type = *value.type;
    if (type.kind == kind::text) return 4 + type.get_text(value.object).size();
    if (is_array(type)) return value.count() * type.element->size;
    std::size_t total = is_scalar(type) ? type.size : 0;
    for (const member& field : type.members) total += weight_of(value.at(field));
    if (has_element(type))
        type.each(value.object, [&](const void* key, const void* element) {
            total += weight_of({type.element, element}) +
                     (key != nullptr ? weight_of({type.key, key}) : 0);
        });
    return total;
}

/// Tells when to end a batch: soon enough that its rows stay in the cache, and that no column
/// nears Arrow's limit of 2 GiB.
class batch_gauge {
public:
    explicit batch_gauge(const schema& row) : row_(row) {}

    bool is_full_with(const void* row) {
        for (const member& field : row_.members)
            bytes_ +=
                field.type->kind == kind::number ? 8 : weight_of(value_ref{&row_, row}.at(field));
        if (++rows_ < 16'384 && bytes_ < std::size_t{4} << 20) return false;
        rows_ = bytes_ = 0;
        return true;
    }

private:
    const schema& row_;
    std::size_t rows_ = 0;
    std::size_t bytes_ = 0;
};

/// Column by column, which is quicker than row by row.
inline void write_arrow_rows(value_ref table, value_writer& out) {
    const schema& row = *table.type->element;
    const std::shared_ptr<arrow::Schema> columns = arrow::schema(arrow_type(row)->fields());
    arrow_file_writer file(out, columns);
    std::vector<void*> rows;
    std::size_t written = 0;
    const auto flush = [&] {
        arrow::ArrayVector arrays;
        for (const member& field : row.members)
            arrays.push_back(build_column(field, rows, written));
        file.write(
            *arrow::RecordBatch::Make(columns, static_cast<std::int64_t>(rows.size()), arrays));
        written += rows.size();
        rows.clear();
    };
    batch_gauge gauge(row);
    table.type->each(table.object, [&](const void*, const void* object) {
        rows.push_back(const_cast<void*>(object));
        if (gauge.is_full_with(object)) flush();
    });
    if (!rows.empty()) flush();
    file.finish();
}

/// For rows that last only until the next is added.
class arrow_row_writer final : public row_writer {
public:
    arrow_row_writer(const schema& row, value_writer& out)
        : row_(row),
          columns_(require(arrow::RecordBatchBuilder::Make(arrow::schema(arrow_type(row)->fields()),
                                                           arrow::default_memory_pool(), 1))),
          file_(out, columns_->schema()), gauge_(row) {}

    void add(const void* row) override {
        for (int i = 0; const member& field : row_.members) {
            try {
                require(append_cell(*columns_->GetField(i++), value_ref{&row_, row}.at(field)));
            } catch (...) {
                rethrow_at({"at [", count_, "].", field.name});
            }
        }
        ++count_;
        if (gauge_.is_full_with(row)) flush();
    }
    void finish() override {
        if (columns_->GetField(0)->length() > 0) flush();
        file_.finish();
    }

private:
    void flush() { file_.write(*require(columns_->Flush())); }

    const schema& row_;
    std::unique_ptr<arrow::RecordBatchBuilder> columns_;
    arrow_file_writer file_;
    batch_gauge gauge_;
    std::size_t count_ = 0;
};

} // namespace stepbind::detail
