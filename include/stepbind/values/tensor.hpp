// An array of numbers of any rank.
#pragma once

#include <stepbind/types/schema_of.hpp>
#include <stepbind/values/raw_tensor.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace stepbind {
namespace detail {

[[noreturn]] inline void abort_outside_tensor() {
    std::fputs("stepbind: the coordinates are outside the tensor's shape\n", stderr);
    std::abort();
}

} // namespace detail

/// Row-major numbers with a shape; `T` is bool, an integer, float, double or a std::complex.
/// As an input it is a private mapping of the stored file: reading copies nothing, and writing
/// never reaches the store. Copying a tensor copies its elements; moving one does not.
template <class T>
class tensor {
    static_assert(detail::tensor_element<T>,
                  "a tensor holds bool, integers, float, double or complex");

public:
    using value_type = T;

    /// An empty tensor of shape (0).
    tensor() = default;
    /// Zeros. To compute a large output without a copy, use `context::allocate` instead.
    explicit tensor(std::vector<std::size_t> shape)
        : raw_(detail::raw_tensor::zeros(detail::dtype_of<T>, std::move(shape))) {}
    explicit tensor(std::initializer_list<std::size_t> shape)
        : tensor(std::vector<std::size_t>(shape)) {}
    /// Takes over `values`, which must fill `shape`.
    tensor(std::vector<std::size_t> shape, std::vector<T> values) {
        detail::check_fills(shape, values.size());
        if constexpr (std::is_same_v<T, bool>) {
            raw_ = detail::raw_tensor::zeros(raw_.type, std::move(shape));
            std::copy(values.begin(), values.end(), data());
        } else {
            const auto kept = std::make_shared<std::vector<T>>(std::move(values));
            raw_ = {raw_.type, std::move(shape), kept->data(), kept};
        }
    }
    tensor(const tensor& other) : tensor(other.shape()) {
        std::copy(other.begin(), other.end(), data());
    }
    tensor(tensor&& other) noexcept { std::swap(raw_, other.raw_); }
    tensor& operator=(tensor other) noexcept {
        std::swap(raw_, other.raw_);
        return *this;
    }
    ~tensor() = default;

    const std::vector<std::size_t>& shape() const { return raw_.shape; }
    std::size_t rank() const { return raw_.shape.size(); }
    std::size_t size() const {
        std::size_t count = 1;
        for (const std::size_t extent : raw_.shape) count *= extent;
        return count;
    }

    /// Every element, in row-major order.
    std::span<T> values() { return {data(), size()}; }
    std::span<const T> values() const { return {data(), size()}; }
    T* data() { return static_cast<T*>(raw_.data); }
    const T* data() const { return static_cast<const T*>(raw_.data); }
    T* begin() { return data(); }
    const T* begin() const { return data(); }
    T* end() { return data() + size(); }
    const T* end() const { return data() + size(); }

    /// The element at one coordinate per axis. With NDEBUG, nothing checks them.
    T& operator()(std::integral auto... position) {
        return const_cast<T&>(std::as_const(*this)(position...));
    }
    const T& operator()(std::integral auto... position) const {
#ifndef NDEBUG
        // Not `assert`, which would put this file's path and line into the step's code.
        if (!covers(position...)) detail::abort_outside_tensor();
#endif
        std::size_t offset = 0;
        [[maybe_unused]] const std::size_t* extent = raw_.shape.data();
        ((offset = offset * *extent++ + static_cast<std::size_t>(position)), ...);
        return data()[offset];
    }
    /// Like `operator()`, but throws for coordinates outside the shape.
    T& at(std::integral auto... position) {
        return const_cast<T&>(std::as_const(*this).at(position...));
    }
    const T& at(std::integral auto... position) const {
        if (!covers(position...))
            detail::fail(
                {detail::spell_extents(detail::extents{static_cast<std::size_t>(position)...}),
                 " is outside a tensor of shape ", detail::spell_extents(shape())});
        return (*this)(position...);
    }

    friend bool operator==(const tensor& a, const tensor& b) {
        return a.shape() == b.shape() && std::equal(a.begin(), a.end(), b.begin());
    }

private:
    bool covers(std::integral auto... position) const {
        [[maybe_unused]] const std::size_t* extent = raw_.shape.data();
        return sizeof...(position) == rank() &&
               ((static_cast<std::size_t>(position) < *extent++) && ...);
    }

    friend detail::schema_traits<tensor>;
    detail::raw_tensor raw_{detail::dtype_of<T>, {0}};
};

template <class T>
struct detail::schema_traits<tensor<T>> : leaf_traits {
    static constexpr void describe(schema& type) {
        type.kind = kind::tensor;
        type.number = dtype_of<T>;
        type.data = [](void* object) -> void* { return &as<tensor<T>>(object).raw_; };
    }
};

template <>
struct detail::schema_traits<detail::raw_tensor> : leaf_traits {
    static constexpr void describe(schema& type) {
        type.kind = kind::tensor;
        type.data = [](void* object) { return object; };
    }
};

} // namespace stepbind
