// Refusing, before anything runs, an output that would land on an input, on another output or on
// the store.
#pragma once

#include <stepbind/runtime/os/links.hpp>
#include <stepbind/runtime/run/request.hpp>

namespace stepbind::detail {

/// `--out table=x.csv` must not leave JSON in x.csv. If an address has its `format` set, the caller
/// has checked its extension already.
inline void check_output_format(const port_description& port, const value_address& to) {
    const std::string wanted = file_formats.wanted_at(to.where, *port.type, port.codecs);
    if (to.format.empty() && !wanted.ends_with(".gz") &&
        !file_formats.can_save_as(*port.type, port.entries, wanted))
        fail(exit_code::usage, {name_of(*port.type), " cannot be saved as ", cite(to.where),
                                "; its format is ", saved_format(*port.type, port.entries),
                                wanted == "gz" && port.codecs.extras.gzip == nullptr
                                    ? ". To compress it, pass sb::gzip{} to run_cli"
                                    : ""});
}

class output_checks {
public:
    output_checks(const interface& owner, const request& asked, const store_backend& values)
        : owner_(owner), asked_(asked), values_(values), paths_(owner.ports.size()) {}

    /// Fails with exit 2. Without `looks_at_lists`, it misses a link among an input's many files.
    void run(bool looks_at_lists = true) {
        for_each_port(owner_, true, exit_code::usage, [&](std::size_t i) {
            if (target(i).is == value_address::form::path) check_path(i);
        });
        for (std::size_t i = 0; i < paths_.size(); ++i)
            for (std::size_t j = 0; j < i && !paths_[i].empty(); ++j)
                if (!paths_[j].empty() && paths_overlap(paths_[i], paths_[j]))
                    fail(exit_code::usage,
                         {owner_.ports[i].label(), " and ", owner_.ports[j].label(),
                          " would overwrite each other at ", cite(target(i).where)});
        if (asked_.overwrite) return;
        for_each_file_read(looks_at_lists, [&](const std::string& path, const std::string& reader) {
            for_each_port(owner_, true, exit_code::usage, [&](std::size_t i) {
                if (would_replace(i, path, reader))
                    fail({"storing it would replace ", cite(path), ", which is read as ", reader,
                          "; ",
                          paths_[i].empty() ? "use another --store, give it an --out path"
                                            : "name another path",
                          ", or add --overwrite"});
            });
        });
    }

private:
    const value_address& target(std::size_t i) const { return asked_.ports[i].addresses.at(0); }

    bool is_named(std::size_t i) const {
        return target(i).is == value_address::form::stored && !contains(target(i).where, '/');
    }

    /// The store's real path; empty if it is not a folder.
    const std::string& root() {
        if (root_.empty() && values_.keeps_files()) root_ = real_path(values_.address());
        return root_;
    }

    void check_path(std::size_t i) {
        const std::string& given = target(i).where;
        check_output_format(owner_.ports[i], target(i));
        const std::string destination = link_destination(given);
        if (const std::optional<file_status> status = status_of(destination);
            status && !is_file_or_folder(*status))
            return; // A pipe or a device takes any number of outputs.
        const std::string real = real_path(destination);
        paths_[i] = real;
        if (asked_.has_engine_paths || root().empty()) return;
        if (paths_overlap(real, real_path(values_.existing_work_folder())) ||
            is_within(root(), real))
            fail({cite(given), " would replace the store, ", cite(values_.address()),
                  ", or its own files; name another path"});
        if (!is_within(real, root())) return;
        std::string_view below = std::string_view(real).substr(join(root(), "").size());
        const std::string_view name = short_stem_of(take_until(below, '/'));
        for (std::size_t j = 0; j < paths_.size(); ++j)
            if (is_output(owner_.ports[j].role) && is_named(j) && target(j).where == name)
                fail({cite(given), " has the name that ", owner_.ports[j].label(),
                      " gets in the store; name another path"});
    }

    /// Visits the real path of each, and that of each link to one, with what reads it.
    void for_each_file_read(bool looks_at_lists,
                            function_ref<void(const std::string&, const std::string&)> visit) {
        std::string folder;
        std::string real_folder; // A pattern gives many files of one folder.
        const auto add = [&](const std::string& path, const std::string& reader,
                             bool may_be_link = true) {
            if (const std::string parent = parent_of(path); parent != folder)
                real_folder = real_path(folder = parent);
            const std::string named = join(real_folder, file_name_of(path));
            const bool has_dots = is_one_of(file_name_of(path), {".", ".."});
            file_status status{};
            if (may_be_link && ::lstat(named.c_str(), &status) != 0) return; // Loading says why.
            if (!has_dots) visit(named, reader);
            if (has_dots || S_ISLNK(status.st_mode)) visit(real_path(path), reader);
        };
        const bool has_path = std::any_of(paths_.begin(), paths_.end(),
                                          [](const std::string& path) { return !path.empty(); });
        for (std::size_t i = 0; i < paths_.size() && !is_output(owner_.ports[i].role); ++i)
            for (const value_address& at : asked_.ports[i].addresses) {
                if (at.is == value_address::form::path)
                    add(at.where, owner_.ports[i].label(),
                        looks_at_lists || asked_.ports[i].collection == collection::none);
                if (at.is != value_address::form::stored || !has_path) continue;
                for (const std::string& file : values_.files_in_the_way(at.where, false))
                    add(file, owner_.ports[i].label());
            }
        for (const document& other : asked_.other_inputs.items()) add(other.text(), other.key());
    }

    bool would_replace(std::size_t i, const std::string& input, const std::string& reader) {
        if (!paths_[i].empty()) return paths_overlap(input, paths_[i]) && exists(paths_[i]);
        if (!is_named(i) || root().empty() || !paths_overlap(input, root())) return false;
        const std::string& name = target(i).where;
        if (!is_within(root(), input) && !input.starts_with(join(root(), name))) return false;
        const port_description& port = owner_.ports[i];
        const bool takes_any_extension =
            target(i).is_removed || !file_formats.knows(saved_format(*port.type, port.entries));
        for (const std::string& file : values_.files_in_the_way(name, takes_any_extension)) {
            const std::string real = join(root(), file_name_of(file));
            // To read and write a value under one name is what the declaration asks for.
            if (real == input && reader == concat({"input `", name, "`"})) continue;
            if (paths_overlap(input, real)) return true;
        }
        return false;
    }

    const interface& owner_;
    const request& asked_;
    const store_backend& values_;
    std::vector<std::string> paths_; ///< For each output that goes to a path, the real one.
    std::string root_;
};

} // namespace stepbind::detail
