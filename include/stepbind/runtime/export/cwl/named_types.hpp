// Declaring the records and enums of arrays apart, by name.
//
// cwltool crashes on an array whose record or enum is written in place, if the array is optional or
// has a default.
#pragma once

#include <stepbind/runtime/formats/json/writer.hpp>

namespace stepbind::detail {

class cwl_named_types {
public:
    /// A copy of a tool or a workflow, with those types in its SchemaDefRequirement.
    static document declared_in(const document& process) {
        cwl_named_types found;
        document copy = found.replaced(process, false);
        if (found.declarations_)
            copy.at("requirements").at("SchemaDefRequirement").add("types", found.declarations_);
        return copy;
    }

private:
    document replaced(const document& node, bool is_in_array) {
        if (node.items().empty()) return node;
        const std::string& type = node["type"].text();
        document copy;
        for (const document& item : node.items()) {
            document changed =
                replaced(item, is_in_array || (type == "array" && item.key() == "items"));
            node.is(document::form::list) ? copy.push(std::move(changed))
                                          : copy.add(item.key(), std::move(changed));
        }
        return is_in_array && is_one_of(type, {"record", "enum"})
                   ? document(name_for(std::move(copy)))
                   : copy;
    }

    std::string name_for(document type) {
        document& name = names_.at(to_json(type));
        if (!name) {
            // No port's name starts so.
            name.assign(concat({"#_", type["type"].text(), names_.items().size()}));
            type.add("name", name.text());
            declarations_.push(std::move(type));
        }
        return name.text();
    }

    document names_; ///< By the JSON of their types.
    document declarations_;
};

} // namespace stepbind::detail
