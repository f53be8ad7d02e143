// Writing batches as Parquet or as an Arrow IPC file.
#pragma once

#include <stepbind/arrow/streams.hpp>

#include <arrow/ipc/writer.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/writer.h>

namespace stepbind::detail {

class arrow_file_writer {
public:
    /// It writes the format that `out` has.
    arrow_file_writer(value_writer& out, const std::shared_ptr<arrow::Schema>& columns)
        : stream_(std::make_shared<writer_stream>(out)) {
        if (out.format == "parquet")
            parquet_ = require(::parquet::arrow::FileWriter::Open(
                *columns, arrow::default_memory_pool(), stream_,
                ::parquet::WriterProperties::Builder()
                    .compression(arrow::Compression::SNAPPY)
                    ->build(),
                ::parquet::ArrowWriterProperties::Builder().store_schema()->build()));
        else
            ipc_ = require(arrow::ipc::MakeFileWriter(stream_, columns));
    }
    arrow_file_writer(const arrow_file_writer&) = delete;
    arrow_file_writer& operator=(const arrow_file_writer&) = delete;
    // Parquet's writer would go on to finish a file that nobody wants any more.
    ~arrow_file_writer() { stream_->abandon(); }

    void write(const arrow::RecordBatch& batch) {
        if (ipc_ != nullptr) return require(ipc_->WriteRecordBatch(batch));
        // A row group stays in memory until it ends.
        constexpr std::int64_t most_group_bytes = std::int64_t{32} << 20;
        if (group_bytes_ > most_group_bytes) {
            require(parquet_->NewBufferedRowGroup());
            group_bytes_ = 0;
        }
        require(parquet_->WriteRecordBatch(batch));
        group_bytes_ += arrow::util::ReferencedBufferSize(batch).ValueOr(0);
    }

    void finish() {
        require(ipc_ != nullptr ? ipc_->Close() : parquet_->Close());
        require(stream_->Close());
    }

private:
    std::shared_ptr<writer_stream> stream_;
    std::unique_ptr<::parquet::arrow::FileWriter> parquet_;
    std::shared_ptr<arrow::ipc::RecordBatchWriter> ipc_;
    std::int64_t group_bytes_ = 0;
};

} // namespace stepbind::detail
