// The flags that give ports their values: `--PORT`, `--PORT.FIELD`, `--params` and `--out`.
#pragma once

#include <stepbind/runtime/cli/arguments.hpp>
#include <stepbind/runtime/cli/mapped_lists.hpp>
#include <stepbind/runtime/cli/read_flags.hpp>
#include <stepbind/runtime/external/argument_files.hpp>
#include <stepbind/runtime/external/finding.hpp>
#include <stepbind/runtime/run/file_lists.hpp>
#include <stepbind/runtime/run/parameter_fields.hpp>
#include <stepbind/runtime/run/redactor.hpp>

namespace stepbind::detail {

inline name_list port_names(const interface& owner, bool outputs) {
    name_list names;
    for (const port_description& port : owner.ports)
        if (is_output(port.role) == outputs) names.emplace_back(port.name);
    return names;
}

class port_flags {
public:
    port_flags(arguments& words, const pipeline_description& owner)
        : words_(words), owner_(owner), asked_(request_by_name(owner)),
          by_flag_(owner.ports.size()), overridden_(owner.ports.size()) {}

    request read() {
        while (!words_.at_end()) take(words_.take_flag());
        if (words_.has("help")) return asked_;
        if (words_.has("params")) read_parameter_file(words_.value("params"));
        for (const step_description& step : owner_.steps) add_code_files(step);
        read_output_paths();
        for (std::size_t i = 0; i < asked_.ports.size(); ++i) {
            try {
                apply_field_edits(i);
                if (const std::string source = source_of_secret(owner_.ports[i], asked_.ports[i]);
                    !file_of_secret(source).empty())
                    asked_.other_inputs.add(owner_.ports[i].label(), file_of_secret(source));
                for (const value_address& at : asked_.ports[i].addresses)
                    if (at.is == value_address::form::path) refuse_url(at.where);
                add_named_file(i);
                expand_files(i);
            } catch (...) {
                rethrow_at(exit_code::usage, {owner_.ports[i].label()});
            }
        }
        read_reading_options();
        asked_.durable = !words_.has("no-sync");
        asked_.quiet = words_.has("quiet");
        asked_.overwrite = words_.has("overwrite");
        return asked_;
    }

private:
    struct port_edit {
        std::size_t port;
        bool by_flag;
        field_edit edit;
    };

    /// The port that "PORT" or "PORT.FIELD" names; the number of ports if there is none.
    std::size_t port_of(std::string_view name) const {
        return owner_.find(take_until(name, '.'), false);
    }

    /// A port's name wins over an option's.
    void take(const arguments::flag& next) {
        const std::size_t i = port_of(next.name);
        if (i == owner_.ports.size()) return words_.take_option(next, port_names(owner_, false));
        words_.note_port_flag(next);
        if (contains(next.name, '.')) {
            const bool is_bare = !words_.has_value(next);
            return add_edit(i, true, next.name,
                            {value_address::form::text, is_bare ? "true" : words_.value_of(next)},
                            is_bare);
        }
        const port_description& port = owner_.ports[i];
        if (by_flag_[i] && reader_of_files(owner_, i) != nullptr)
            return asked_.ports[i].addresses.push_back(
                {value_address::form::path, words_.value_of(next)});
        if (by_flag_[i]) bad_usage({port.label(), " is given twice"});
        by_flag_[i] = true;
        const bool is_parameter = port.role == port_role::parameter;
        const bool is_bare = is_parameter && without_optional(*port.type).kind == kind::boolean &&
                             !words_.has_value(next);
        asked_.ports[i] =
            port_argument::to(is_parameter ? value_address::form::text : value_address::form::path,
                              is_bare ? "true" : words_.value_of(next));
    }

    void add_edit(std::size_t port, bool by_flag, std::string_view name, value_address value,
                  bool is_bare = false) {
        if (owner_.ports[port].role != port_role::parameter)
            bad_usage({cite(name),
                       " names a field of an input; only a parameter's fields can be given. To say "
                       "how to read it, use --read, or the object \"read\" in --params"});
        field_edit added{std::string(name.substr(name.find('.') + 1)), std::move(value), is_bare};
        for (const port_edit& earlier : edits_)
            if (earlier.port == port && earlier.by_flag == by_flag &&
                same_name(earlier.edit.path, added.path))
                bad_usage({owner_.ports[port].label(), ": the field ", cite(added.path),
                           " is given twice"});
        // The narrower of two edits comes later, and so wins.
        const auto later = std::ranges::find_if(edits_, [&](const port_edit& other) {
            return other.edit.path.size() > added.path.size();
        });
        edits_.insert(later, {port, by_flag, std::move(added)});
    }

    void add_code_files(const step_description& step) {

        const std::string reader = concat({"the code of `", step.name, "`"});
        const auto add = [&](std::string_view file) {
            if (const std::string path = find_nearby(file); !path.empty())
                asked_.other_inputs.add(reader, path);
        };
        add(script_of(step));
        for (const std::string_view file : step.files) add(file);
        for (const std::string& path : files_in_arguments(step))
            asked_.other_inputs.add(reader, path);
    }

