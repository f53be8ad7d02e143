// The schemas of C arrays. One of char is text, and any other is a list of fixed length.
#pragma once

#include <stepbind/core/error.hpp>
#include <stepbind/core/unicode.hpp>
#include <stepbind/types/schema_traits.hpp>

namespace stepbind::detail {

/// For a `T` that is `Length` elements and nothing else.
template <class Element, std::size_t Length>
struct fixed_list_traits {
    using nested = type_list<Element>;

    static constexpr void describe(schema& type) {
        type.kind = kind::list;
        type.element = &schema_of<Element>;
        type.is_fixed = true;
        type.length = Length;
        type.count = [](const void*) { return Length; };
        type.data = [](void* object) { return object; };
        type.each = [](const void* object, element_visitor visit) {
            for (std::size_t i = 0; i < Length; ++i)
                visit(nullptr, static_cast<const Element*>(object) + i);
        };
    }
};

template <class Element, std::size_t Length>
struct schema_traits<Element[Length]> : fixed_list_traits<Element, Length> {};

/// Text without its final zero would have C code read past the array.
inline void check_terminated(std::string_view text, std::size_t capacity) {
    if (text.size() >= capacity || contains(text, '\0'))
        fail({"the text ", cite(text), " does not fit a char[", capacity, "], which holds up to ",
              capacity - 1, " bytes and then a zero"});
}

template <std::size_t Length>
struct schema_traits<char[Length]> : leaf_traits {
    static constexpr void describe(schema& type) {
        type.kind = kind::text;
        type.get_text = [](const void* object) {
            std::string_view text(static_cast<const char*>(object), Length);
            text = text.substr(0, text.find('\0'));
            check_terminated(text, Length);
            return text;
        };
        type.set_text = [](void* object, std::string_view text) {
            check_terminated(text, Length);
            std::char_traits<char>::assign(static_cast<char*>(object), Length, '\0');
            text.copy(static_cast<char*>(object), text.size());
        };
    }
};

} // namespace stepbind::detail
