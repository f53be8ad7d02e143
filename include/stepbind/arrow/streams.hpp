// Stored values as Arrow's files, and Arrow's failures as stepbind's.
#pragma once

#include <stepbind/runtime/formats/output_buffer.hpp>

#include <arrow/api.h>
#include <arrow/io/memory.h>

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

/// Arrow does not expect exceptions to pass through it.
inline arrow::Status as_status(function_ref<void()> work) {
    try {
        work();
        return arrow::Status::OK();
    } catch (const std::exception& cause) {
        return arrow::Status::IOError(cause.what());
    }
}

/// Lets an uncompressed table's columns point into the stored file.
class stored_buffer final : public arrow::Buffer {
public:
    explicit stored_buffer(owned_bytes bytes)
        : arrow::Buffer(bytes.view), owner_(std::move(bytes.owner)) {}

private:
    std::shared_ptr<void> owner_;
};

inline std::shared_ptr<arrow::io::RandomAccessFile> mapped_file(stored_value& value) {
    return std::make_shared<arrow::io::BufferReader>(
        std::make_shared<stored_buffer>(value.bytes()));
}

/// Copies what is read, since the pages of a mapping would stay resident.
class copying_file final : public arrow::io::RandomAccessFile {
public:
    explicit copying_file(std::shared_ptr<stored_value> value)
        : value_(std::move(value)), size_(static_cast<std::int64_t>(value_->bytes().view.size())) {}

    arrow::Result<std::int64_t> Read(std::int64_t size, void* into) override {
        std::size_t got = 0;
        ARROW_RETURN_NOT_OK(as_status([&] {
            got = value_->read_at(static_cast<std::size_t>(position_), static_cast<char*>(into),
                                  static_cast<std::size_t>(size));
        }));
        position_ += static_cast<std::int64_t>(got);
        return static_cast<std::int64_t>(got);
    }
    arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
        ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer,
                              arrow::AllocateBuffer(std::min(size, size_ - position_)));
        ARROW_RETURN_NOT_OK(Read(buffer->size(), buffer->mutable_data()));
        return buffer;
    }
    arrow::Status Seek(std::int64_t position) override {
        if (position < 0 || position > size_)
            return arrow::Status::IOError("an offset is outside the file");
        position_ = position;
        return arrow::Status::OK();
    }
    arrow::Result<std::int64_t> Tell() const override { return position_; }
    arrow::Result<std::int64_t> GetSize() override { return size_; }
    arrow::Status Close() override { return arrow::Status::OK(); }
    bool closed() const override { return false; }

private:
    std::shared_ptr<stored_value> value_;
    std::int64_t size_;
    std::int64_t position_ = 0;
};

class writer_stream final : public arrow::io::OutputStream {
public:
    explicit writer_stream(value_writer& target) : target_(target), small_pieces_(target) {}

    /// Drops whatever is written from now on.
    void abandon() { closed_ = true; }

    arrow::Status Write(const void* data, std::int64_t size) override {
        const std::string_view bytes(static_cast<const char*>(data),
                                     static_cast<std::size_t>(size));
        position_ += size;
        return as_status([&] {
            if (closed_) return;
            if (bytes.size() < 65'536) return small_pieces_.put(bytes);
            small_pieces_.flush();
            target_.write(bytes);
        });
    }
    arrow::Status Close() override {
        return std::exchange(closed_, true) ? arrow::Status::OK()
                                            : as_status([&] { small_pieces_.flush(); });
    }
    arrow::Result<std::int64_t> Tell() const override { return position_; }
    bool closed() const override { return closed_; }

private:
    value_writer& target_;
    output_buffer small_pieces_;
    std::int64_t position_ = 0;
    bool closed_ = false;
};

} // namespace stepbind::detail
