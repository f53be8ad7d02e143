// An input that is a list of files: a folder, a pattern, or its flag several times.
#pragma once

#include <stepbind/runtime/os/file_patterns.hpp>
#include <stepbind/runtime/run/graph_queries.hpp>
#include <stepbind/runtime/run/inputs.hpp>

namespace stepbind::detail {

/// The port of a step that loads the elements of a pipeline's input, if each is a file of its own.
inline const port_description* reader_of_files(const pipeline_description& pipeline,
                                               std::size_t input) {
    const schema& list = without_optional(*pipeline.ports[input].type);
    if (pipeline.ports[input].role != port_role::input || !list.is_vector) return nullptr;
    const auto reads_files = [&](const port_description& port) {
        return (is_attached(*list.element, port.entries, direction::load) ||
                is_table(*list.element)) &&
               !has_codec(list, port.entries, direction::load);
    };
    const port_description* found =
        reads_files(pipeline.ports[input]) ? &pipeline.ports[input] : nullptr;
    for (std::size_t task = 0; task < pipeline.steps.size(); ++task)
        for (const link& one : links_of(pipeline, task))
            for (const wire& from : sources_of(pipeline, one.given)) {
                if (from.from != wire::origin::input || from.node != input) continue;
                found = &pipeline.steps[task].ports[one.port];
                const bool is_gathered =
                    one.given.from == wire::origin::gathered && from.each == wire::spread::whole;
                if (is_gathered || !reads_files(*found)) return nullptr;
            }
    return found;
}

class file_list {
public:
    /// `reader` is the port that loads the elements of `list`.
    file_list(const schema& list, const port_description& reader)
        : file_list(list, *list.element, reader) {}
    file_list(const schema& list, const schema& element, const port_description& reader)
        : list_(list), element_(element), codecs_(reader.entries),
          wants_folders_(same_type(element_, schema_of<directory>)) {}

    /// What the `words`, each a path or a pattern, stand for.
    port_argument expand(const port_argument& words) && {
        // A list of folders that was written as a list means the same when it has only one.
        const bool is_alone = words.addresses.size() == 1 &&
                              !(wants_folders_ && words.order == list_order::spelled_out);
        if (is_alone && is_whole_list(words.addresses[0].where)) {
            check_nothing_unlisted(words.addresses[0].where);
            return {words.addresses};
        }
        for (const value_address& word : words.addresses) add(word.where, is_alone);
        check_part_count(found_.addresses.size());
        // Labels are often taken from folders' names, so those below the start are part of a name.
        for (value_address& at : found_.addresses)
            at.label = at.name =
                printable(normal_path(join(at.where, at.child)).substr(start_.path().size()), "");
        return std::move(found_);
    }

private:
    /// A list that is stored as one value, by stepbind or by Dask.
    bool is_whole_list(const std::string& path) const {
        const std::string format = format_of(path);
        const bool is_one_table = is_table(element_) &&
                                  file_formats.can_load(element_, codecs_, format) &&
                                  !file_formats.can_load(list_, codecs_, format);
        if (!leads_to_folder(path))
            return exists(path) && !lists(format) && !is_one_table && is_plain(list_);
        return is_part(element_) || has_index(path);
    }

    /// A folder that `--out` wrote looks like any other, so people add files to it.
    static void check_nothing_unlisted(const std::string& folder) {
        const std::string index = join(folder, bundle_file);
        if (format_of(folder) == "bundle" || !exists(index)) return;
        const std::string listed = to_json(read_document(index));
        for (const std::string& name : list_folder(folder))
            if (name != bundle_file && !name.starts_with('.') &&
                listed.find(to_json(name)) == listed.npos)
                fail(exit_code::bad_input, {cite(name), " is not in the list ", cite(index),
                                            "; remove one or the other"});
    }

    bool lists(std::string_view format) const {
        for (const codec_entry& entry : codecs_)
            if (serves(entry, element_, direction::load) && !format.empty() &&
                !file_formats.knows(format) && entry.lists(format))
                return true;
        return false;
    }

    bool is_element(const std::string& path) const {
        return leads_to_folder(path) ? wants_folders_ || lists(format_of(path)) : !wants_folders_;
    }

