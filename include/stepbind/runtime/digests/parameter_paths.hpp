// The paths in the value of a parameter.
#pragma once

#include <stepbind/runtime/digests/dependencies.hpp>
#include <stepbind/runtime/formats/document.hpp>

#include <set>

namespace stepbind::detail {

/// A command may take any text for a path.
inline bool is_argument(const step_description& step, const schema& type) {
    return step.is_external(external_kind::command) && type.kind == kind::text && !type.is_secret;
}

inline bool names_files(const step_description& step, const port_description& port) {
    const auto may_name_files = [&](const schema& type) {
        return type.is_path || type.has_own_json || is_argument(step, type) ||
               (type.key != nullptr && is_argument(step, *type.key));
    };
    return uses_cache(step) && port.role == port_role::parameter &&
           any_nested(*port.type, may_name_files);
}

class parameter_paths {
public:
    name_list paths;
    /// A type in the value that may hold a path where no field shows it.
    const schema* hidden = nullptr;

    explicit parameter_paths(const step_description& step) : step_(step) {}

    void add(value_ref value) {
        const schema& type = *value.type;
        if (type.kind == kind::json && type.has_own_json) return add_own_json(value);
        if (type.kind == kind::opaque) hidden = &type;
        if (type.kind == kind::text) add_text(type, type.get_text(value.object));
        if (type.kind == kind::variant) return add(value.held());
        for (const member& child : type.members) add(value.at(child));
        if (type.kind != kind::optional && type.kind != kind::list && type.kind != kind::map)
            return;
        type.each(value.object, [&](const void* key, const void* element) {
            if (type.key != nullptr) add({type.key, key});
            // What a `from_json` builds of shared pointers may be a ring.
            if (type.kind != kind::optional || seen_.emplace(type.element, element).second)
                add({type.element, element});
        });
    }

    /// Takes for a path each text in `tree` that no field from the `first` on accounts for.
    void add_hidden(const document& tree, std::size_t first = 0) {
        const auto since = std::span(in_fields_).subspan(first);
        std::multiset<std::string> accounted(since.begin(), since.end());
        add_unaccounted(tree, accounted);
    }

private:
    /// Its `to_json` may show a default that nobody gave.
    void add_own_json(value_ref value) {
        const schema& type = *value.type;
        const std::size_t first = in_fields_.size();
        const schema* const earlier = std::exchange(hidden, nullptr);
        if (type.by_fields != nullptr) add({type.by_fields, value.object});
        if (type.by_fields == nullptr || type.by_fields->may_have_more) hidden = &type;
        if (hidden == nullptr)
            hidden = earlier;
        else if (type.saveable)
            add_hidden(to_document(value), first);
    }

    void add_text(const schema& type, std::string_view text) {
        in_fields_.emplace_back(text);
        if (type.is_path)
            paths.emplace_back(text);
        else if (is_argument(step_, type))
            add_files_in_argument(paths, text);
    }

    void add_unaccounted(const document& tree, std::multiset<std::string>& accounted) {
        add_if_file(paths, tree.key());
        for (const document& item : tree.items()) add_unaccounted(item, accounted);
        if (!tree.is(document::form::text)) return;
        const std::string& text = tree.text();
        std::error_code unseen;
        if (const auto field = accounted.find(text); field != accounted.end())
            accounted.erase(field);
        else if (std::filesystem::is_directory(text, unseen))
            paths.push_back(text);
        else
            add_if_file(paths, text);
    }

    const step_description& step_;
    name_list in_fields_;
    std::set<std::pair<const schema*, const void*>> seen_;
};

} // namespace stepbind::detail