    void add_named_file(std::size_t port) {
        name_list paths;
        for (const value_address& at : asked_.ports[port].addresses)
            if (at.is_inline() && without_optional(*owner_.ports[port].type).is_path)
                add_if_file(paths, at.is == value_address::form::text
                                       ? at.where
                                       : parse_document(at.where).text());
        for (const std::string& path : paths)
            asked_.other_inputs.add(owner_.ports[port].label(), path);
    }

    document parse_parameter_file(std::string_view text) const try {
        check_mapped_lists(owner_, text);
        return parse_document(text, /*skips_comments=*/true);
    } catch (const error&) {
        refuse_without_quoting(text);
        throw;
    }

    /// Flags win over the file.
    void read_parameter_file(const std::string& path) {
        asked_.other_inputs.add("--params", path);
        try {
            const document file = parse_parameter_file(stored_file::open(path)->bytes().view);
            if (!file.is(document::form::object)) fail({"expected a JSON object"});
            std::vector<bool> seen(owner_.ports.size());
            for (const document& entry : file.items()) {
                const std::size_t i = port_of(entry.key());
                if (entry.key() == "read" && entry.is(document::form::object) &&
                    (i == owner_.ports.size() || owner_.ports[i].role == port_role::input)) {
                    for (const document& pair : entry.items()) filed_options_.add(pair.key(), pair);
                    continue;
                }
                if (i == owner_.ports.size())
                    fail({"there is no parameter ", cite(entry.key()),
                          suggest(entry.key(), port_names(owner_, false))});
                if (contains(entry.key(), '.')) {
                    add_edit(i, false, entry.key(), {value_address::form::json, to_json(entry)});
                    continue;
                }
                if (seen[i]) fail({cite(entry.key()), " is there twice"});
                seen[i] = true;
                port_argument given =
                    owner_.ports[i].role == port_role::parameter
                        ? port_argument::to(value_address::form::json, to_json(entry))
                        : paths_in(path, entry, i);
                (by_flag_[i] ? overridden_ : asked_.ports)[i] = std::move(given);
            }
        } catch (...) {
            rethrow_at(exit_code::usage, {"--params ", printable(path)});
        }
    }

    /// A path in a parameter file is relative to that file's folder, unless the file is a pipe.
    static std::string path_in(const std::string& file, const document& entry,
                               std::string_view key) {
        const std::string& path = entry.text();
        if (!entry.is(document::form::text) || path.empty() || contains(path, '\0'))
            fail({cite(key), " is an input; give its path as text"});
        if (path.starts_with('/') || is_url(path) || own_descriptor(file) >= 0 ||
            !contains(file, '/'))
            return path;
        return join(parent_of(file), path);
    }

    port_argument paths_in(const std::string& file, const document& entry, std::size_t port) const {
        if (!entry.is(document::form::list) || entry.items().empty() ||
            reader_of_files(owner_, port) == nullptr)
            return port_argument::to(value_address::form::path, path_in(file, entry, entry.key()));
        port_argument paths{.order = list_order::spelled_out};
        for (const document& item : entry.items())
            paths.addresses.push_back(
                {value_address::form::path, path_in(file, item, entry.key())});
        return paths;
    }

    void expand_files(std::size_t port) {
        port_argument& given = asked_.ports[port];
        if (given.is_given() && given.addresses[0].is == value_address::form::path)
            given = expand_paths(owner_, port, given);
    }

    void apply_field_edits(std::size_t port) {
        const auto apply = [&](port_argument& given, bool by_flag) {
            for (const port_edit& one : edits_)
                if (one.port == port && one.by_flag == by_flag)
                    given = with_field(owner_.ports[port], given, one.edit);
        };
        port_argument& given = asked_.ports[port];
        apply(by_flag_[port] ? overridden_[port] : given, false);
        given = laid_over(owner_.ports[port], given, overridden_[port]);
        apply(given, true);
    }

    void read_reading_options() {
        const std::vector<read_flags> flags =
            read_flags_of(owner_, {&filed_options_, &words_.pairs("read")});
        for (std::size_t i = 0; i < flags.size(); ++i)
            for (value_address& at : asked_.ports[i].addresses) at.reading = flags[i];
    }

    void read_output_paths() {
        for (const document& out : words_.pairs("out").items()) {
            const std::size_t i = owner_.find(out.key(), true);
            if (i == owner_.ports.size())
                bad_usage({"--out: there is no output ", cite(out.key()),
                           suggest(out.key(), port_names(owner_, true))});
            if (out.text().empty())
                bad_usage({"--out: ", owner_.ports[i].label(), " has an empty path"});
            asked_.ports[i] = port_argument::to(value_address::form::path, out.text());
        }
    }

    arguments& words_;
    const pipeline_description& owner_;
    request asked_;
    std::vector<bool> by_flag_;             ///< For each port, whether a flag gave the whole of it.
    std::vector<port_argument> overridden_; ///< What `--params` gives such a port.
    std::vector<port_edit> edits_;
    document filed_options_; ///< What `--params` has under "read".
};

/// Reads the rest of the words as flags for the ports of `owner`, and as options.
inline request read_ports(arguments& words, const pipeline_description& owner) {
    try {
        return port_flags(words, owner).read();
    } catch (...) {
        rethrow_at({owner.name});
    }
}

} // namespace stepbind::detail
