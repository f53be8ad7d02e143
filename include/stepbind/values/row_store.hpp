// Where the rows of an `sb::rows` are, with their type known only at run time.
#pragma once

#include <stepbind/types/schema.hpp>

#include <memory>

namespace stepbind::detail {

class batch_reader {
public:
    virtual ~batch_reader() = default;
    /// A vector of the next rows, which is valid until the next call. Its `object` is null once
    /// there are no more.
    virtual value_ref next() = 0;
};

class row_store {
public:
    virtual ~row_store() = default;
    /// Starts at the first row.
    virtual std::unique_ptr<batch_reader> read() = 0;
    /// It may move from `row`.
    virtual void add(void* row) = 0;
    /// The vector of all its rows; its `object` is null unless they are in memory.
    virtual value_ref in_memory() const { return {}; }
};

/// Gives one vector, and then nothing.
class single_batch final : public batch_reader {
public:
    explicit single_batch(value_ref borrowed) : rows_(borrowed) {}
    explicit single_batch(box owned) : owned_(std::move(owned)), rows_(owned_.ref()) {}

    value_ref next() override { return std::exchange(rows_, {}); }

private:
    box owned_;
    value_ref rows_;
};

} // namespace stepbind::detail
