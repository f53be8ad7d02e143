// Reading some columns of a Parquet file.
#pragma once

#include <stepbind/arrow/streams.hpp>

#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>

#include <numeric>

namespace stepbind::detail {

class parquet_file {
public:
    parquet_file(std::shared_ptr<arrow::io::RandomAccessFile> file, arrow::MemoryPool* pool)
        : file_(std::move(file)), pool_(pool) {
        settings_.set_pre_buffer(false);
        open();
    }

    std::shared_ptr<arrow::Schema> columns() const {
        std::shared_ptr<arrow::Schema> all;
        require(reader_->GetSchema(&all));
        return all;
    }
    std::int64_t count() const { return metadata_->num_rows(); }

    /// The batches borrow this.
    std::shared_ptr<arrow::RecordBatchReader> read(const std::vector<int>& fields,
                                                   bool in_small_batches) {
        std::vector<int> leaves;
        for (const int field : fields)
            add_leaves(reader_->manifest().schema_fields.at(static_cast<std::size_t>(field)),
                       leaves);
        settings_.set_coerce_int96_timestamp_unit(unit_of_old_times(leaves));
        settings_.set_batch_size(in_small_batches ? rows_per_batch(leaves)
                                                  : std::max<std::int64_t>(count(), 1));
        open();
        std::vector<int> groups(static_cast<std::size_t>(metadata_->num_row_groups()));
        std::iota(groups.begin(), groups.end(), 0);
        return require(reader_->GetRecordBatchReader(groups, leaves));
    }

private:
    void open() {
        ::parquet::ReaderProperties buffered(pool_);
        buffered.enable_buffered_stream();
        buffered.set_page_checksum_verification(true);
        buffered.set_buffer_size(1 << 16);
        ::parquet::arrow::FileReaderBuilder builder;
        require(builder.Open(file_, buffered, metadata_));
        reader_ = require(builder.memory_pool(pool_)->properties(settings_)->Build());
        metadata_ = reader_->parquet_reader()->metadata();
    }

    static void add_leaves(const ::parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
        if (field.is_leaf()) leaves.push_back(field.column_index);
        for (const ::parquet::arrow::SchemaField& child : field.children) add_leaves(child, leaves);
    }

    std::int64_t rows_per_batch(const std::vector<int>& leaves) const {
        constexpr double batch_bytes = 1 << 21;
        double widest = batch_bytes / 16'384;
        for (int i = 0; i < metadata_->num_row_groups(); ++i) {
            const auto group = metadata_->RowGroup(i);
            double bytes = 0;
            for (const int leaf : leaves)
                bytes += static_cast<double>(group->ColumnChunk(leaf)->total_uncompressed_size());
            widest = std::max(
                widest, bytes / static_cast<double>(std::max<std::int64_t>(group->num_rows(), 1)));
        }
        return 1 + static_cast<std::int64_t>(batch_bytes / widest);
    }

    /// Spark and Impala write times as INT96. Arrow makes them nanoseconds, which wrap around in
    /// silence outside the years 1678 to 2261.
    arrow::TimeUnit::type unit_of_old_times(const std::vector<int>& leaves) const {
        constexpr std::int64_t julian_day_of_1970 = 2'440'588;
        constexpr std::int64_t nanos_per_day = seconds_per_day * nanos_per_second;
        bool fits_nanos = true;
        bool fits_micros = true;
        for_each_old_time(leaves, [&](const ::parquet::Int96& time) {
            const std::int64_t day = static_cast<std::int32_t>(time.value[2]) - julian_day_of_1970;
            const auto nanos = read_as<std::int64_t>(time.value.data());
            const auto fits = [&](std::int64_t unit) {
                std::int64_t total = 0;
                return nanos % unit == 0 &&
                       !__builtin_mul_overflow(day, nanos_per_day / unit, &total) &&
                       !__builtin_add_overflow(total, nanos / unit, &total);
            };
            fits_nanos = fits_nanos && fits(1);
            fits_micros = fits_micros && fits(1000) && nanos >= 0;
        });
        if (!fits_nanos && !fits_micros)
            fail({"no one unit holds all of its INT96 times: some are too far off for nanoseconds, "
                  "and some do not fit microseconds"});
        return fits_nanos ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO;
    }

    void for_each_old_time(const std::vector<int>& leaves,
                           function_ref<void(const ::parquet::Int96&)> visit) const {
        constexpr int batch = 1024;
        std::array<::parquet::Int96, batch> times{};
        std::array<std::int16_t, batch> definitions{};
        std::array<std::int16_t, batch> repetitions{};
        for (const int leaf : leaves) {
            if (metadata_->schema()->Column(leaf)->physical_type() != ::parquet::Type::INT96)
                continue;
            for (int group = 0; group < metadata_->num_row_groups(); ++group) {
                const auto column = std::static_pointer_cast<::parquet::Int96Reader>(
                    reader_->parquet_reader()->RowGroup(group)->Column(leaf));
                for (std::int64_t got = 0;
                     column->ReadBatch(batch, definitions.data(), repetitions.data(), times.data(),
                                       &got) > 0;)
                    std::for_each_n(times.begin(), got, visit);
            }
        }
    }

    std::shared_ptr<arrow::io::RandomAccessFile> file_;
    arrow::MemoryPool* pool_;
    ::parquet::ArrowReaderProperties settings_;
    std::shared_ptr<::parquet::FileMetaData> metadata_;
    std::unique_ptr<::parquet::arrow::FileReader> reader_;
};

} // namespace stepbind::detail