    void add(const std::string& word, bool is_alone) {
        refuse_placeholder(word);
        const bool is_pattern = has_wildcard(word) && !exists(word);
        if (!is_pattern &&
            (!leads_to_folder(word) || (is_element(word) && !(wants_folders_ && is_alone))))
            return add_file(word);
        if (!is_pattern && has_index(word))
            fail(exit_code::bad_input,
                 {cite(word), " is a whole list that stepbind stored; give it alone"});
        found_.order = list_order::incidental;
        const std::string base = is_pattern ? fixed_start_of(word) : join(word, "");
        start_.add(normal_path(base.empty() ? "." : base));
        if (!is_pattern && is_part(element_)) return add_parts(word);
        const std::vector<std::string> matches =
            match_pattern(base, is_pattern ? word.substr(base.size()) : "*");
        const std::size_t before = found_.addresses.size();
        if (is_part(element_)) require_plain_folders(base, matches);
        for (const std::string& path : matches)
            if (is_element(path)) add_file(path, base);
        if (found_.addresses.size() > before || (matches.empty() && !is_pattern)) return;
        fail(exit_code::bad_input,
             {is_pattern ? "the pattern " : "the folder ", cite(word),
              is_pattern ? " matches no " : " holds no ", wants_folders_ ? "folder" : "file",
              is_pattern || wants_folders_
                  ? ""
                  : concat({"; for those in its folders, give '", printable(base), "**'"})});
    }

    /// A pattern could as well match the deleted or unfinished files of a table.
    static void require_plain_folders(const std::string& base, const name_list& matches) {
        std::set<std::string> folders;
        for (const std::string& path : matches)
            for (std::size_t end = base.size(); end <= path.size();
                 end = std::min(path.find('/', end), path.size()) + 1)
                folders.insert(end == 0 ? "." : path.substr(0, end));
        for (const std::string& folder : folders) {
            try {
                require_plain_folder(list_folder(folder));
            } catch (...) {
                rethrow_at(exit_code::bad_input, {printable(folder)});
            }
        }
    }

    void add_parts(const std::string& folder) try {
        partition whole = list_parts(*stored_file::open(folder));
        arrange(whole.parts, false);
        for (const part& one : whole.parts) add_file(join(folder, one.file), join(folder, ""));
    } catch (...) {
        rethrow_at(exit_code::bad_input, {printable(folder)});
    }

    /// A table takes columns from the names of Hive's folders below `base`.
    void add_file(const std::string& path, const std::optional<std::string>& base = {}) {
        start_.add(parent_of(normal_path(path)));
        const std::string below = base ? path.substr(base->size()) : "";
        if (!is_table(element_) || !contains(parent_of(below), '='))
            return found_.addresses.push_back({value_address::form::path, path});
        found_.addresses.push_back({.is = value_address::form::path,
                                    .where = base->empty() ? "." : *base,
                                    .child = below});
    }

    const schema& list_;
    const schema& element_;
    codec_entries codecs_;
    bool wants_folders_;
    common_folder start_;
    port_argument found_{.collection = collection::list, .order = list_order::spelled_out};
};

inline const schema& part_type_of(const port_description& port) {
    const schema& type = without_optional(*port.type);
    return is_lazy(type) ? *type.element : type;
}

inline bool takes_pattern(const pipeline_description& graph, std::size_t input) {
    return reader_of_files(graph, input) != nullptr || is_part(part_type_of(graph.ports[input]));
}

/// The parts that a pattern chooses, for an input that is one table or one partitioned value.
/// Anything else is given back as it is.
inline port_argument expand_parts(const port_description& port, port_argument given) {
    const schema& type = without_optional(*port.type);
    const schema& part_type = part_type_of(port);
    const std::string& word = given.addresses[0].where;
    if (!is_part(part_type) || !has_wildcard(word) || exists(word)) return given;
    given = file_list(type, part_type, port).expand(given);
    given.collection = collection::parts;
    for (std::size_t i = 0; i < given.addresses.size(); ++i) given.addresses[i].index = {i};
    return given;
}

/// What the paths or patterns stand for that one of the inputs of `graph` is `given`.
inline port_argument expand_paths(const pipeline_description& graph, std::size_t input,
                                  const port_argument& given) {
    const port_description& port = graph.ports[input];
    if (const port_description* reader = reader_of_files(graph, input))
        return file_list(without_optional(*port.type), *reader).expand(given);
    return port.role == port_role::input && given.addresses.size() == 1 ? expand_parts(port, given)
                                                                        : given;
}

} // namespace stepbind::detail
