// An `sb::rows` input, which reads its stored value again for each loop over it.
#pragma once

#include <stepbind/runtime/formats/rows/reading.hpp>

namespace stepbind::detail {

/// Throws its first failure again whenever it is used, so that catching one never loses a row in
/// silence.
class first_failure {
public:
    first_failure(exit_code code, std::string label) : code_(code), label_(std::move(label)) {}

    void guard(function_ref<void()> work) {
        if (failure_) std::rethrow_exception(failure_);
        try {
            try {
                work();
            } catch (...) {
                rethrow_at(code_, {label_});
            }
        } catch (...) {
            failure_ = std::current_exception();
            throw;
        }
    }

private:
    exit_code code_;
    std::string label_;
    std::exception_ptr failure_;
};

/// The rows of a stored value, checked against their types' rules.
class stored_rows final : public row_store {
public:
    stored_rows(const schema& table, std::shared_ptr<stored_value> value, loader values)
        : table_(table), value_(std::move(value)), values_(std::move(values)) {}

    std::unique_ptr<batch_reader> read() override { return std::make_unique<reader>(*this); }
    void add(void*) override {
        fail({values_.label(),
              "rows cannot be added to an input; make an output with ctx.rows<T>()"});
    }

private:
    class reader final : public batch_reader {
    public:
        explicit reader(const stored_rows& all)
            : all_(all), failure_(exit_code::bad_input, label_of(all)) {}

        value_ref next() override {
            value_ref batch;
            failure_.guard([&] {
                if (batches_ == nullptr)
                    batches_ =
                        std::make_unique<table_batches>(all_.table_, all_.value_, all_.values_);
                batch = batches_->next();
                if (batch.object != nullptr && has_type_rules(*all_.table_.element))
                    enforce_rules(batch);
            });
            return batch;
        }

    private:
        static std::string label_of(const stored_rows& all) {
            const std::string& opening = all.values_.label();
            return opening.empty() ? all.value_->label : opening.substr(0, opening.rfind(':'));
        }

        void enforce_rules(value_ref batch) {
            batch.type->each(batch.object, [&](const void*, const void* row) {
                try {
                    enforce_type_rules({batch.type->element, row});
                } catch (...) {
                    rethrow_at({"row ", count_});
                }
                ++count_;
            });
        }

        const stored_rows& all_;
        first_failure failure_;
        std::unique_ptr<batch_reader> batches_;
        std::size_t count_ = 0;
    };

    const schema& table_;
    std::shared_ptr<stored_value> value_;
    loader values_;
};

} // namespace stepbind::detail
