// `why`: the run, the task and the inputs that made a file or a value.
#pragma once

#include <stepbind/runtime/cli/pipelines/history/opening.hpp>
#include <stepbind/runtime/cli/pipelines/history/provenance_text.hpp>
#include <stepbind/runtime/engine/history/provenance.hpp>

namespace stepbind::detail {

/// The name of the store's value that `path` is, or is inside; empty if there is none.
inline std::string value_around(const store_backend& values, const std::string& path) {
    if (!values.keeps_files()) return {};
    const std::string root = real_path(values.address());
    std::string inside = real_path(path);
    if (inside == root || !is_within(inside, root)) return {};
    while (parent_of(inside) != root) inside = parent_of(inside);
    const std::string_view file = file_name_of(inside);
    std::string name(file.substr(0, file.find('.')));
    for (const std::string& stored :
         is_valid_name(name) ? values.files_in_the_way(name, false) : name_list())
        if (file_name_of(stored) == file) return name;
    return {};
}

inline provenance trace_named(const history& all, const std::string& wanted) {
    const store_backend& values = all.values;
    std::shared_ptr<stored_value> value =
        is_store_name(wanted) ? find_any_value(values, wanted) : nullptr;
    std::string name = value != nullptr ? wanted : "";
    bool is_whole = true;
    if (exists(wanted)) {
        if (const std::optional<file_status> status = status_of(wanted);
            !status || !is_file_or_folder(*status))
            fail({"it is neither a file nor a folder"});
        name = value_around(values, wanted);
        if (value != nullptr && name != wanted)
            bad_usage({"that is both a path and a value of the store; give ./", printable(wanted),
                       " or ", value->label});
        value = stored_file::open(wanted);
        is_whole = parent_of(real_path(wanted)) == real_path(values.address());
    }
    if (value == nullptr) fail({"there is no such file, and ", not_in_store(values, wanted)});

    std::optional<std::string> results;
    if (contains(name, '/')) {
        const task_list latest =
            read_latest(values, name.substr(0, name.find('/', name.find('/') + 1))).list;
        if (!latest.code_parts.empty()) results = latest.digest_of_results();
    } else if (!name.empty()) {
        results = values.results_under(name);
    }
    if (results && results->empty())
        fail({"it is no pipeline's output: a lone step or another program saved it last"});
    provenance_search runs(all);
    if (results && is_whole && !contains(name, '/') &&
        !values.publisher_of(name).value_or("").empty())
        if (std::optional<provenance> restored = runs.trace_restored(name, *results))
            return std::move(*restored);
    digester digests(values, "why", digest_trust::only_own);
    return runs.trace_content(*value, digests, results);
}

inline void why_command(const program& self, word_list rest) {
    arguments given(rest, listing_options);
    const std::string wanted = given.next_word();
    given.expect_end();
    if (wanted.empty()) bad_usage({"why: name a file, a folder or a value"});
    const opened_history opened(self, given);
    provenance answer;
    try {
        answer = trace_named(opened.all, wanted);
    } catch (...) {
        rethrow_at(exit_code::bad_input, {"why ", printable(wanted)});
    }
    if (given.has("json")) return print(json_of(answer, 2) + '\n');
    provenance_text lines;
    lines.add(answer, wanted);
    print(lines.text);
}

inline std::string why_usage() {
    return "why PATH-OR-VALUE [--store DIR] [--cache DIR] [--remote REMOTE] [--json]";
}

inline choices why_choices(const program&, word_list operands) {
    choices all = choices_of(listing_options);
    if (operands.empty()) all.emplace_back();
    return all;
}

} // namespace stepbind::detail
