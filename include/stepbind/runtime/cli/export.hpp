// `export`, and the `task` commands that run what it wrote. Both use the table of exporters.
#pragma once

#include <stepbind/runtime/cli/help.hpp>
#include <stepbind/runtime/cli/read_flags.hpp>
#include <stepbind/runtime/export/table.hpp>

namespace stepbind::detail {

inline const exporter& find_exporter(std::span<const exporter> known, std::string_view name) {
    name_list names;
    for (const exporter& one : known) {
        if (one.name == name) return one;
        names.emplace_back(one.name);
    }
    bad_usage({"export: unknown format ", cite(name), suggest(name, names)});
}

/// The entry that stands for `usual` when it is given `graph`.
inline exporter exporter_for(const program& self, const exporter& usual,
                             const pipeline_description& graph) {
    if (!graph.is_step)
        for (const exporter& other : self.engine->exporters)
            if (other.name == usual.name) return other;
    return usual;
}

inline constexpr option export_flags[] = {
    {"image", "IMAGE"}, {"command", "PATH"},
    label_option,       {"secret", "NAME=PATH", "", option::count::for_each_key},
    {"import-inputs"},  read_option};

inline bool takes_option(const exporter& chosen, const option& one) {
    return chosen.usage.find(concat({"--", one.name})) != chosen.usage.npos;
}

inline void export_command(const program& self, word_list rest) {
    arguments given(rest, export_flags);
    const exporter& chosen = find_exporter(exporters, given.next_word());
    const entry_point& entry = self.find(given.next_word());
    given.expect_end();
    for (const option& one : export_flags)
        if (given.has(one.name) && !takes_option(chosen, one))
            bad_usage({"export ", chosen.name, " has no use for --", one.name});
    export_options options{given.value("image"),
                           given.value("command", file_name_of(self.called_as)),
                           given.pairs("label"), given.pairs("secret"), given.has("import-inputs")};
    options.called_as = self.called_as;
    if (chosen.usage.starts_with("--image") && options.image.empty())
        bad_usage(
            {"export ", chosen.name, " needs --image, the container image that has this program"});
    const pipeline_description graph = with_read_flags(entry.graph(), given.pairs("read"));
    for (const document& pair : given.pairs("read").items())
        options.read_words.push_back(concat({"--read=", pair.key(), "=", pair.text()}));
    check_declared_secrets(graph);
    for (std::size_t task = 0; task < graph.steps.size() && chosen.execute != nullptr; ++task)
        if (allowed_failures(graph, task) > 0)
            bad_usage(
                {graph.name, ": task `", graph.task_names[task],
                 "` has .allow_failures, which export ", chosen.name, " cannot express; ",
                 "have its step return a std::optional, or run it locally, on Slurm or on Dask"});
    print(exporter_for(self, chosen, graph).write(graph, options));
}

inline std::string export_usage() {
    std::string lines;
    const std::span<const exporter> all = exporters;
    for (std::size_t i = 0; i < all.size(); ++i) {
        const std::string_view usage = all[i].usage;
        append(lines, {i > 0 && all[i - 1].usage == usage ? "|" : "export ", all[i].name});
        if (i + 1 == all.size() || all[i + 1].usage != usage)
            append(lines, {" NAME", usage.empty() ? "" : " ", usage, "\n"});
    }
    return std::string(trim(lines));
}

inline choices export_choices(const program& self, word_list operands) {
    choices all;
    if (operands.empty()) {
        for (const exporter& one : exporters) all.push_back({std::string(one.name)});
        return all;
    }
    for (const option& one : export_flags)
        if (takes_option(find_exporter(exporters, operands[0]), one))
            all.push_back(choices_of({&one, 1})[0]);
    return operands.size() == 1 ? with_names(std::move(all), self) : all;
}

inline void exported_task_command(const program& self, word_list rest) {
    const std::string verb = rest.empty() ? "" : rest[0];
    name_list verbs;
    for (const command& one : self.commands)
        if (one.name == "task" && !one.verb.empty()) verbs.emplace_back(one.verb);
    for (const exporter& one : exporters) {
        if (one.execute == nullptr) continue;
        verbs.emplace_back(one.name);
        if (one.name != verb) continue;
        arguments flags(rest.subspan(1), {&read_option, 1});
        const entry_point& entry = self.find(flags.next_word());
        const pipeline_description graph = with_read_flags(entry.graph(), flags.pairs("read"));
        return exporter_for(self, one, graph)
            .execute({graph, rest, flags.rest(), self.called_as, *self.open_store({{}, {}})});
    }
    bad_usage({"task: unknown command ", cite(verb), suggest(verb, verbs)});
}

} // namespace stepbind::detail
