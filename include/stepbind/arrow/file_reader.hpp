// Reading some columns of a file in any of Arrow's formats: Parquet, an IPC file or an IPC stream.
#pragma once

#include <stepbind/arrow/memory_budget.hpp>
#include <stepbind/arrow/parquet_file.hpp>

#include <arrow/ipc/reader.h>

namespace stepbind::detail {

inline bool holds_ascii(const arrow::Array& chunk) {
    return chunk.type_id() == arrow::Type::STRING && chunk.data()->buffers[2] != nullptr &&
           all_ascii(std::string_view(*chunk.data()->buffers[2]));
}

/// Arrow trusts an IPC file's offsets, and would read wherever they point.
inline void check_offsets(const arrow::RecordBatch& batch) {
    require(batch.Validate());
    for (int i = 0; const std::shared_ptr<arrow::Array>& chunk : batch.columns()) {
        try {
            // Checking UTF-8 string by string takes the longest, and ASCII has no need of it.
            require((holds_ascii(*chunk) ? require(chunk->View(arrow::binary())) : chunk)
                        ->ValidateFull());
        } catch (...) {
            rethrow_at({"column `", printable(batch.column_name(i), ""), "`"});
        }
        ++i;
    }
}

class arrow_file_reader {
public:
    /// It borrows `settings`.
    arrow_file_reader(std::shared_ptr<arrow::io::RandomAccessFile> file,
                      const read_settings& settings)
        : settings_(settings), budget_(memory_budget::make(
                                   static_cast<std::size_t>(require(file->GetSize())), settings)),
          file_(std::move(file)) {
        std::string magic(6, 0);
        require(file_->Read(6, magic.data()));
        is_stream_ = magic != "ARROW1";
        if (magic.starts_with("PAR1"))
            columns_ = parquet_.emplace(file_, budget_.get()).columns();
        else
            columns_ = open_ipc({});
    }

    memory_budget& budget() const { return *budget_; }
    /// All that the file has.
    const std::shared_ptr<arrow::Schema>& columns() const { return columns_; }
    /// How many rows the file claims to have; 0 for a stream, which does not tell.
    std::int64_t count() const {
        return parquet_ ? parquet_->count() : is_stream_ ? 0 : require(ipc_file_->CountRows());
    }

    /// Has `next` give the columns at these ascending positions. Returns their types.
    std::shared_ptr<arrow::Schema> select(const std::vector<int>& fields, bool in_small_batches) {
        if (!parquet_) return open_ipc(fields);
        batches_ = parquet_->read(fields, in_small_batches);
        return batches_->schema();
    }

    /// Null after the last.
    std::shared_ptr<arrow::RecordBatch> next() {
        std::shared_ptr<arrow::RecordBatch> batch;
        const std::int64_t before = parquet_ || !is_stream_ ? -1 : require(file_->Tell());
        if (batches_ != nullptr)
            batch = require(batches_->Next());
        else if (next_batch_ < ipc_file_->num_record_batches())
            batch = require(ipc_file_->ReadRecordBatch(next_batch_++));
        if (batch != nullptr && !parquet_) check_offsets(*batch);
        if (batch == nullptr && before >= 0) check_end_of_stream(before);
        return batch;
    }

private:
    /// Arrow takes the end of the file for the end of the stream, as it takes the marker.
    void check_end_of_stream(std::int64_t after_batches) const {
        if (settings_.needs_end_marker && require(file_->Tell()) == after_batches)
            fail({"its Arrow stream has no end marker, so it may be cut short; if its writer never "
                  "closed it, add ",
                  settings_.flag("end_marker", "optional")});
        if (char more = 0; require(file_->Read(1, &more)) > 0)
            fail({"more follows the end of its Arrow stream; give several streams as a folder"});
    }

    /// No `fields` stand for all.
    std::shared_ptr<arrow::Schema> open_ipc(const std::vector<int>& fields) {
        arrow::ipc::IpcReadOptions options;
        options.memory_pool = budget_.get();
        // Arrow copies the columns that it is asked for, and maps them only if it is asked for
        // none.
        if (columns_ != nullptr && std::ssize(fields) < columns_->num_fields())
            options.included_fields = fields;
        require(file_->Seek(0));
        if (is_stream_)
            return (batches_ = require(arrow::ipc::RecordBatchStreamReader::Open(file_, options)))
                ->schema();
        return (ipc_file_ = require(arrow::ipc::RecordBatchFileReader::Open(file_, options)))
            ->schema();
    }

    const read_settings& settings_;
    std::shared_ptr<memory_budget> budget_;
    std::shared_ptr<arrow::io::RandomAccessFile> file_;
    std::shared_ptr<arrow::Schema> columns_;
    std::optional<parquet_file> parquet_;
    std::shared_ptr<arrow::ipc::RecordBatchFileReader> ipc_file_;
    std::shared_ptr<arrow::RecordBatchReader> batches_;
    int next_batch_ = 0;
    bool is_stream_ = false;
};

} // namespace stepbind::detail
