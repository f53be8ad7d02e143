// The schema of each family of C++ types.
//
// A `layout<T>` says what is inside a `T`: `nested` lists the types, and `describe` fills in the
// schema. Families are recognised by their members where that spares a slow standard header, which
// also admits look-alikes from other libraries.
#pragma once

#include <stepbind/core/fields.hpp>
#include <stepbind/core/names.hpp>
#include <stepbind/core/rules.hpp>
#include <stepbind/core/schema.hpp>
#include <stepbind/core/signature.hpp>

#include <variant>
#include <vector>

namespace stepbind::detail {

struct leaf_layout {
    using nested = type_list<>;
};

template <class T>
struct layout : leaf_layout {
    static constexpr void describe(schema&) {}
};

template <class T>
T& as(void* object) {
    return *static_cast<T*>(object);
}
template <class T>
const T& as(const void* object) {
    return *static_cast<const T*>(object);
}

template <class T>
constexpr schema make_schema() {
    schema type{.name = qualified_name<T>,
                .id = hash_text(qualified_name<T>),
                .size = sizeof(T),
                .fillable = true};
    type.destroy = [](void* object) { delete static_cast<T*>(object); };
    constexpr bool owns_content = !is_instance<T, std::initializer_list>;
    if constexpr (owns_content && std::is_default_constructible_v<T>) {
        type.creatable = true;
        type.create = []() -> void* { return new T(); };
    }
    if constexpr (owns_content && std::is_move_constructible_v<T>)
        type.move_out = [](void* source) -> void* { return new T(std::move(as<T>(source))); };
    // Views such as Eigen::Map claim to be assignable, and fail only once it is tried.
    if constexpr (std::is_move_assignable_v<T> && std::is_default_constructible_v<T>)
        type.move_into = [](void* target, void* source) {
            as<T>(target) = std::move(as<T>(source));
        };
    layout<T>::describe(type);
    if constexpr (rule_for<rule<T>, T>) {
        type.describe_rule = [] { return std::string(rule<T>().describe()); };
        type.check_rule = [](const void* object) {
            return std::string(rule<T>().check(as<T>(object)));
        };
    }
    return type;
}

template <class T>
inline constexpr schema schema_of = make_schema<T>();

template <class T>
value_ref ref_to(const T& object) {
    return {&schema_of<T>, &object};
}

// ---- Leaves

template <class T>
    requires std::is_same_v<T, std::monostate> || std::is_same_v<T, std::nullopt_t>
struct layout<T> : leaf_layout {
    static constexpr void describe(schema& type) { type.kind = kind::nothing; }
};

template <real_number T>
struct layout<T> : leaf_layout {
    static constexpr void describe(schema& type) {
        type.kind = std::is_same_v<T, bool> ? kind::boolean : kind::number;
        type.number = dtype_of<T>;
    }
};

template <>
struct layout<std::byte> : layout<unsigned char> {};

template <class T>
concept path_like = requires(const T path) { path.lexically_normal().native(); };

template <class T>
concept text_like = std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view> ||
                    std::is_same_v<T, const char*> || path_like<T>;

template <text_like T>
struct layout<T> : leaf_layout {
    static constexpr void describe(schema& type) {
        type.kind = kind::text;
        type.get_text = [](const void* object) -> std::string_view {
            if constexpr (path_like<T>)
                return as<T>(object).native();
            else
                return as<T>(object);
        };
        if constexpr (std::is_trivially_copyable_v<T>)
            type.fillable = false;
        else
            type.set_text = [](void* object, std::string_view text) { as<T>(object) = text; };
    }
};

template <class T>
    requires std::is_enum_v<T>
struct layout<T> : leaf_layout {
    static constexpr void describe(schema& type) {
        type.kind = kind::enumeration;
        type.enumerators = enumerators_of<T>;
        type.get_count = [](const void* object) {
            return static_cast<std::int64_t>(as<T>(object));
        };
        type.set_count = [](void* object, std::int64_t value) {
            as<T>(object) = static_cast<T>(value);
        };
    }
};

// ---- Types with numbered members

template <class T>
inline constexpr auto members_of = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::array<member, sizeof...(I)>{
        member{layout<T>::name(I), &schema_of<typename layout<T>::nested::template at<I>>,
               &layout<T>::template reach<I>}...};
}(std::make_index_sequence<layout<T>::nested::size>());

