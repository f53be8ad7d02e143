// A port as the compiler's checks see it.
#pragma once

#include <stepbind/step/codec_table.hpp>
#include <stepbind/step/port.hpp>
#include <stepbind/types/schema_queries.hpp>
#include <stepbind/values/secret.hpp>

namespace stepbind::detail {

struct checked_port {
    port_role role = port_role::input;
    std::string_view name{};
    const schema* type = nullptr;
    const schema* stand_in = nullptr; ///< What stands for `type` when a wire is checked.
    codec_entries entries{};
    bool may_be_absent = false;
    bool has_default = false;
    bool is_secret = false;

    constexpr bool is_required() const { return !may_be_absent && !has_default; }
};

template <class T, class... Codecs>
constexpr checked_port checked_port_of(port_role role, std::string_view name,
                                       bool has_default = false) {
    return {role,
            name,
            &schema_of<T>,
            &schema_of<typename stand_in_of<T>::type>,
            codec_table<T, Codecs...>,
            is_instance<T, std::optional>,
            has_default,
            is_secret_type<T>};
}

/// The end of a sentence about a port that would store a secret; empty if it would not.
constexpr std::string_view secret_fault(const checked_port& port) {
    if ((port.is_secret && port.role == port_role::parameter) || !holds_secret(*port.type))
        return {};
    return "holds an sb::secret, which is never stored; make the secret a parameter by itself";
}

/// The opening of a sentence about one port.
constexpr sentence about_port(std::string_view step, const checked_port& port) {
    return about("step", step) << noun(port.role) << " `" << port.name << "` ";
}

/// Lists the ports that take a value, or the outputs.
constexpr sentence& list_ports(sentence& text, std::span<const checked_port> ports, bool outputs) {
    bool any = false;
    for (const checked_port& port : ports)
        if (is_output(port.role) == outputs)
            text << (std::exchange(any, true) ? ", `" : "`") << port.name << "`";
    return text << (any ? "" : "none");
}

constexpr std::size_t find_port(std::span<const checked_port> ports, std::string_view name,
                                bool output) {
    std::size_t i = 0;
    while (i < ports.size() && (ports[i].name != name || is_output(ports[i].role) != output)) ++i;
    return i;
}

} // namespace stepbind::detail
