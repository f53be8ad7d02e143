// A table that passes through a step row by row, for data that does not fit in memory.
#pragma once

#include <stepbind/core/error.hpp>
#include <stepbind/types/schema_of.hpp>
#include <stepbind/values/row_store.hpp>

#include <iterator>
#include <vector>

namespace stepbind {
namespace detail {

template <class T>
class rows_in_memory final : public row_store {
public:
    explicit rows_in_memory(std::vector<T> all) : all_(std::move(all)) {}

    std::unique_ptr<batch_reader> read() override {
        return std::make_unique<single_batch>(in_memory());
    }
    void add(void* row) override { all_.push_back(std::move(as<T>(row))); }
    value_ref in_memory() const override { return ref_to(all_); }

private:
    std::vector<T> all_;
};

} // namespace detail

/// Rows of a struct `T`. As an input, it reads its file as a loop goes through it. As an output
/// made by `context::rows`, it stores each row as it is added. Copies share their rows.
template <class T>
class rows {
public:
    using value_type = T;
    using batch_type = std::vector<T>;

    /// Rows that stay in memory, as for calling a step's function directly.
    rows() : rows(batch_type()) {}
    rows(batch_type all) : store_(std::make_shared<detail::rows_in_memory<T>>(std::move(all))) {}
    // There is no move constructor, since a moved-from object would have no store.
    rows(const rows&) = default;
    rows& operator=(const rows&) = default;

    /// Adds a row to an output. One thread at a time may call it.
    void push_back(T row) { store_->add(&row); }

    /// An input iterator. The row that it points to lasts until it is advanced.
    class iterator {
    public:
        using value_type = T;
        using difference_type = std::ptrdiff_t;

        const T& operator*() const { return (*batch_)[position_]; }
        const T* operator->() const { return &**this; }
        iterator& operator++() {
            if (++position_ >= batch_->size()) fetch();
            return *this;
        }
        void operator++(int) { ++*this; }
        bool operator==(std::default_sentinel_t) const { return batch_ == nullptr; }

    private:
        friend rows;
        explicit iterator(std::shared_ptr<detail::row_store> store)
            : store_(std::move(store)), reader_(store_->read()) {
            fetch();
        }

        void fetch() {
            do batch_ = static_cast<const batch_type*>(reader_->next().object);
            while (batch_ != nullptr && batch_->empty());
            position_ = 0;
        }

        std::shared_ptr<detail::row_store> store_;
        std::unique_ptr<detail::batch_reader> reader_;
        const batch_type* batch_ = nullptr;
        std::size_t position_ = 0;
    };
    /// Starts reading at the first row, so a second loop reads the file a second time.
    iterator begin() const { return iterator(store_); }
    std::default_sentinel_t end() const { return {}; }

private:
    friend detail::schema_traits<rows>;
    std::shared_ptr<detail::row_store> store_;
};

template <class T>
struct detail::schema_traits<rows<T>> {
    using nested = type_list<std::vector<T>>;
    static constexpr void describe(schema& type) {
        type.kind = kind::rows;
        type.element = &schema_of<std::vector<T>>;
        type.data = [](void* object) -> void* { return &as<rows<T>>(object).store_; };
    }
};

} // namespace stepbind
