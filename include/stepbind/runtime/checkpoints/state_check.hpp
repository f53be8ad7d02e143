// What a checkpoint's value must not hold, since a step that went on from it would compute
// something else: two references to one object or file, which would be restored as separate
// copies, and the paths of temporary files.
#pragma once

#include <stepbind/runtime/external/call.hpp>
#include <stepbind/runtime/formats/nested_values.hpp>
#include <stepbind/runtime/os/links.hpp>
#include <stepbind/runtime/os/workspace.hpp>
#include <stepbind/runtime/text/type_names.hpp>
#include <stepbind/types/schema_queries.hpp>
#include <stepbind/values/file.hpp>
#include <stepbind/values/row_store.hpp>

#include <set>

namespace stepbind::detail {

class state_check {
public:
    void run(value_ref state) {
        visit(state);
        // A folder sorts just before what is in it.
        std::ranges::sort(files_);
        for (std::size_t i = 1; i < files_.size(); ++i)
            if (files_[i].starts_with(files_[i - 1]))
                fail({"it holds ", cite(files_[i].substr(0, files_[i].size() - 1)),
                      " twice, or also its folder, and each would come back as a copy of its own; "
                      "keep one"});
    }

private:
    /// Nobody can tell copies of a constant apart.
    static bool may_be_shared(const schema& type) {
        return type.kind == kind::optional && !type.may_be_absent &&
               !type.name.starts_with("std::unique_ptr<") &&
               type.name.find("_ptr<const ") == type.name.npos;
    }

    static bool needs_a_look(const schema& type) {
        return is_passed_path(type) || may_be_shared(type) || type.kind == kind::text ||
               type.kind == kind::rows;
    }

    void note_shared(const schema& type, const void* object) {
        if (object != nullptr && !pointees_.emplace(&type, object).second)
            fail({"it holds one ", name_of(type),
                  " twice, and each would come back as a copy of its own; keep one, or point to "
                  "const"});
    }

    void visit(value_ref value) {
        const schema& type = *value.type;
        if (type.kind == kind::text) {
            if (const std::string_view text = type.get_text(value.object);
                text.starts_with('/') && is_temporary(text))
                fail({"it holds the path ", cite(text),
                      ", which another attempt does not have; make that an sb::file or an "
                      "sb::directory"});
        } else if (is_passed_path(type)) {
            if (!path_in(value).empty()) files_.push_back(join(real_path(path_in(value)), ""));
        } else if (type.kind == kind::rows) {
            note_shared(type, store_of(value).get());
        } else if (!is_lazy(type) && any_nested(type, needs_a_look)) {
            if (may_be_shared(type)) note_shared(*type.element, value.held().object);
            check_nesting(++depth_);
            for_each_nested(value, [&](value_ref nested, std::string_view) { visit(nested); });
            --depth_;
        }
    }

    bool is_temporary(std::string_view path) {
        if (temporary_.empty()) temporary_ = absolute(temporary_root());
        return is_within(path, temporary_);
    }

    std::set<std::pair<const schema*, const void*>> pointees_;
    name_list files_; ///< Each ends in a slash.
    std::string temporary_;
    std::size_t depth_ = 0;
};

} // namespace stepbind::detail
