// Arrow IPC and Parquet files, between stepbind's stores and Arrow's tables.
#pragma once

#include <stepbind/runtime/formats/foreign.hpp>
#include <stepbind/runtime/formats/output_buffer.hpp>

#include <arrow/api.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>

namespace stepbind::detail {

inline void require(const arrow::Status& status) {
    if (status.IsOutOfMemory()) throw shortage("not enough memory");
    if (!status.ok()) fail({printable(std::string_view(status.message()).substr(0, 400))});
}

template <class T>
T require(arrow::Result<T> result) {
    require(result.status());
    return std::move(result).ValueUnsafe();
}

/// Lets an uncompressed table's columns point into the stored file.
class stored_buffer final : public arrow::Buffer {
public:
    explicit stored_buffer(owned_bytes bytes)
        : arrow::Buffer(bytes.view), owner_(std::move(bytes.owner)) {}

private:
    std::shared_ptr<void> owner_;
};

inline bool holds_ascii(const arrow::Array& chunk) {
    return chunk.type_id() == arrow::Type::STRING && chunk.data()->buffers[2] != nullptr &&
           all_ascii(std::string_view(*chunk.data()->buffers[2]));
}

/// Arrow trusts an IPC file's offsets, and would read wherever they point.
inline void check_offsets(const arrow::Table& table) {
    require(table.Validate());
    for (int i = 0; i < table.num_columns(); ++i) {
        try {
            for (const std::shared_ptr<arrow::Array>& chunk : table.column(i)->chunks())
                // Checking UTF-8 string by string takes the longest, and ASCII has no need of it.
                require((holds_ascii(*chunk) ? require(chunk->View(arrow::binary())) : chunk)
                            ->ValidateFull());
        } catch (...) {
            rethrow_at({"column `", printable(table.field(i)->name(), ""), "`"});
        }
    }
}

inline std::shared_ptr<arrow::Table> read_arrow_table(stored_value& value) {
    const owned_bytes bytes = value.bytes();
    const auto file =
        std::make_shared<arrow::io::BufferReader>(std::make_shared<stored_buffer>(bytes));
    const std::string_view found = sniff_arrow(bytes.view);
    if (found == "parquet")
        return require(
            require(::parquet::arrow::OpenFile(file, arrow::default_memory_pool()))->ReadTable());
    const std::shared_ptr<arrow::Table> table =
        found == "arrow"
            ? require(require(arrow::ipc::RecordBatchFileReader::Open(file))->ToTable())
            : require(require(arrow::ipc::RecordBatchStreamReader::Open(file))->ToTable());
    check_offsets(*table);
    return table;
}

class writer_stream final : public arrow::io::OutputStream {
public:
    explicit writer_stream(value_writer& target) : target_(target), small_pieces_(target) {}

    arrow::Status Write(const void* data, std::int64_t size) override {
        const std::string_view bytes(static_cast<const char*>(data),
                                     static_cast<std::size_t>(size));
        position_ += size;
        return guarded([&] {
            if (bytes.size() < 65'536) return small_pieces_.put(bytes);
            small_pieces_.flush();
            target_.write(bytes);
        });
    }
    arrow::Status Close() override {
        return std::exchange(closed_, true) ? arrow::Status::OK()
                                            : guarded([&] { small_pieces_.flush(); });
    }
    arrow::Result<std::int64_t> Tell() const override { return position_; }
    bool closed() const override { return closed_; }

private:
    // Arrow does not expect exceptions to pass through it.
    static arrow::Status guarded(function_ref<void()> write) {
        try {
            write();
            return arrow::Status::OK();
        } catch (const std::exception& cause) {
            return arrow::Status::IOError(cause.what());
        }
    }

    value_writer& target_;
    output_buffer small_pieces_;
    std::int64_t position_ = 0;
    bool closed_ = false;
};

using batch_receiver = function_ref<void(const arrow::RecordBatch&)>;

/// Writes the batches that `produce` gives, in the format that `out` has.
inline void write_arrow_batches(value_writer& out, const std::shared_ptr<arrow::Schema>& columns,
                                function_ref<void(batch_receiver)> produce) {
    const auto stream = std::make_shared<writer_stream>(out);
    if (out.format == "parquet") {
        const auto file = require(::parquet::arrow::FileWriter::Open(
            *columns, arrow::default_memory_pool(), stream,
            ::parquet::WriterProperties::Builder().compression(arrow::Compression::SNAPPY)->build(),
            ::parquet::ArrowWriterProperties::Builder().store_schema()->build()));
        produce([&](const arrow::RecordBatch& batch) { require(file->WriteRecordBatch(batch)); });
        require(file->Close());
    } else {
        const auto file = require(arrow::ipc::MakeFileWriter(stream, columns));
        produce([&](const arrow::RecordBatch& batch) { require(file->WriteRecordBatch(batch)); });
        require(file->Close());
    }
    require(stream->Close());
}

} // namespace stepbind::detail
