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

/// Which keys are refused, of those that a type's own `to_json` does not write again.
enum class unknown_keys {
    none,
    unread,  ///< Those that its `from_json` ignores.
    unsaved, ///< Any whose value would be lost if the object were saved.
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
    box (*from_tree)(void* into, unknown_keys, function_ref<void(void* tree)> fill) = nullptr;
};

} // namespace stepbind::detail
