// Loading and saving an `sb::rows`, and the output that `context::rows` writes as rows are added.
#pragma once

#include <stepbind/runtime/formats/rows/stored_rows.hpp>
#include <stepbind/runtime/formats/rows/writing.hpp>
#include <stepbind/runtime/formats/table.hpp>
#include <stepbind/runtime/store/stored_file.hpp>

namespace stepbind::detail {

/// It is written for the output that it most likely is. If the function returns it as another, it
/// is read back and written anew.
class staged_rows final : public row_store {
public:
    staged_rows(const schema& table, const codec_set& codecs, writer_factory create,
                std::string wanted, const std::string& label)
        : table_(table), codecs_(codecs), wanted_(std::move(wanted)), label_(label),
          create_(std::move(create)), failure_(exit_code::not_stored, label) {
        start_file();
    }

    bool can_stream() const { return static_cast<bool>(*writer_); }
    bool is_written_as(const saver& values, std::string_view wanted) const {
        return &values.own_codecs() == &codecs_ && wanted == wanted_;
    }

    void add(void* row) override {
        failure_.guard([&] {
            if (is_read_) fail({"rows cannot be added once they have been read"});
            if (stored_ != nullptr) reopen();
            if (has_rules_) enforce_type_rules({table_.element, row});
            writer_->add(row);
        });
    }

    std::unique_ptr<batch_reader> read() override {
        is_read_ = true;
        return rows_so_far().read();
    }

    /// More may be added afterwards, as after a checkpoint.
    row_store& rows_so_far() {
        finish();
        return *stored_;
    }

    stored_value& finish() {
        failure_.guard([&] {
            if (stored_ != nullptr) return;
            writer_->finish();
            staged_ = out_->close();
            file_ = staged_.open();
            stored_ = std::make_unique<stored_rows>(
                table_, file_, loader(file_formats, codecs_, kept_, label_ + ": "));
        });
        return *file_;
    }

private:
    void start_file() {
        writer_.reset();
        out_ = create_();
        writer_.emplace(table_, *out_, wanted_, saver(file_formats, codecs_));
    }

    /// Most formats cannot be appended to once they are finished.
    void reopen() {
        const std::unique_ptr<row_store> earlier = std::move(stored_);
        start_file();
        for_each_row(*earlier, [&](const void*, const void* row) { writer_->add(row); });
        if (const auto* const file = dynamic_cast<const stored_file*>(file_.get()))
            remove_tree(file->opened_at());
    }

    const schema& table_;
    const codec_set& codecs_;
    std::string wanted_;
    std::string label_;
    writer_factory create_;
    std::unique_ptr<value_writer> out_;
    std::optional<table_writer> writer_;
    first_failure failure_;
    bool has_rules_ = has_type_rules(*table_.element);
    staged_value staged_;
    std::shared_ptr<stored_value> file_;
    keepalive kept_;
    std::unique_ptr<row_store> stored_;
    bool is_read_ = false;
};

class streamed_rows final : public row_streaming {
public:
    box load(const schema& type, stored_value& value, const loader& values) const override {
        box rows(type);
        store_of(rows.ref()) =
            std::make_shared<stored_rows>(*type.element, value.shared_from_this(), values);
        return rows;
    }

    void save(value_ref value, value_writer& out, std::string_view wanted,
              const saver& values) const override {
        auto* const staged = dynamic_cast<staged_rows*>(store_of(value).get());
        if (staged != nullptr && staged->is_written_as(values, wanted))
            return out.adopt(staged->finish());
        row_store& rows = staged != nullptr ? staged->rows_so_far() : *store_of(value);
        if (const value_ref whole = rows.in_memory(); whole.object != nullptr) {
            enforce_type_rules(whole);
            return values.save(whole, out, wanted);
        }
        const schema& table = *value.type->element;
        if (table_writer writer(table, out, wanted, values); writer) {
            for_each_row(rows, [&](const void*, const void* row) { writer.add(row); });
            return writer.finish();
        }
        const box whole(table);
        for_each_row(rows, [&](const void*, const void* row) {
            table.insert(whole.get(), nullptr, const_cast<void*>(row));
        });
        values.save(whole.ref(), out, wanted);
    }

    std::shared_ptr<row_store> stage(const schema& type, const codec_set& codecs,
                                     writer_factory create, const std::string& wanted,
                                     const std::string& label) const override {
        auto staged =
            std::make_shared<staged_rows>(*type.element, codecs, std::move(create), wanted, label);
        return staged->can_stream() ? staged : nullptr;
    }
};

} // namespace stepbind::detail
