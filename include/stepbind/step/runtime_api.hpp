// The runtime functions that the front end calls, apart from the members of `sb::store`.
// runtime/definitions.hpp defines them, and pipeline_definitions.hpp those for pipelines.
//
// <stepbind/step.hpp> needs none of it: a codec and a context get their part of the runtime as an
// object, so a file of steps links to nothing.
#pragma once

#include <stepbind/step/description.hpp>

namespace stepbind::detail {

class store_backend;
struct engine_tables;
struct pipeline_description;
struct program_items;

kept_literal keep_literal(value_ref value);
/// Fails if its `to_json` leaves out one of its fields.
void require_whole_literal(value_ref value);
bool same_literal(const kept_literal& a, const kept_literal& b);
/// For a message: the value as JSON, or else the name of its type.
std::string spell_value(value_ref value);

/// For a literal that reaches its step only as JSON.
template <class T>
kept_literal keep_whole_literal(const T& value) {
    if constexpr (json_may_hide_fields<T>) require_whole_literal(ref_to(value));
    return keep_literal(ref_to(value));
}

std::shared_ptr<const store_backend> open_directory_store(const std::string& folder);

const row_streaming& streaming_of_rows();

/// What a value of type `T` needs, and what the opt-in formats among `Codecs` bring.
template <class T, class... Codecs>
format_extras extras_for() {
    format_extras extras = extras_of<Codecs...>();
    if constexpr (any_nested(schema_of<T>,
                             [](const schema& nested) { return nested.kind == kind::rows; }))
        extras.rows = &streaming_of_rows();
    return extras;
}

void call_external(const step_description& step, context& surroundings, box* values,
                   result_receiver receive);

const checkpoint_source& stored_checkpoints();

struct port_literal {
    std::string_view port;
    kept_literal value;
};

/// The work of `sb::run`, `sb::save` and `sb::load`.
void run_step(const step_description& step, const store_backend& values,
              std::span<const port_literal> arguments);
void run_pipeline_here(const pipeline_description& pipeline, const store_backend& values,
                       std::span<const port_literal> arguments);
void save_value(const store_backend& values, std::string_view name, value_ref value,
                const codec_set& codecs);
/// `codec_owner` holds the objects in `codecs`, for parts that load later.
box load_value(const store_backend& values, std::string_view name, const schema& type,
               const codec_set& codecs, std::shared_ptr<void> codec_owner);

/// What a pipeline adds to a program. Only <stepbind/stepbind.hpp> defines it.
const engine_tables& pipeline_engine();

/// The work of `sb::run_cli`.
int run_program(const program_items& items, int argc, const char* const* argv);

} // namespace stepbind::detail
