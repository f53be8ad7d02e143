// The schemas of optionals, smart pointers, maps and lists.
#pragma once

#include <stepbind/types/member_traits.hpp>
#include <stepbind/types/scalar_traits.hpp>

#include <memory>
#include <vector>

namespace stepbind::detail {

template <class T>
concept unique_pointer = requires(T pointer) {
    pointer.reset(pointer.release());
    sizeof(*pointer);
} && std::is_default_constructible_v<T>;

/// One to a base class may point to anything, so it needs a codec.
template <class T>
concept shared_pointer =
    is_instance<T, std::shared_ptr> && requires(T pointer) { sizeof(*pointer); } &&
    std::is_destructible_v<typename T::element_type> &&
    (!std::is_polymorphic_v<typename T::element_type> || std::is_final_v<typename T::element_type>);

template <class T>
    requires is_instance<T, std::optional> || unique_pointer<T> || shared_pointer<T>
struct schema_traits<T> {
    using element = std::remove_cvref_t<decltype(*std::declval<T&>())>;
    using nested = type_list<element>;

    template <class... Arguments>
    static void* make(void* object, Arguments&&... arguments) {
        if constexpr (unique_pointer<T>)
            as<T>(object).reset(new element(std::forward<Arguments>(arguments)...));
        else if constexpr (shared_pointer<T>)
            as<T>(object) = std::make_shared<element>(std::forward<Arguments>(arguments)...);
        else
            as<T>(object).emplace(std::forward<Arguments>(arguments)...);
        return const_cast<element*>(&*as<T>(object));
    }
    static constexpr void describe(schema& type) {
        type.kind = kind::optional;
        type.may_be_absent = is_instance<T, std::optional>;
        type.element = &schema_of<element>;
        type.clear = [](void* object) { as<T>(object).reset(); };
        type.each = [](const void* object, element_visitor visit) {
            if (as<T>(object)) visit(nullptr, &*as<T>(object));
        };
        // As for a shared_ptr, saving its fields would slice a derived object.
        if constexpr (unique_pointer<T> && record_like<element> && std::is_polymorphic_v<element> &&
                      !std::is_final_v<element>)
            type.saveable = type.fillable = false;
        // Its own deleter may not free what `new` made.
        if constexpr (requires { typename T::deleter_type; })
            if (!is_instance<typename T::deleter_type, std::default_delete>) type.fillable = false;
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

template <class T>
inline constexpr bool is_metrics_type = false;

template <map_like T>
    requires key_like<typename T::key_type>
struct schema_traits<T> {
    using key = typename T::key_type;
    using element = typename T::mapped_type;
    using nested = type_list<element>;

    static constexpr void describe(schema& type) {
        type.kind = kind::map;
        type.is_metrics = is_metrics_type<T>;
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
struct schema_traits<T> {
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
                      (std::is_trivially_copyable_v<element> || record_like<element>))
            type.resize = [](void* object, std::size_t count) { as<T>(object).resize(count); };
    }
};

} // namespace stepbind::detail
