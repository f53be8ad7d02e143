// The rows and the parts in a restored value move to the step's own outputs. There they can go on
// growing, and they no longer need the checkpoint, which the next one replaces.
#pragma once

#include <stepbind/runtime/formats/nested_values.hpp>
#include <stepbind/runtime/formats/rows/streaming.hpp>
#include <stepbind/step/context.hpp>

namespace stepbind::detail {

inline void regrow_rows(value_ref value, step_host& host) {
    std::shared_ptr<row_store> growing = host.stage_rows(*value.type);
    if (growing == nullptr) growing = store_of(box(*value.type).ref());
    const std::shared_ptr<row_store> restored = std::exchange(store_of(value), growing);
    for_each_row(*restored,
                 [&](const void*, const void* row) { growing->add(const_cast<void*>(row)); });
}

inline void regrow_parts(value_ref value, step_host& host) {
    auto& whole = as<partition>(const_cast<void*>(value.data()));
    const partition restored = std::exchange(whole, host.stage_parts(*value.type->element));
    for (const part& one : restored.parts) {
        box loaded = restored.load(one);
        part& added =
            whole.parts.emplace_back(whole.stage ? whole.stage(loaded.ref(), one.index) : part());
        added.index = one.index;
        added.shape = shape_of(loaded.ref());
        if (!whole.stage) added.held = std::make_shared<box>(std::move(loaded));
    }
}

inline void regrow(value_ref value, step_host& host) {
    const schema& type = *value.type;
    if (!any_nested(type, is_lazy)) return;
    if (type.kind == kind::rows) return regrow_rows(value, host);
    if (type.kind == kind::partitioned) return regrow_parts(value, host);
    for_each_nested(value, [&](value_ref nested, std::string_view) { regrow(nested, host); });
}

} // namespace stepbind::detail
