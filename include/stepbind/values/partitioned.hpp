// A tensor or table in parts, for data that outgrows one process.
#pragma once

#include <stepbind/types/schema_of.hpp>
#include <stepbind/values/partition.hpp>
#include <stepbind/values/tensor.hpp>

namespace stepbind {

/// Parts of type `T`: an `sb::tensor`, placed on a grid, or a vector of structs, in order.
/// As an input it loads a part only when asked. As an output made by `context::parts`, it stores
/// each part as it is added; default-constructed, it keeps them in memory until the step ends.
template <class T>
class partitioned {
public:
    using part_type = T;

    std::size_t size() const { return raw_.parts.size(); }
    bool empty() const { return raw_.parts.empty(); }
    /// Where the `i`th part is on the grid. An input's parts are in row-major order.
    const std::vector<std::size_t>& index(std::size_t i) const { return raw_.parts.at(i).index; }
    /// The shape of the whole tensor.
    std::vector<std::size_t> shape() const
        requires detail::is_instance<T, tensor>
    {
        std::vector<detail::part> parts = raw_.parts;
        return detail::whole_shape(detail::arrange(parts, true));
    }

    /// Loads the `i`th part.
    T load(std::size_t i) const {
        const detail::part& wanted = raw_.parts.at(i);
        if (wanted.held == nullptr) return detail::unbox<T>(raw_.load(wanted));
        if constexpr (std::is_copy_constructible_v<typename T::value_type>)
            return detail::as<T>(wanted.held->get());
        else
            detail::fail({"a part that is still in memory cannot be copied out"});
    }

    /// Adds the next part along the first axis.
    void add(T value) { add({size()}, std::move(value)); }
    /// Adds the part at `index`. Parts may come in any order, but must end up without gaps.
    void add(std::vector<std::size_t> index, T value) {
        detail::check_part_count(size() + 1);
        detail::part added = raw_.stage ? raw_.stage(detail::ref_to(value), index) : detail::part();
        added.index = std::move(index);
        added.shape = detail::shape_of(detail::ref_to(value));
        if (!raw_.stage)
            added.held =
                std::make_shared<detail::box>(detail::schema_of<T>, new T(std::move(value)));
        raw_.parts.push_back(std::move(added));
    }

    /// Loads each part as a range-for loop reaches it.
    struct iterator {
        const partitioned* whole;
        std::size_t position;

        T operator*() const { return whole->load(position); }
        iterator& operator++() {
            ++position;
            return *this;
        }
        friend bool operator==(iterator, iterator) = default;
    };
    iterator begin() const { return {this, 0}; }
    iterator end() const { return {this, size()}; }

private:
    friend detail::schema_traits<partitioned>;
    detail::partition raw_;
};

template <class T>
struct detail::schema_traits<partitioned<T>> {
    using nested = type_list<T>;
    static constexpr void describe(schema& type) {
        type.kind = kind::partitioned;
        type.element = &schema_of<T>;
        type.data = [](void* object) -> void* { return &as<partitioned<T>>(object).raw_; };
    }
};

} // namespace stepbind
