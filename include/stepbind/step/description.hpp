// A step as plain data and a function pointer. Everything that runs, shows or exports a step works
// on this.
#pragma once

#include <stepbind/runtime/formats/json/writer.hpp>
#include <stepbind/step/codecs.hpp>
#include <stepbind/step/format_choice.hpp>
#include <stepbind/step/step.hpp>
#include <stepbind/values/context.hpp>

namespace stepbind::detail {

/// What the compiler knows of a port.
struct checked_port {
    detail::role role = role::input;
    std::string_view name{};
    const schema* type = nullptr;
    const schema* stand_in = nullptr; ///< What stands for `type` when a wire is checked.
    codec_entries entries{};
    bool may_be_absent = false;
    bool has_default = false;

    constexpr bool is_required() const { return !may_be_absent && !has_default; }
};

template <class T, class... Codecs>
constexpr checked_port checked_port_of(role of, std::string_view name, bool has_default = false) {
    return {of,
            name,
            &schema_of<T>,
            &schema_of<typename wire_type<T>::type>,
            codec_table<T, Codecs...>,
            is_instance<T, std::optional>,
            has_default};
}

struct port_description : checked_port {
    port_notes notes{};
    codec_set codecs{};
    document fallback{};
    std::string allowed{}; ///< What its rule allows, in words.
    const void* rule = nullptr;
    std::string (*check)(const void* rule, const void* value) = nullptr;

    std::string label() const { return concat({noun(role), " `", name, "`"}); }
};

/// What a step or a pipeline takes and gives.
struct interface {
    std::string_view name{};
    std::string_view doc{};
    std::vector<port_description> ports{};

    /// The position of a port, with `-` and `_` alike; the number of ports if there is none.
    std::size_t find(std::string_view wanted, bool output) const {
        const auto alike = [](char a, char b) {
            return a == b || (contains("-_", a) && contains("-_", b));
        };
        std::size_t i = 0;
        while (i < ports.size() && (is_output(ports[i].role) != output ||
                                    !std::equal(wanted.begin(), wanted.end(), ports[i].name.begin(),
                                                ports[i].name.end(), alike)))
            ++i;
        return i;
    }
};

/// Receives a pointer for each port: null for an input, the value for an output.
using result_receiver = function_ref<void(const void* const*)>;

struct step_description : interface {
    step_notes notes{};
    const void* object = nullptr;
    /// Calls the function with one box for each port. Its result lives until `receive` returns.
    void (*call)(const void* step, context&, const box* values, result_receiver receive) = nullptr;
};

} // namespace stepbind::detail
