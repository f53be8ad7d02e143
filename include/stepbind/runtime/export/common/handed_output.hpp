// An output as one job describes it to later ones.
#pragma once

#include <stepbind/runtime/run/inputs.hpp>

namespace stepbind::detail {

/// Which element of a map a call is for.
struct element_id {
    std::string label{};
    extents index{};
};

struct handed_output {
    std::string file{}; ///< From the folder whose list it is in.
    std::string format{};
    extents index{};
    extents shape{};
    std::string name{};  ///< What an `sb::file` or an `sb::directory` is to be called.
    std::string label{}; ///< Of the element that it was made from, by which a later map pairs it.

    /// `element` is null unless the task is a map. As in a store, only a map's files keep all of
    /// their names.
    static handed_output of(const port_description& port, const saved_output& saved,
                            const element_id* element, std::string file = {}) {
        handed_output made{std::move(file), saved.format, {}, saved.shape, saved.name};
        if (element != nullptr) {
            made.index = element->index;
            made.label = element->label;
        } else if (!saved.name.empty()) {
            made.name =
                concat({port.name, suffix_of(inner_format_of(saved.name), format_of(saved.name))});
        }
        return made;
    }

    value_address address_at(const std::string& path) const {
        return {.is = value_address::form::result,
                .where = absolute(path),
                .format = format,
                .index = index,
                .shape = shape,
                .name = name,
                .is_renamed = !name.empty(),
                .label = label};
    }
};

} // namespace stepbind::detail
