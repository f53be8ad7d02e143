// What a call turned out to read: the modules that a Python step imported, or the files that the
// arguments of a command that is not pure name. They are known only afterwards, so they are no part
// of the key. Their list is kept with the result, and checked before that is reused.
//
// A module is listed by its name, and Python is asked again where that leads. So a result notices a
// new file that shadows a module, and serves another checkout that has the same modules.
#pragma once

#include <stepbind/runtime/digests/dependencies.hpp>
#include <stepbind/runtime/external/python.hpp>

namespace stepbind::detail {

/// A top-level package with those of its modules that were asked for, a folder that Python
/// searched, or else a file.
struct imported {
    std::string name;
    std::string digest{};
    std::string modules{}; ///< The names to ask Python about. Each ends in a space.

    std::string label() const {
        if (modules.empty()) return "the file " + quoted_name(name);
        if (name.starts_with('/')) return "the modules in " + quoted_name(parent_of(name));
        return concat({std::ranges::count(modules, ' ') > 1 ? "the package " : "the module ",
                       quoted_name(name)});
    }
};

struct import_list {
    std::string interpreter{}; ///< Its version, and its environment's name.
    /// Where the script was, if it looked for a module by a path of its own making. From anywhere
    /// else, that path might lead to another.
    std::string place{};
    std::vector<imported> all{};

    /// Each field ends in a zero byte.
    std::string text() const {
        constexpr std::string_view end("\0", 1);
        std::string made = concat({interpreter, end, place, end});
        for (const imported& one : all)
            append(made, {one.name, end, one.digest, end, one.modules, end});
        return made;
    }

    static import_list parse(std::string_view text) {
        const auto next = [&] { return std::string(take_until(text, '\0')); };
        import_list list{next(), next()};
        while (!text.empty()) list.all.push_back({next(), next(), next()});
        return list;
    }
};

inline std::string place_of_script(const step_description& step) {
    return digest({real_path(find_script(step.external)), working_folder()}).text();
}

/// For a path, or for a text that Python gave in its place.
inline std::string digest_of_found(const std::string& found, digester& digests) {
    return found.starts_with('=') ? found : identify_dependency(found, digests).digest;
}

/// `report` is what `_imports.py` wrote. Fails with exit 3 if a file has changed since it was read.
inline import_list list_imports(const step_description& step, std::string_view report,
                                digester& digests) {
    const auto next = [&] { return std::string(take_until(report, '\0')); };
    import_list list{next()};
    while (!report.empty()) {
        const std::string name = next(), path = next(), stamp = next();
        const std::string content = digest_of_found(path, digests);
        const std::optional<file_status> now = status_of(path);
        const bool is_known = stamp != "?";
        if (is_known && !stamp.empty() &&
            (!now || stamp != concat({now->st_ino, " ", now->st_size, " ", modified_at(*now)})))
            refuse_changed(printable(path));
        const bool is_folder = name.starts_with('/');
        if (name.empty() || is_folder) list.place = place_of_script(step);
        if (name.empty()) {
            list.all.push_back({path, content});
            continue;
        }
        const std::string package = is_folder ? name : name.substr(0, name.find('.'));
        if (list.all.empty() || list.all.back().name != package) list.all.push_back({package});
        imported& group = list.all.back();
        group.digest = digest({group.digest, is_known ? content : stamp}).text();
        append(group.modules, {name, " "});
    }
    for (const std::string& path : uses_cache(step) ? name_list() : files_in_arguments(step))
        list.all.push_back({path, identify_dependency(path, digests).digest});
    return list;
}

/// For one task's plan. It looks at each file once, and asks Python once for each set of names.
class import_check {
public:
    import_check(const step_description& step, digester& digests)
        : step_(step), digests_(digests) {}

    /// Empty if the call would read the same now.
    std::string what_changed(const import_list& list) {
        if (!list.place.empty() && list.place != place_of_script(step_))
            return "it looks for a module by a path of its own, and last ran in another folder";
        std::string names;
        for (const imported& one : list.all) names += one.modules;
        std::string_view found = step_.is_external(external_kind::python) ? locate(names) : "";
        if (take_until(found, '\0') != list.interpreter) return "the Python interpreter changed";
        for (const imported& one : list.all) {
            std::string now = one.modules.empty() ? content_of(one.name) : "";
            for (auto left = std::ranges::count(one.modules, ' '); left > 0; --left)
                now = digest({now, content_of(std::string(take_until(found, '\0')))}).text();
            if (now != one.digest) return one.label() + " changed";
        }
        return {};
    }

private:
    std::string_view locate(const std::string& names) {
        if (!located_.contains(names)) located_[names] = locate_modules(step_, names);
        return located_[names];
    }

    const std::string& content_of(const std::string& path) {
        if (!contents_.contains(path)) contents_[path] = digest_of_found(path, digests_);
        return contents_[path];
    }

    const step_description& step_;
    digester& digests_;
    std::map<std::string, std::string> located_;
    std::map<std::string, std::string> contents_;
};

} // namespace stepbind::detail
