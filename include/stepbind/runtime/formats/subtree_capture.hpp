// A value that is taken whole rather than slot by slot: a tensor, free-form JSON, or one to skip.
#pragma once

#include <stepbind/runtime/formats/arrays.hpp>
#include <stepbind/runtime/formats/free_json.hpp>
#include <stepbind/runtime/text/scalars.hpp>

namespace stepbind::detail {

class subtree_capture {
public:
    /// A null `type` stands for a value to skip.
    static bool takes(const schema* type) {
        const kind of = type != nullptr ? without_optional(*type).kind : kind::json;
        return of == kind::json || of == kind::tensor;
    }

    /// How many of its lists and objects are open.
    std::size_t depth = 0;

    void begin(const schema* type) {
        if (type == nullptr)
            target_ = nullptr;
        else if (without_optional(*type).kind == kind::json)
            target_ = &json_;
        else
            target_ = &(numbers_ = array_from_events(without_optional(*type).number));
    }

    /// Where its events go; null if it is skipped.
    events* target() const { return target_; }

    void store(slot into) {
        if (target_ == &json_)
            fill_free_json(into.type->json, into.object, json_.result);
        else
            store_array(numbers_.finish(), *into.type, into.object);
    }

private:
    document_from_events json_;
    array_from_events numbers_{dtype()};
    events* target_ = nullptr;
};

} // namespace stepbind::detail