template <class T, kind Kind, class... Members>
struct members_layout {
    using nested = type_list<std::remove_cv_t<Members>...>;
    static constexpr std::string_view name(std::size_t) { return {}; }
    static constexpr void describe(schema& type) {
        type.kind = Kind;
        type.members = members_of<T>;
        type.fillable = !(std::is_const_v<Members> || ...);
    }
};

template <template <class...> class Tuple, class... Elements>
    requires tuple_or_pair<Tuple<Elements...>> && (!std::is_reference_v<Elements> && ...)
struct layout<Tuple<Elements...>> : members_layout<Tuple<Elements...>, kind::tuple, Elements...> {
    template <std::size_t I>
    static void* reach(void* parent) {
        return const_cast<void*>(
            static_cast<const void*>(&std::get<I>(as<Tuple<Elements...>>(parent))));
    }
};

template <complex_number T>
struct layout<T> : members_layout<T, kind::tuple, typename T::value_type, typename T::value_type> {
    template <std::size_t I>
    static void* reach(void* parent) {
        return static_cast<typename T::value_type*>(parent) + I;
    }
    static constexpr void describe(schema& type) {
        layout::members_layout::describe(type);
        type.number = dtype_of<T>;
    }
};

template <class... Alternatives>
    requires(std::is_default_constructible_v<Alternatives> && ...)
struct layout<std::variant<Alternatives...>>
    : members_layout<std::variant<Alternatives...>, kind::variant, Alternatives...> {
    using variant = std::variant<Alternatives...>;
    template <std::size_t I>
    static void* reach(void* parent) {
        return &as<variant>(parent).template emplace<I>();
    }
    static constexpr void describe(schema& type) {
        layout::members_layout::describe(type);
        type.count = [](const void* object) { return as<variant>(object).index(); };
        type.each = [](const void* object, element_visitor visit) {
            std::visit([&](const auto& held) { visit(nullptr, &held); }, as<variant>(object));
        };
    }
};

template <class T>
concept iterable = requires(const T range) {
    typename T::value_type;
    range.begin() != range.end();
};

template <class T>
concept record_like = has_fields<T> && !iterable<T> && !std::is_same_v<T, std::monostate> &&
                      !std::is_same_v<T, std::nullopt_t>;

template <class T, std::size_t... I>
members_layout<T, kind::record, field_type<T, I>...> record_layout(std::index_sequence<I...>);

template <record_like T>
struct layout<T> : decltype(record_layout<T>(std::make_index_sequence<field_count<T>>())) {
    static constexpr std::string_view name(std::size_t i) { return field_names<T>[i]; }
    template <std::size_t I>
    static void* reach(void* parent) {
        return const_cast<void*>(static_cast<const void*>(&field_at<I>(as<T>(parent))));
    }
};

// ---- Containers

template <class T>
concept unique_pointer = requires(T pointer) {
    pointer.reset(pointer.release());
    *pointer;
} && std::is_default_constructible_v<T>;

template <class T>
    requires is_instance<T, std::optional> || unique_pointer<T>
struct layout<T> {
    using element = std::remove_cvref_t<decltype(*std::declval<T&>())>;
    using nested = type_list<element>;

    template <class... Arguments>
    static void* make(void* object, Arguments&&... arguments) {
        if constexpr (unique_pointer<T>)
            as<T>(object).reset(new element(std::forward<Arguments>(arguments)...));
        else
            as<T>(object).emplace(std::forward<Arguments>(arguments)...);
        return const_cast<element*>(&*as<T>(object));
    }
    static constexpr void describe(schema& type) {
        type.kind = kind::optional;
        type.element = &schema_of<element>;
        type.clear = [](void* object) { as<T>(object).reset(); };
        type.each = [](const void* object, element_visitor visit) {
            if (as<T>(object)) visit(nullptr, &*as<T>(object));
        };
        if constexpr (std::is_default_constructible_v<element>)
            type.emplace = [](void* object) { return make(object); };
        if constexpr (std::is_move_constructible_v<element>)
            type.insert = [](void* object, void*, void* held) {
                return make(object, std::move(as<element>(held))) != nullptr;
            };
    }
};

