// A value that is taken whole rather than slot by slot: a tensor, free-form JSON, or one to skip.
#pragma once

#include <stepbind/runtime/formats/array_from_events.hpp>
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

    /// For a type that has no default constructor, and its own `from_json`.
    box make(const schema& type, field_rules from) const {
        return read_own_json(type, nullptr, json_.result, from);
    }

    /// `into` is an optional only if what it holds has no default constructor.
    void store(slot into, field_rules from) {
        const schema& type = *into.type;
        if (target_ != &json_)
            store_array(numbers_.finish(), type, into.object);
        else if (type.kind == kind::optional)
            type.insert(into.object, nullptr, make(*type.element, from).get());
        else if (type.has_own_json)
            read_own_json(type, into.object, json_.result, from);
        else
            fill_free_json(type.json, into.object, json_.result);
    }

private:
    document_from_events json_;
    array_from_events numbers_{dtype()};
    events* target_ = nullptr;
};

} // namespace stepbind::detail
