// `runs ...`: the history of runs.
#pragma once

#include <stepbind/runtime/cli/pipelines/history/differences.hpp>
#include <stepbind/runtime/cli/pipelines/history/opening.hpp>
#include <stepbind/runtime/cli/pipelines/history/report.hpp>
#include <stepbind/runtime/cli/printed_results.hpp>
#include <stepbind/runtime/engine/history/restore.hpp>
#include <stepbind/runtime/engine/history/sharing.hpp>
#include <stepbind/runtime/engine/history/tagging.hpp>

namespace stepbind::detail {

inline constexpr option history_options[] = {store_option, cache_option, remote_option};
inline constexpr option restore_options[] = {
    store_option, cache_option, remote_option, no_sync_option, {"to", "DIR"}};
inline constexpr option any_runs_options[] = {store_option,   cache_option,  remote_option,
                                              no_sync_option, {"to", "DIR"}, {"json"}};

/// The words after the verb, of which there are `count`. Those that are missing are empty.
inline name_list take_operands(arguments& given, std::size_t count) {
    given.next_word();
    name_list words(count);
    for (std::string& word : words) word = given.next_word();
    given.expect_end();
    return words;
}

inline std::vector<past_run> runs_of(const program& self, const history& all,
                                     const std::string& pipeline) {
    // Another program's runs are shown too.
    if (!pipeline.empty() && !all.has_pipeline(pipeline)) find_pipeline(self, pipeline);
    return all.runs(pipeline);
}

inline void list_runs(const program& self, word_list rest) {
    arguments given(rest, listing_options);
    const std::string pipeline = given.next_word();
    given.expect_end();
    const std::vector<past_run> runs = runs_of(self, opened_history(self, given).all, pipeline);
    if (!given.has("json"))
        return runs.empty() ? report({"no runs are recorded\n"})
                            : print(tables_as_text(tabulate(runs, false)));
    document list(document::form::list);
    for (const past_run& run : runs) list.push(run_as_json(run));
    print(to_json(list, 2) + '\n');
}

inline void show_run(const program& self, word_list rest) {
    arguments given(rest, listing_options);
    const name_list words = take_operands(given, 1);
    const past_run run = opened_history(self, given).all.find(words[0]);
    print(given.has("json") ? to_json(run_as_json(run), 2) + '\n' : run_as_text(run));
}

inline void diff_runs(const program& self, word_list rest) {
    arguments given(rest, history_options);
    const name_list words = take_operands(given, 2);
    const opened_history opened(self, given);
    print(run_differences(opened.all.find(words[0]), opened.all.find(words[1])).text());
}

inline void report_runs(const program& self, word_list rest) {
    arguments given(rest, history_options);
    const name_list words = take_operands(given, 1);
    const opened_history opened(self, given);
    print(report_as_html(opened.all, runs_of(self, opened.all, words[0])));
}

inline void restore_run(const program& self, word_list rest) {
    arguments given(rest, restore_options);
    given.next_word();
    const std::string id = given.next_word();
    name_list names;
    for (std::string name; !(name = given.next_word()).empty();) names.push_back(name);
    const std::string folder = given.value("to");
    if (given.has("to") && (folder.empty() || is_url(folder)))
        bad_usage({"--to takes a folder, found ", cite(folder)});
    const opened_history opened(self, given, true);
    const past_run run = opened.all.find(id);
    std::string text;
    try {
        restoration restored(opened.all, run, names);
        given.has("to") ? restored.into_folder(folder, !given.has("no-sync"))
                        : restored.into_store(!given.has("no-sync"));
        for (const restoration::output& one : restored.outputs)
            if (!one.where.empty())
                append_result(text, one.recorded->name, one.where,
                              given.has("to")
                                  ? document()
                                  : run.record.trace.value().outputs[one.recorded->name]);
    } catch (...) {
        rethrow_at(exit_code::not_stored, {"run ", run.id()});
    }
    print(printable(text), true);
}

inline void push_to_remote(const history& all, const past_run& run) try {
    const std::size_t count = push_run(all, run);
    print(concat({"pushed run ", run.id(), " with ", count, count == 1 ? " result" : " results",
                  " that the remote lacked\n"}),
          true);
} catch (...) {
    rethrow_at(exit_code::not_stored, {"run ", run.id()});
}

inline void tag_run(const program& self, word_list rest) {
    arguments given(rest, history_options);
    const name_list words = take_operands(given, 2);
    if (words[1].empty()) bad_usage({"give a run and a name, as in `runs tag ID paper`"});
    check_tag(words[1]);
    const opened_history opened(self, given, true);
    past_run run = opened.all.find(words[0]);
    try {
        tagging(opened.all, run).tag(words[1]);
    } catch (...) {
        rethrow_at(exit_code::not_stored, {"run ", run.id()});
    }
    print(concat({"run ", run.id(), " has the tag ", words[1], "\n"}), true);
    run.tags.push_back(words[1]);
    if (opened.remote != nullptr) push_to_remote(opened.all, run);
}

inline void untag_run(const program& self, word_list rest) {
    arguments given(rest, history_options);
    const name_list words = take_operands(given, 1);
    const opened_history opened(self, given);
    try {
        print(concat(
                  {"run ", untag(opened.all, words[0]), " no longer has the tag ", words[0], "\n"}),
              true);
    } catch (...) {
        rethrow_at(exit_code::not_stored, {"untag"});
    }
}

inline void push_command(const program& self, word_list rest) {
    arguments given(rest, history_options);
    const name_list words = take_operands(given, 1);
    if (!given.has("remote"))
        bad_usage({"say where to, as in `runs push ID --remote lab:bucket/cache`"});
    const opened_history opened(self, given);
    push_to_remote(opened.all, opened.all.find(words[0]));
}

struct runs_verb {
    std::string_view name;
    void (*execute)(const program&, word_list);
    std::span<const option> options;
};

inline constexpr runs_verb runs_verbs[] = {
    {"show", show_run, listing_options},       {"diff", diff_runs, history_options},
    {"restore", restore_run, restore_options}, {"report", report_runs, history_options},
    {"tag", tag_run, history_options},         {"untag", untag_run, history_options},
    {"push", push_command, history_options}};

inline void runs_command(const program& self, word_list rest) {
    // Options may come before the verb, as they may before a pipeline's name.
    const std::string word = arguments(rest, any_runs_options).next_word();
    for (const runs_verb& verb : runs_verbs)
        if (verb.name == word) return verb.execute(self, rest);
    list_runs(self, rest);
}

inline choices runs_choices(const program& self, word_list operands) {
    choices all = choices_of(listing_options);
    for (const runs_verb& verb : runs_verbs)
        if (operands.empty())
            all.push_back({std::string(verb.name)});
        else if (verb.name == operands[0])
            all = choices_of(verb.options);
    const bool takes_pipeline = operands.empty() || operands.back() == "report";
    return takes_pipeline ? with_names(std::move(all), self, false) : all;
}

inline std::string runs_usage() {
    return "runs [--store DIR] [--cache DIR] [--remote REMOTE] [PIPELINE] [--json]\n"
           "runs show ID | diff ID ID | report [PIPELINE] | restore ID [--to DIR] [OUTPUT]...\n"
           "runs tag ID NAME | untag NAME | push ID --remote REMOTE";
}

} // namespace stepbind::detail
