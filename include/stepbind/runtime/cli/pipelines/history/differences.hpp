// `runs diff`: what differs between two runs, in the user's own terms.
#pragma once

#include <stepbind/runtime/cli/pipelines/history/text.hpp>
#include <stepbind/runtime/records/listings.hpp>
#include <stepbind/runtime/records/run_details.hpp>

namespace stepbind::detail {

class run_differences {
public:
    /// It borrows both.
    run_differences(const past_run& first, const past_run& second) : old_(first), new_(second) {
        add_values();
        add_inputs();
        for (const task_record& task : new_.record.tasks)
            add_task(old_.record.find_task(task.name), task);
        for (const task_record& task : old_.record.tasks)
            if (new_.record.find_task(task.name) == nullptr) add({"task ", task.name, ": removed"});
        add_outputs();
    }

    std::string text() const {
        if (!old_.record.trace || !new_.record.trace)
            return text_ +
                   "release 0.1.0 recorded no digests, so content and code may differ too\n";
        return text_.empty() ? "nothing differs\n" : text_;
    }

private:
    using change_visitor = function_ref<void(const std::string& name, std::string_view how)>;

    static void for_each_change(const digests_by_name& before, const digests_by_name& after,
                                change_visitor visit) {
        for (const auto& [name, digest] : after)
            if (const auto had = before.find(name); had == before.end() || had->second != digest)
                visit(name, had == before.end() ? "added" : "changed");
        for (const auto& [name, digest] : before)
            if (!after.contains(name)) visit(name, "removed");
    }

    static std::string listed(const name_list& items) {
        std::string all;
        for (const std::string& item : items)
            append_item(all, {item.starts_with('=') ? item.substr(1) : item});
        return all.empty() ? "none" : all;
    }

    void add(pieces line) { append(text_, {printable(concat(line), ""), "\n"}); }

    void add_values() {
        name_list order;
        std::map<std::string, std::array<std::string, 2>> sides;
        for (std::size_t side = 0; const run_record* record : {&old_.record, &new_.record}) {
            run_facts facts{{"pipeline", record->pipeline},
                            {"outcome", record->outcome},
                            {"commit", listed(sorted_set(short_commits_of(*record)))}};
            std::ranges::move(values_of(*record), std::back_inserter(facts));
            for (const auto& [what, value] : facts) {
                const auto [entry, is_new] =
                    sides.try_emplace(what, std::array<std::string, 2>{"none", "none"});
                if (is_new) order.push_back(what);
                entry->second[side] = value;
            }
            ++side;
        }
        for (const std::string& what : order)
            if (const auto& [before, after] = sides.at(what); before != after)
                add({what, ": ", before, " -> ", after});
    }

    /// Names the files that differ between two folders or lists. False if one has no listing.
    bool add_files(const std::string& what, const std::string& old_digest,
                   const std::string& new_digest) {
        constexpr std::size_t most = 100;
        const std::array listings{read_listing(old_.history(), old_digest),
                                  read_listing(new_.history(), new_digest)};
        if (!listings[0] || !listings[1]) return false;
        std::array<digests_by_name, 2> files;
        for (std::size_t side = 0; side < 2; ++side)
            for_each_listed_file(listings[side].value(),
                                 [&](std::string_view digest, std::string_view path) {
                                     // A map's own index changes with any of its files.
                                     if (path != manifest_file) files[side].emplace(path, digest);
                                 });
        std::size_t count = 0;
        for_each_change(files[0], files[1], [&](const std::string& path, std::string_view how) {
            if (count++ < most) add({what, ": ", how, " ", path});
        });
        if (count > most) add({what, ": and ", count - most, " more files"});
        if (count == 0)
            add({what, ": the same files, but for their order, execute bits or empty folders"});
        return true;
    }

    void add_inputs() {

        for_each_change(old_.record.inputs, new_.record.inputs,
                        [&](const std::string& name, std::string_view how) {
                            if (how != "changed")
                                add({"input ", name, ": ", how, " ",
                                     (how == "added" ? new_ : old_).record.inputs.at(name)});
                        });
        for (const auto& [name, where] : new_.record.inputs) {
            if (!old_.record.inputs.contains(name)) continue;
            const std::string& was_at = old_.record.inputs.at(name);
            const std::string had = old_.record.digest_of_source(name);
            const std::string has = new_.record.digest_of_source(name);
            const bool differs = had != has && !had.empty() && !has.empty();
            if (differs && add_files("input " + name, had, has)) continue;
            if (was_at != where)
                add({"input ", name, ": ", was_at, " -> ", where,
                     had == has && !has.empty() ? ", with the same content" : ""});
            else if (differs)
                add({"input ", name, ": changed ", where});
        }
    }

