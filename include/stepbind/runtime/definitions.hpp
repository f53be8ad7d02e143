// The definitions of all that the front end only declares. They are inline unless the runtime is
// compiled apart; every other function of the runtime always is.
#pragma once

#include <stepbind/core/linkage.hpp>
#include <stepbind/program/store.hpp>
#include <stepbind/runtime/checkpoints/keeper.hpp>
#include <stepbind/runtime/cli/dispatch.hpp>
#include <stepbind/runtime/cli/in_process.hpp>
#include <stepbind/runtime/external/command.hpp>
#include <stepbind/runtime/external/python.hpp>
#include <stepbind/runtime/run/row_streaming.hpp>

// NOLINTBEGIN(misc-definitions-in-headers): with STEPBIND_COMPILED, one file includes this.
namespace stepbind {

STEPBIND_DETAIL_LINKAGE std::vector<std::string> store::keys(bool between_tasks) const {
    return between_tasks ? detail::task_value_names(*backend_) : backend_->names(false);
}
STEPBIND_DETAIL_LINKAGE std::string store::address() const { return backend_->address(); }
STEPBIND_DETAIL_LINKAGE std::string store::work_folder() const { return backend_->work_folder(); }
STEPBIND_DETAIL_LINKAGE std::string store::location() const { return backend_->location(); }

namespace detail {

#ifdef STEPBIND_COMPILED
constinit const format_table file_formats{format_entries};
#endif

STEPBIND_DETAIL_LINKAGE kept_literal keep_literal(value_ref value) {
    return std::make_shared<const document>(to_document(value));
}

STEPBIND_DETAIL_LINKAGE void require_whole_literal(value_ref value) {
    if (!value.type->creatable || !value.type->fillable) return;
    const box loaded = build_parameter(*value.type, to_document(value));
    for (const member& field : value.type->by_fields->members)
        if (is_lost(field, value, loaded.ref()))
            fail(exit_code::usage,
                 {"a literal ", name_of(*value.type), " would lose `", field.name,
                  "`, which its to_json leaves out; make it the default of the step's sb::param"});
}

STEPBIND_DETAIL_LINKAGE bool same_literal(const kept_literal& a, const kept_literal& b) {
    return to_json(*a) == to_json(*b);
}

STEPBIND_DETAIL_LINKAGE std::string spell_value(value_ref value) {
    try {
        return to_json(to_document(value));
    } catch (const error&) {
        return value.type->kind == kind::enumeration ? concat({value.type->get_count(value.object)})
                                                     : name_of(*value.type);
    }
}

STEPBIND_DETAIL_LINKAGE std::shared_ptr<const store_backend>
open_directory_store(const std::string& folder) {
    return std::make_shared<directory_backend>(folder);
}

STEPBIND_DETAIL_LINKAGE void run_step(const step_description& step, const store_backend& values,
                                      std::span<const port_literal> arguments) {
    request asked = request_with(step, arguments);
    asked.checkpoints.emplace();
    serve(step, asked, values);
}

STEPBIND_DETAIL_LINKAGE void save_value(const store_backend& values, std::string_view name,
                                        value_ref value, const codec_set& codecs) {
    save_by_name(values, name, value, codecs);
}

STEPBIND_DETAIL_LINKAGE box load_value(const store_backend& values, std::string_view name,
                                       const schema& type, const codec_set& codecs,
                                       std::shared_ptr<void> codec_owner) {
    return load_by_name(values, name, type, codecs, std::move(codec_owner));
}

STEPBIND_DETAIL_LINKAGE const row_streaming& streaming_of_rows() {
    static const streamed_rows instance;
    return instance;
}

STEPBIND_DETAIL_LINKAGE const checkpoint_source& stored_checkpoints() {
    static const stored_checkpoint_source instance;
    return instance;
}

STEPBIND_DETAIL_LINKAGE void call_external(const step_description& step, context& surroundings,
                                           box* values, result_receiver receive) {
    if (step.external.kind == external_kind::python)
        python_call(step, surroundings, values).run(receive);
    else
        command_call(step, surroundings, values).run(receive);
}

STEPBIND_DETAIL_LINKAGE int run_program(const program_items& items, int argc,
                                        const char* const* argv) {
    return execute_program(items, argc, argv);
}

} // namespace detail
} // namespace stepbind
// NOLINTEND(misc-definitions-in-headers)
