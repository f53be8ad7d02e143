// `export`: a step or a pipeline through one entry of the table of exporters.
#pragma once

#include <stepbind/runtime/cli/program.hpp>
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

inline constexpr option export_flags[] = {{"image", "IMAGE"},
                                          {"command", "PATH"},
                                          label_option,
                                          {"secret", "NAME=PATH", "", option::count::for_each_key},
                                          {"import-inputs"}};

template <bool HasPipelines>
void export_command(const program& self, word_list rest) {
    arguments given(rest, export_flags);
    const exporter& chosen = find_exporter(exporters<HasPipelines>, given.next_word());
    const entry_point& entry = self.find(given.next_word());
    given.expect_end();
    const export_options options{
        given.value("image"), given.value("command", file_name_of(self.called_as)),
        given.pairs("label"), given.pairs("secret"), given.has("import-inputs")};
    if (chosen.needs_image && options.image.empty())
        bad_usage(
            {"export ", chosen.name, " needs --image, the container image that has this program"});
    print(chosen.write(entry.graph(), options));
}

template <bool HasPipelines>
std::string export_usage() {
    std::string plain;
    std::string with_image;
    for (const exporter& one : exporters<HasPipelines>) {
        std::string& names = one.needs_image ? with_image : plain;
        append(names, {names.empty() ? "" : "|", one.name});
    }
    return concat({"export ", plain, " NAME\nexport ", with_image,
                   " NAME --image IMAGE [--command PATH] [--label KEY=VALUE]... [--secret "
                   "NAME=PATH]... [--import-inputs]"});
}

} // namespace stepbind::detail
