// How the runtime reaches into a tree of free-form JSON without knowing its type.
#pragma once

#include <stepbind/core/function_ref.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace stepbind::detail {

class box;

/// One node: a scalar with its value, or a list or an object without its children.
struct json_node {
    enum class form { null, boolean, integer, natural, real, text, list, object };
    form is = form::null;
    bool boolean = false;
    std::int64_t integer = 0;
    std::uint64_t natural = 0;
    double real = 0;
    std::string_view text{};
};

/// What to do about a struct's fields.
enum class field_rules {
    stored,       ///< A missing field is an error unless optional; an unknown key is ignored.
    stored_again, ///< The same, but an unknown key is an error.
    parameter,    ///< A missing field keeps its default; an unknown key is an error.
};

struct json_access {
    /// The key of a list's child is empty.
    using child_visitor = function_ref<void(std::string_view key, const void* child)>;

    json_node (*get)(const void* node) = nullptr;
    void (*set)(void* node, const json_node&) = nullptr;
    void (*each)(const void* parent, child_visitor) = nullptr;
    /// Adds a child to be set. Null if an object has that key already.
    void* (*add)(void* parent, const std::string& key) = nullptr;

    // For a type with its own `to_json` and `from_json`, which is converted to and from a tree.
    void (*to_tree)(const void* object, function_ref<void(const void* tree)> use) = nullptr;
    /// Fills `into` from the tree that `fill` makes. If `into` is null, returns a new object.
    box (*from_tree)(void* into, field_rules, function_ref<void(void* tree)> fill) = nullptr;
};

} // namespace stepbind::detail
