// `task put`, `task locate` and `task location`, and the options of all the commands that engines
// use. docs/engines.md describes them.
#pragma once

#include <stepbind/runtime/cli/port_flags.hpp>
#include <stepbind/runtime/cli/program.hpp>

namespace stepbind::detail {

inline constexpr option engine_options[] = {
    store_option,      out_option,
    params_option,     read_option,
    no_sync_option,    overwrite_option,
    force_option,      resume_option,
    label_option,      cache_option,
    cache_size_option, remote_option,
    rehash_option,     {"task", "TASK"},
    {"parent", "PID"}, {"marks", "TOKEN"},
    {"supervise"},     {"queued"},
    {"gaps", "FILE"},  {"failed", "TASK=WHAT", "", option::count::for_each_key}};

inline std::string next_value_name(arguments& given) {
    std::string name = given.next_word();
    if (!is_valid_name(name)) bad_usage({"the name ", cite(name), " is invalid; ", name_rule});
    return name;
}

inline void task_put_command(const program& self, word_list rest) {
    arguments given(rest, engine_options);
    const std::string name = next_value_name(given);
    const std::string path = given.next_word();
    given.expect_end();
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    try {
        // A draft in the store is there only to be committed.
        const bool is_draft = path.starts_with(join(values->address(), ".draft-"));
        const std::shared_ptr<stored_value> value = stored_file::open(path, is_draft);
        const std::string where = commit_value(*values->begin(!given.has("no-sync")), name,
                                               [&](value_writer& out) { out.adopt(*value); });
        print(to_json(where) + '\n');
    } catch (...) {
        rethrow_at(exit_code::not_stored, {"put"});
    }
}

inline void task_locate_command(const program& self, word_list rest) {
    arguments given(rest, engine_options);
    const std::string name = next_value_name(given);
    given.expect_end();
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    try {
        print(to_json(open_address({.where = name}, *values)->label) + '\n');
    } catch (...) {
        rethrow_at(exit_code::bad_input, {"locate"});
    }
}

inline void task_location_command(const program& self, word_list rest) {
    arguments given(rest, engine_options);
    given.expect_end();
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    try {
        print(to_json(values->location()) + '\n');
    } catch (...) {
        rethrow_at(exit_code::bad_input, {"location"});
    }
}

} // namespace stepbind::detail