template <class T>
concept map_like = iterable<T> && requires(T map, typename T::key_type key) {
    map.at(key);
    typename T::mapped_type;
};

template <class T>
concept key_like = std::is_same_v<T, std::string> || std::is_integral_v<T> || std::is_enum_v<T>;

template <map_like T>
    requires key_like<typename T::key_type>
struct layout<T> {
    using key = typename T::key_type;
    using element = typename T::mapped_type;
    using nested = type_list<element>;

    static constexpr void describe(schema& type) {
        type.kind = kind::map;
        type.key = &schema_of<key>;
        type.element = &schema_of<element>;
        type.clear = [](void* object) { as<T>(object).clear(); };
        type.each = [](const void* object, element_visitor visit) {
            for (const auto& entry : as<T>(object)) visit(&entry.first, &entry.second);
        };
        type.insert = [](void* object, void* name, void* held) {
            return as<T>(object)
                .emplace(std::move(as<key>(name)), std::move(as<element>(held)))
                .second;
        };
    }
};

template <class T>
inline constexpr bool is_std_array = false;
template <class Element, std::size_t Size>
inline constexpr bool is_std_array<std::array<Element, Size>> = true;

template <class T>
concept sequence_like = requires(T list) {
    list.emplace_back();
    list.pop_back();
} || is_instance<T, std::vector>;

template <class T>
concept set_like = std::is_same_v<typename T::key_type, typename T::value_type>;

template <class T>
concept list_like =
    iterable<T> && !text_like<T> && !map_like<T> &&
    (sequence_like<T> || set_like<T> || is_std_array<T> || is_instance<T, std::initializer_list>);

template <list_like T>
struct layout<T> {
    using element = typename T::value_type;
    using nested = type_list<element>;
    // The elements of a vector<bool> have no addresses.
    static constexpr bool in_place = sequence_like<T> && std::is_default_constructible_v<element> &&
                                     !std::is_same_v<element, bool>;

    static bool insert(void* object, void*, void* held) {
        const auto before = as<T>(object).size();
        if constexpr (set_like<T>)
            as<T>(object).insert(std::move(as<element>(held)));
        else
            as<T>(object).emplace_back(std::move(as<element>(held)));
        return as<T>(object).size() > before;
    }
    static constexpr void describe(schema& type) {
        type.kind = kind::list;
        type.element = &schema_of<element>;
        type.is_vector = is_instance<T, std::vector>;
        type.count = [](const void* object) -> std::size_t { return as<T>(object).size(); };
        type.each = [](const void* object, element_visitor visit) {
            for (const element& item : as<T>(object)) visit(nullptr, &item);
        };
        if constexpr (is_std_array<T>) {
            type.is_fixed = true;
            type.length = std::tuple_size_v<T>;
        } else if constexpr (is_instance<T, std::initializer_list>) {
            type.fillable = false;
        } else {
            type.clear = [](void* object) { as<T>(object).clear(); };
            type.insert = insert;
        }
        if constexpr (in_place)
            type.emplace = [](void* object) -> void* { return &as<T>(object).emplace_back(); };
        if constexpr (is_std_array<T> || (in_place && is_instance<T, std::vector>))
            type.data = [](void* object) -> void* { return as<T>(object).data(); };
        if constexpr (in_place && is_instance<T, std::vector>)
            type.reserve = [](void* object, std::size_t count) { as<T>(object).reserve(count); };
        if constexpr (is_instance<T, std::vector> && in_place &&
                      std::is_trivially_copyable_v<element>)
            type.resize = [](void* object, std::size_t count) { as<T>(object).resize(count); };
    }
};

} // namespace stepbind::detail
