// The rules that types carry with them, checked throughout a value.
#pragma once

#include <stepbind/core/error.hpp>
#include <stepbind/runtime/formats/nested_values.hpp>
#include <stepbind/types/schema_queries.hpp>

namespace stepbind::detail {

inline bool has_type_rules(const schema& type) {
    return any_nested(type, [](const schema& nested) { return nested.check_rule != nullptr; });
}

inline void enforce_type_rules(value_ref value) {
    const schema& type = *value.type;
    if (is_lazy(type) || !has_type_rules(type)) return;
    if (type.check_rule != nullptr)
        if (const std::string fault = type.check_rule(value.object); !fault.empty()) fail({fault});
    for_each_nested(value, [](value_ref nested, std::string_view field) {
        try {
            enforce_type_rules(nested);
        } catch (...) {
            if (field.empty()) throw;
            rethrow_at({"field `", field, "`"});
        }
    });
}

} // namespace stepbind::detail
