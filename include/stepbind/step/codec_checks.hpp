// The checks of a step's codecs and options for reading. They wait until the step is used, since
// `.with` may yet add a codec.
#pragma once

#include <stepbind/step/checks.hpp>
#include <stepbind/step/codecs.hpp>
#include <stepbind/step/format_choice.hpp>

namespace stepbind::detail {

constexpr sentence check_codecs(std::string_view step, const checked_port& port,
                                bool has_own_codec) {
    const sentence opening = about_port(step, port);
    if (const std::string_view fault = secret_fault(port); !fault.empty())
        return sentence(opening) << fault;
    const direction way = is_output(port.role) ? direction::save : direction::load;
    if (const sentence why = find_unchosen_json(*port.type, port.entries, way); !why.empty())
        return sentence(opening) << why.view();
    if (port.role == port_role::parameter) {
        const sentence missing = find_missing_codec(*port.type, {}, direction::load);
        if (!has_own_codec && is_plain(*port.type) && missing.empty()) return {};
        if (!has_own_codec && port.entries.empty() && !missing.empty())
            return sentence(opening) << "must be plain data, but " << missing.view()
                                     << ". With a codec, make it an sb::in";
        return sentence(opening)
               << "must be plain data that JSON can spell, with no codec; make it an sb::in";
    }
    bool own_codec_applies = !has_own_codec;
    for (const codec_entry& entry : port.entries)
        own_codec_applies =
            own_codec_applies ||
            (entry.position == 0 && (way == direction::save ? entry.saves : entry.loads));
    if (!own_codec_applies)
        return sentence(opening)
               << "has a codec that cannot " << (way == direction::save ? "save " : "load ")
               << spelled(*port.type).view()
               << "; a codec needs a static format, and a const save or load for the type";
    const sentence missing = find_missing_codec(*port.type, port.entries, way);
    return missing.empty() ? missing : sentence(opening) << missing.view();
}

/// What goes to another process is saved first, and what comes from one is loaded.
constexpr sentence check_way_back(std::string_view step, const checked_port& port) {
    const direction way = is_output(port.role) ? direction::load : direction::save;
    const sentence missing = first_of({find_unchosen_json(*port.type, port.entries, way),
                                       find_missing_codec(*port.type, port.entries, way)});
    return missing.empty()
               ? missing
               : about_port(step, port) << "passes between processes, and " << missing.view();
}

template <class Bound, bool IsExternal>
constexpr sentence check_reading([[maybe_unused]] std::string_view step) {
    using reading = typename Bound::port::reading_type;
    if constexpr (Bound::port::meaning::drops_unknown)
        if (Bound::port::role != port_role::input && Bound::port::role != port_role::input_output)
            return about_port(step, {Bound::role, Bound::port::name})
                   << "has no use for .drop_unknown(), which is for sb::in_out; remove it";
    if constexpr (!std::is_same_v<reading, read_options<>>) {
        sentence opening = about_port(step, {Bound::role, Bound::port::name});
        constexpr port_role role = Bound::port::role;
        if (role == port_role::parameter || !(is_input(role) || IsExternal))
            return opening << "is not read from a file, so it has no use for .read";
        const sentence why = check_read_options(reading(), schema_of<typename Bound::value_type>);
        if (!why.empty()) return opening << "has a wrong .read: " << why.view();
    }
    return {};
}

/// `sb::nlohmann_json` changes a type's schema everywhere, so it cannot be chosen for one port.
template <class... Codecs>
constexpr sentence check_own_json_choice(std::string_view step) {
    if (!(std::is_base_of_v<own_json_choice, Codecs> || ...)) return {};
    return about("step", step) << "sb::nlohmann_json is for a type, not for .via or .with; write "
                                  "template <> struct sb::codec<T> : sb::nlohmann_json {};";
}

} // namespace stepbind::detail