    /// What a task's code is made of, and what it imported.
    static digests_by_name code_of(const past_run& run, std::optional<run_details>& details,
                                   const std::string& task) try {
        if (!details) details.emplace(run);
        digests_by_name parts = details->list_of(task).code_parts;
        parts.merge(details->imports_of(task));
        return parts;
    } catch (const error&) {
        return {};
    }

    void add_code(const task_record& before, const task_record& after) {
        const bool differs = before.trace.value().code != after.trace.value().code;
        if (!differs && (after.lineage() == nullptr || after.lineage()->depends_on.empty())) return;
        const digests_by_name had = code_of(old_, old_details_, after.name);
        const digests_by_name has = code_of(new_, new_details_, after.name);
        const std::size_t size = text_.size();
        // A task that failed has no result to say what it imported.
        if (!had.empty() && !has.empty() &&
            (differs || (!before.makers().empty() && !after.makers().empty())))
            for_each_change(had, has, [&](const std::string& part, std::string_view how) {
                add({"task ", after.name, " code: ", how, part == "its code" ? "" : " " + part});
            });
        if (differs && text_.size() == size) add({"task ", after.name, " code: changed"});
    }

    /// Whether another line says that what a port reads has changed.
    bool is_explained(const name_list& sources) const {
        return std::ranges::any_of(sources, [&](const std::string& source) {
            return old_.record.digest_of_source(source) != new_.record.digest_of_source(source) ||
                   to_json(old_.record.parameters[source]) !=
                       to_json(new_.record.parameters[source]);
        });
    }

    void add_task(const task_record* before, const task_record& after) {
        const std::string what = "task " + after.name;
        if (before == nullptr) return add({what, ": added"});
        const auto state_of = [](const task_record& task) {
            return is_one_of(task.outcome, {"cached", "reused"}) ? "done" : task.outcome;
        };
        if (state_of(*before) != state_of(after))
            add({what, ": ", before->outcome, " -> ", after.outcome});
        if (!before->trace || !after.trace || before->outcome == "skipped" ||
            after.outcome == "skipped")
            return;
        add_code(*before, after);
        for_each_change(
            before->trace->read, after.trace->read,
            [&](const std::string& port, std::string_view how) {
                const name_list had = before->sources_of(port);
                const name_list has = after.sources_of(port);
                if (had != has && before->lineage() != nullptr && after.lineage() != nullptr)
                    add({what, " read ", port, ": ", listed(had), " -> ", listed(has)});
                else if (port.ends_with("/files"))
                    add({what, " read ", parent_of(port), ": changed a file that it names"});
                else if (!is_explained(has))
                    add({what, " read ", port, ": ", how});
            });
        if (!before->trace->made.empty() && !after.trace->made.empty())
            for_each_change(before->trace->made, after.trace->made,
                            [&](const std::string& port, std::string_view how) {
                                add({what, " made ", port, ": ", how});
                            });
    }

    void add_outputs() {
        if (!old_.record.trace || !new_.record.trace || !old_.record.has_outputs() ||
            !new_.record.has_outputs())
            return;
        std::array<digests_by_name, 2> outputs;
        for (std::size_t side = 0; const past_run* run : {&old_, &new_}) {
            for (const published_record& one : run->record.trace.value().published)
                outputs[side][one.name] =
                    one.content && one.content->is_folder ? one.content->digest : "";
            ++side;
        }
        for_each_change(outputs[0], outputs[1], [&](const std::string& name, std::string_view how) {
            if (how == "changed")
                add_files("output " + name, outputs[0].at(name), outputs[1].at(name));
            else
                add({"output ", name, ": ", how});
        });
    }

    const past_run& old_;
    const past_run& new_;
    std::optional<run_details> old_details_;
    std::optional<run_details> new_details_;
    std::string text_;
};

} // namespace stepbind::detail
