// What `sb::run`, `sb::save` and `sb::load` do once their types are plain data.
#pragma once

#include <stepbind/runtime/results/latest.hpp>
#include <stepbind/runtime/run/serve.hpp>
#include <stepbind/step/runtime_api.hpp>

namespace stepbind::detail {

inline request request_with(const interface& owner, std::span<const port_literal> arguments) {
    request asked = request_by_name(owner);
    asked.quiet = true;
    for (const port_literal& given : arguments)
        asked.ports[owner.find(given.port, false)] =
            port_argument::to(value_address::form::json, to_json(*given.value));
    return asked;
}

inline void save_by_name(const store_backend& values, std::string_view name, value_ref value,
                         const codec_set& codecs) {
    try {
        if (!is_valid_name(name)) fail({"the name is invalid; ", name_rule});
        commit_value(
            *values.begin(true), std::string(name),
            [&](value_writer& out) { saver(file_formats, codecs).save(value, out); },
            describe_type(*value.type, codecs, direction::save));
    } catch (...) {
        rethrow_at(exit_code::not_stored, {"saving ", cite(name)});
    }
}

inline box load_by_name(const store_backend& values, std::string_view name, const schema& type,
                        const codec_set& codecs, std::shared_ptr<void> codec_owner) {
    try {
        const std::shared_ptr<stored_value> found = find_any_value(values, std::string(name));
        if (found == nullptr && type.may_be_absent) return box(type);
        if (found == nullptr) fail({not_in_store(values, name)});
        const auto kept = std::make_shared<keepalive>();
        box value = loader(file_formats, codecs, *kept, concat({"loading ", cite(name), ": "}))
                        .load(type, *found);
        enforce_type_rules(value.ref());
        if (!kept->empty() || any_nested(type, is_lazy)) {
            kept->push_back(std::move(codec_owner));
            values.keep(kept);
        }
        return value;
    } catch (...) {
        rethrow_at(exit_code::bad_input, {"loading ", cite(name)});
    }
}

} // namespace stepbind::detail
