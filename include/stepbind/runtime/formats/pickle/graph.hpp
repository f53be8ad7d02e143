// The objects that a pickle of plain data describes, and their way out as events.
#pragma once

#include <stepbind/runtime/formats/arrays.hpp>

#include <deque>
#include <forward_list>

namespace stepbind::detail {

/// What few objects need, kept apart so that the many stay small.
struct pickled_details {
    array_header header{}; ///< Of a dtype or an array.
    moment time{};
    std::string_view as_latin_1{};
};

struct pickled {
    enum class form : std::uint8_t {
        none,
        boolean,
        number,
        text,
        bytes,
        list,
        dict,
        global,
        dtype,
        array,
        time,
        zone
    };
    form is = form::none;
    bool from_python_2 = false;
    number::form precision = number::form::integer;
    bool negative = false;
    bool open = false;       ///< While it is being measured.
    std::uint16_t depth = 0; ///< At least; exact once it is measured.
    std::size_t unfolded_bytes = 0;
    std::uint64_t bits = 0; ///< A number's magnitude, or its double.
    std::string_view text{};
    std::vector<pickled*> items{}; ///< For a dict, keys and values in turn.
    pickled_details* details = nullptr;

    number as_number() const {
        if (precision == number::form::integer) return {.negative = negative, .magnitude = bits};
        return {.is = precision, .real = std::bit_cast<double>(bits)};
    }
};

inline void note_item(pickled& container, const pickled& item) {
    check_nesting(item.depth + 1U);
    container.depth = std::max(container.depth, static_cast<std::uint16_t>(item.depth + 1));
}

/// Refuses cycles, and shared references that unfold past `budget`, in time linear in the file.
inline void measure_pickled(pickled& object, std::size_t budget, std::size_t above = 0) {
    if (object.open) fail({"the pickle holds a cycle"});
    check_nesting(above + object.depth);
    if (object.unfolded_bytes > 0) return;
    object.open = true;
    std::size_t total = 16 + object.text.size();
    for (pickled* item : object.items) {
        measure_pickled(*item, budget, above + 1);
        note_item(object, *item);
        total += item->unfolded_bytes;
        if (total > budget)
            fail({"the pickle's shared references would unfold past the limit of ", budget,
                  " bytes"});
    }
    object.open = false;
    object.unfolded_bytes = total;
}

inline void send_pickled(const pickled& object, events& out) {
    using form = pickled::form;
    switch (object.is) {
    case form::none: return out.on_null();
    case form::boolean: return out.on_boolean(object.bits != 0);
    case form::number: return out.on_number(object.as_number());
    case form::text:
    case form::dtype: return out.on_text(object.text);
    case form::bytes: return out.on_bytes(object.text);
    case form::time: return out.on_time(object.details->time);
    case form::array:
        if (object.details == nullptr) fail({"an array in the pickle has no content"});
        return out.on_tensor(view_array(object.details->header, object.text, nullptr));
    case form::list:
        out.begin_list();
        for (const pickled* item : object.items) send_pickled(*item, out);
        return out.end_list();
    case form::dict:
        out.begin_object();
        for (std::size_t i = 0; i + 1 < object.items.size(); i += 2) {
            const pickled& key = *object.items[i];
            if (key.is == form::number)
                out.on_integer_key(key.as_number());
            else if (key.is == form::boolean)
                out.on_key(key.bits != 0 ? "true" : "false");
            else if (key.is == form::text)
                out.on_key(key.text);
            else
                fail({"a dict in the pickle has a key that is neither text nor a number"});
            send_pickled(*object.items[i + 1], out);
        }
        return out.end_object();
    default:
        fail({"the pickle holds ", object.is == form::zone ? "a time zone" : cite(object.text),
              ", which is not data"});
    }
}

/// Owns a pickle's objects, and the text that had to be decoded for them.
class pickle_arena {
public:
    pickled* make(pickled object) { return &objects_.emplace_back(std::move(object)); }
    pickled* make_number(const number& value) {
        return make({.is = pickled::form::number,
                     .precision = value.is,
                     .negative = value.negative,
                     .bits = value.is == number::form::integer
                                 ? value.magnitude
                                 : std::bit_cast<std::uint64_t>(value.real)});
    }
    pickled* make_time(pickled::form is, const moment& time) {
        return make({.is = is, .details = keep_details({.time = time})});
    }
    pickled_details* keep_details(pickled_details details) {
        return &details_.emplace_front(std::move(details));
    }
    std::string_view keep(std::string text) { return texts_.emplace_front(std::move(text)); }

private:
    std::deque<pickled> objects_;
    std::forward_list<pickled_details> details_;
    std::forward_list<std::string> texts_;
};

[[noreturn]] inline void malformed_pickle() { fail({"the pickle is malformed"}); }

inline pickled& expect(pickled* object, pickled::form wanted) {
    if (object->is != wanted) malformed_pickle();
    return *object;
}

} // namespace stepbind::detail
