// Data as a stream of events. Readers produce it and writers consume it, so that any format can
// meet any type with nothing built in between.
#pragma once

#include <stepbind/core/limits.hpp>
#include <stepbind/runtime/text/moment.hpp>
#include <stepbind/runtime/text/number.hpp>
#include <stepbind/values/raw_tensor.hpp>

namespace stepbind::detail {

inline void check_nesting(std::size_t depth) {
    if (depth > limits::nesting)
        fail({"the value is nested deeper than the limit of ", limits::nesting, " levels"});
}

/// A consumer of one value. By default, the last five events are passed on as simpler ones.
class events {
public:
    virtual ~events() = default;
    virtual void on_null() = 0;
    virtual void on_boolean(bool value) = 0;
    virtual void on_number(const number& value) = 0;
    virtual void on_text(std::string_view value) = 0;
    virtual void begin_list() = 0;
    virtual void end_list() = 0;
    virtual void begin_object() = 0;
    virtual void on_key(std::string_view name) = 0;
    virtual void end_object() = 0;

    virtual void on_integer_key(const number& name) { on_key(spell_number(name)); }
    virtual void on_bytes(std::string_view value) { on_text(value); }
    virtual void on_time(const moment& value) { on_text(iso_8601(value)); }
    /// A number in a place that could also hold text, so that "NaN" would be misread.
    virtual void on_number_beside_text(const number& value) { on_number(value); }
    virtual void on_tensor(const raw_tensor& value) {
        // A shape such as (10^18, 0) takes no bytes to store, but for ever to spell out.
        std::size_t lists = 1;
        if (value.count() == 0)
            for (std::size_t axis = 0; value.shape[axis] > 0; ++axis)
                if ((lists *= value.shape[axis]) > std::size_t{1} << 20)
                    fail({"an empty array of shape ", spell_extents(value.shape),
                          " loads only as a tensor"});
        const char* next = value.element(0);
        unfold(value, 0, next);
    }

private:
    void unfold(const raw_tensor& value, std::size_t axis, const char*& next) {
        if (axis < value.shape.size()) {
            begin_list();
            for (std::size_t i = 0; i < value.shape[axis]; ++i) unfold(value, axis + 1, next);
            return end_list();
        }
        if (value.type.family == 'b') {
            on_boolean(*next != 0);
        } else if (value.type.family == 'c') {
            const dtype half{'f', value.type.size / 2};
            begin_list();
            on_number(load_number(half, next));
            on_number(load_number(half, next + half.size));
            end_list();
        } else {
            on_number(load_number(value.type, next));
        }
        next += value.type.size;
    }
};

} // namespace stepbind::detail
