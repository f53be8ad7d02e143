// A C++ type as plain data: its structure, and function pointers that reach into its objects.
// Every format works on this, so a format is compiled once rather than once per type.
#pragma once

#include <stepbind/core/function_ref.hpp>
#include <stepbind/types/dtype.hpp>
#include <stepbind/types/enums.hpp>
#include <stepbind/types/json_access.hpp>

#include <span>
#include <string>

namespace stepbind::detail {

enum class kind {
    opaque, ///< Only a codec can look inside.
    nothing,
    boolean,
    number,
    text,
    enumeration,
    date,
    utc_time,
    local_time,
    duration,
    optional,
    list,
    tuple,
    map,
    record,
    variant,
    json, ///< Any JSON value, or a type with its own conversions to one.
    tensor,
    partitioned,
    rows, ///< Its `element` is a vector of them.
};

struct schema;

/// A field of a record, an element of a tuple or an alternative of a variant.
struct member {
    std::string_view name;
    const schema* type = nullptr;
    void* (*reach)(void* parent) = nullptr; ///< For a variant, makes this the active alternative.
};

using element_visitor = function_ref<void(const void* key, const void* element)>;

struct schema {
    detail::kind kind = kind::opaque;
    std::string_view name; ///< Qualified, as the compiler spells it.
    std::size_t size = 0;
    std::string_view advice{}; ///< For an opaque type, the shortest way to describe it.
    // Some flags repeat whether a pointer below is null, which g++ with -fsanitize=undefined
    // refuses to test in a constant expression.
    bool fillable = false;          ///< Whether data can be put into one; a view's cannot.
    bool creatable = false;         ///< Whether it has a default constructor.
    bool saveable = true;           ///< False for a type that has only a `from_json`.
    bool has_own_json = false;      ///< It goes through its own `to_json` and `from_json`.
    bool has_unchosen_json = false; ///< It has those and fields too, and has not said which count.
    bool is_vector = false;         ///< A std::vector.
    bool may_be_absent = false;     ///< A std::optional.
    bool is_metrics = false;
    bool is_secret = false;     ///< Its text says only where the secret is kept.
    bool is_path = false;       ///< A std::filesystem::path.
    bool is_month = false;      ///< A date that is always the first of its month.
    bool may_have_more = false; ///< Its `enumerators` or `members` may not be all that it has.
    bool has_mutable_state =
        false;             ///< A struct with a `mutable` field, or members that we cannot see.
    bool is_fixed = false; ///< An array of `length` elements.
    std::size_t length = 0;
    dtype number{}; ///< Of a number, a bool, a tensor's element or a time's count.
    std::int64_t tick_seconds = 1, ticks = 1; ///< A time counts `ticks` every `tick_seconds`.
    const schema* element = nullptr;
    const schema* key = nullptr;
    std::span<const member> members{};
    std::span<const enumerator> enumerators{};
    /// For a class with its own JSON, the schema that it would have without. Null if it is opaque.
    const schema* by_fields = nullptr;

    void* (*create)() = nullptr;
    void (*destroy)(void*) = nullptr;
    void (*move_into)(void* target, void* source) = nullptr;

    // Containers, optionals and variants.
    void (*each)(const void*, element_visitor) = nullptr;
    std::size_t (*count)(const void*) = nullptr; ///< For a variant, the active alternative.
    void (*clear)(void*) = nullptr;
    void* (*emplace)(void*) = nullptr; ///< Adds an element to fill in place; null where it cannot.
    bool (*insert)(void*, void* key, void* element) = nullptr; ///< False for a duplicate.
    void (*resize)(void*, std::size_t) = nullptr;
    void (*reserve)(void*, std::size_t) = nullptr;
    /// The contiguous elements of a list, or the untyped core of a tensor, parts or rows.
    void* (*data)(void*) = nullptr;

    // Leaves.
    std::string_view (*get_text)(const void*) = nullptr;
    void (*set_text)(void*, std::string_view) = nullptr;
    std::int64_t (*get_count)(const void*) = nullptr; ///< Of an enum or a time.
    void (*set_count)(void*, std::int64_t) = nullptr;
    json_access json{};

    // The type's own rule, if it has one.
    std::string (*describe_rule)() = nullptr;
    std::string (*check_rule)(const void*) = nullptr;
};

/// Each type has one schema, so its address is its identity. Its name is not: two local structs
/// can share one.
constexpr bool same_type(const schema& a, const schema& b) {
    // With -fsanitize=undefined, g++ can tell at compile time that two addresses are equal, but
    // not that they differ.
    if (std::is_constant_evaluated()) return __builtin_constant_p(&a == &b) && &a == &b;
    return &a == &b;
}

/// Borrows an object whose type is known at run time.
struct value_ref {
    const schema* type = nullptr;
    const void* object = nullptr;

    value_ref at(const member& child) const {
        return {child.type, child.reach(const_cast<void*>(object))};
    }
    const void* data() const { return type->data(const_cast<void*>(object)); }
    std::size_t count() const { return type->count(object); }

    /// What an optional or a variant holds; its `object` is null for an empty optional.
    value_ref held() const {
        value_ref inner{type->kind == kind::variant ? type->members[count()].type : type->element};
        type->each(object, [&](const void*, const void* element) { inner.object = element; });
        return inner;
    }
    /// What is inside all the optionals around it; its `object` is null if one is empty.
    value_ref unwrapped() const {
        return object != nullptr && type->kind == kind::optional ? held().unwrapped() : *this;
    }
};

/// Owns an object whose type is known at run time.
class box {
public:
    box() = default;
    explicit box(const schema& type) : type_(&type), object_(type.create()) {}
    box(const schema& type, void* adopted) : type_(&type), object_(adopted) {}
    box(box&& other) noexcept
        : type_(other.type_), object_(std::exchange(other.object_, nullptr)) {}
    box& operator=(box&& other) noexcept {
        std::swap(type_, other.type_);
        std::swap(object_, other.object_);
        return *this;
    }
    ~box() {
        if (object_ != nullptr) type_->destroy(object_);
    }

    void* get() const { return object_; }
    value_ref ref() const { return {type_, object_}; }

private:
    const schema* type_ = nullptr;
    void* object_ = nullptr;
};

} // namespace stepbind::detail
