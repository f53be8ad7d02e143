// Noticing what a type's own `from_json` misread in silence.
//
// nlohmann_json takes an enum's first value for any text that it does not know, and casts 4.5 to 4.
// That happens out of our sight, so the loaded value is written again and compared with what was
// given. A difference alone is not an error, since `from_json` may well tidy its input.
#pragma once

#include <stepbind/core/error.hpp>
#include <stepbind/core/function_ref.hpp>
#include <stepbind/core/unicode.hpp>
#include <stepbind/types/json_access.hpp>

namespace stepbind::detail {

template <class Json>
class reading_check {
public:
    /// `round_trip` reads a tree and writes the result. `loaded` is what it makes of `given`.
    reading_check(Json& given, Json loaded, function_ref<Json(const Json&)> round_trip,
                  field_rules rules)
        : given_(given), loaded_(std::move(loaded)), round_trip_(round_trip), rules_(rules) {}

    void run() { compare(given_, loaded_, {}, {}); }

private:
    /// `key` is the nearest one above the value.
    void compare(Json& given, const Json& loaded, const std::string& key,
                 const std::string& place) {
        if (given.is_object() && loaded.is_object()) {
            for (auto entry = given.begin(); entry != given.end(); ++entry) {
                if (const auto found = loaded.find(entry.key()); found != loaded.end())
                    compare(*entry, *found, entry.key(), concat({place, ".", entry.key()}));
                else
                    check_unwritten(*entry, entry.key(), place);
            }
        } else if (given.is_array() && (loaded.is_array() || loaded.is_null())) {
            const Json absent;
            for (std::size_t i = 0; i < given.size(); ++i)
                if (const Json& its = i < loaded.size() ? loaded[i] : absent; given[i] != its)
                    compare(given[i], its, key, concat({place, "[", i, "]"}));
        } else if (given.is_primitive() && given != loaded && !has_moved(given, key)) {
            compare_scalar(given, loaded, key, place);
        }
    }

    /// For a key that `to_json` does not write, perhaps only for this value.
    void check_unwritten(Json& given, const std::string& key, const std::string& place) {
        const Json other = given.is_number()    ? Json(given == 1 ? 1000 : 1)
                           : given.is_boolean() ? Json(given == false)
                           : given.is_array()   ? Json::array()
                           : given.is_object()  ? Json::object()
                                                : Json(nonsense);
        if (rules_ == field_rules::stored_again && given != other && is_ignored(given, other))
            refuse(place, {"the key ", cite(key),
                           " would be lost when the value is stored again; have from_json read it "
                           "and to_json write it, or add .drop_unknown() to the port"});
        if (rules_ != field_rules::stored && is_ignored(given, nonsense) &&
            is_ignored(given, Json::object()))
            refuse(place, {"unknown key ", cite(key)});
        if (!given.is_number() || (given.is_number_float() && !is_small(given))) return;
        const std::int64_t cast = static_cast<std::int32_t>(given.template get<std::int64_t>());
        if (given != cast && cast_keys_[key].is_null())
            cast_keys_[key] = !is_ignored(given, cast + 1) && is_ignored(given, cast);
        if (given != cast && cast_keys_[key] == true)
            refuse(concat({place, ".", key}), {given.dump(), " would load as ", cast});
    }

    void compare_scalar(Json& given, const Json& loaded, const std::string& key,
                        const std::string& place) {
        if (was_cast(given, loaded))
            refuse(place, {given.dump(), " would load as ",
                           loaded.is_number_float() && loaded.dump() == "null" ? "infinity"
                                                                               : loaded.dump()});
        if (given.is_number_float() && loaded.is_number_integer() &&
            is_small(given.template get<double>()) &&
            has_moved(given.template get<std::int64_t>(), key) &&
            given != given.template get<std::int64_t>())
            refuse(place, {given.dump(), " would load as ", given.template get<std::int64_t>()});
        const bool may_be_lost =
            given.is_string() || loaded.is_string() || (loaded.is_null() && place.ends_with(']'));
        if (!may_be_lost || tidied_keys_.contains(key)) return;
        if (is_ignored(given, nonsense))
            refuse(place, {"from_json does not know ", printable(given.dump().substr(0, 80)),
                           ", and would drop it or load something else"});
        tidied_keys_[key] = true;
    }

    static bool is_small(double real) { return real > -2147483648.0 && real < 2147483648.0; }

    /// Whether `loaded` is what a `static_cast` makes of `given`.
    static bool was_cast(const Json& given, const Json& loaded) {
        if (!loaded.is_number() || !given.is_number())
            return given.is_boolean() && loaded.is_number();
        const double real = given.template get<double>();
        if (loaded.is_number_float())
            return loaded.dump() == "null"
                       ? given.dump() != "null"
                       : given.is_number_integer() &&
                             static_cast<float>(real) == loaded.template get<double>();
        if (given.is_number_integer())
            return (given.template get<std::uint64_t>() - loaded.template get<std::uint64_t>()) %
                       256 ==
                   0;
        return !is_small(real) ||
               static_cast<std::int64_t>(real) == loaded.template get<std::int64_t>();
    }

    static constexpr const char* nonsense = "\x01?";

    /// Whether `other` in its place loads as the same value.
    bool is_ignored(Json& node, Json other) {
        Json original = std::exchange(node, std::move(other));
        bool same = false;
        try {
            same = round_trip_(given_).dump() == loaded_.dump();
        } catch (...) {
            same = false;
        }
        node = std::move(original);
        return same;
    }

    /// A set, or a list that was sorted, has it at another position.
    bool has_moved(const Json& given, const std::string& key) {
        if (scalars_.is_null()) collect_scalars(loaded_, {});
        return scalars_.contains(key + given.dump());
    }
    void collect_scalars(const Json& node, const std::string& key) {
        if (node.is_primitive()) return void(scalars_[key + node.dump()] = true);
        for (auto child = node.begin(); child != node.end(); ++child)
            collect_scalars(*child, node.is_object() ? child.key() : key);
    }

    [[noreturn]] static void refuse(const std::string& place, pieces why) {
        fail({place.empty() ? "" : concat({"at ", printable(place.substr(0, 200)), ": "}),
              concat(why)});
    }

    Json& given_;
    Json loaded_;
    function_ref<Json(const Json&)> round_trip_;
    field_rules rules_;
    Json scalars_;     ///< A set of the scalars in `loaded_`, each after its key.
    Json cast_keys_;   ///< For each key that was tried, whether its number is cast to an int.
    Json tidied_keys_; ///< A set of the keys whose text `from_json` was seen to read.
};

} // namespace stepbind::detail
