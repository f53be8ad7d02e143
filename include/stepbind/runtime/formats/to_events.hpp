// The one walk that turns a C++ object into events.
#pragma once

#include <stepbind/runtime/formats/free_json.hpp>
#include <stepbind/runtime/formats/variants.hpp>
#include <stepbind/runtime/text/scalars.hpp>

namespace stepbind::detail {

/// Whether it is saved as `null`.
inline bool is_null(value_ref value) {
    const schema& type = *value.type;
    if (value.object == nullptr || type.kind == kind::nothing) return true;
    if (type.kind == kind::json && !type.has_own_json)
        return type.json.get(value.object).is == json_node::form::null;
    return (type.kind == kind::optional || type.kind == kind::variant) && is_null(value.held());
}

/// Saves the values of a bundle that are files of their own, and gives their file names.
class attachment_sink {
public:
    virtual ~attachment_sink() = default;
    virtual bool includes(const schema& type) const = 0;
    virtual std::string save(value_ref value) = 0;
};

class to_events {
public:
    explicit to_events(events& out, attachment_sink* attached = nullptr)
        : out_(out), attached_(attached) {}

    /// An error says where in the value it arose.
    void send(value_ref value) {
        try {
            walk(value, 0);
        } catch (...) {
            if (path_.empty()) throw;
            rethrow_at({"at ", path_.substr(0, 200)});
        }
    }

private:
    void walk(value_ref value, std::size_t depth) {
        const schema& type = *value.type;
        if (attached_ != nullptr && depth > 0 && attached_->includes(type))
            return out_.on_text(attached_->save(value));
        switch (type.kind) {
        case kind::nothing: return out_.on_null();
        case kind::boolean: return out_.on_boolean(*static_cast<const bool*>(value.object));
        case kind::number: return out_.on_number(load_number(type.number, value.object));
        case kind::text: return out_.on_text(type.get_text(value.object));
        case kind::enumeration: return out_.on_text(enumerator_name(value));
        case kind::optional: return walk_optional(value.held(), depth);
        case kind::variant: return walk_variant(value, depth);
        case kind::list:
        case kind::map: return walk_elements(value, depth + 1);
        case kind::tuple:
        case kind::record: return walk_members(value, depth + 1);
        case kind::json: return send_json_value(value, out_);
        case kind::tensor: return out_.on_tensor(*static_cast<const raw_tensor*>(value.data()));
        default:
            if (!is_time(type)) fail({name_of(type), " is not plain data"});
            if (type.is_month) return out_.on_text(scalar_text(value));
            return out_.on_time(load_moment(value));
        }
    }

    void walk_optional(value_ref held, std::size_t depth) {
        if (held.object == nullptr) return out_.on_null();
        if (is_null(held)) fail({"an optional that holds a null would load as an empty one"});
        walk(held, depth);
    }

    void walk_variant(value_ref value, std::size_t depth) {
        const value_ref held = value.held();
        if (attached_ != nullptr || needs_tag(*value.type)) {
            check_nesting(depth + 1);
            out_.begin_object();
            if (std::exchange(tagged_, value.type) != value.type) tags_ = tags_of(*value.type);
            out_.on_key(tags_[value.count()]);
            walk(held, depth + 1);
            out_.end_object();
        } else if (held.type->kind == kind::number &&
                   alternative_that_looks(*value.type, look::text) != nullptr) {
            out_.on_number_beside_text(load_number(held.type->number, held.object));
        } else {
            walk(held, depth);
        }
    }

    void walk_elements(value_ref value, std::size_t depth) {
        check_nesting(depth);
        const schema& type = *value.type;
        const bool is_list = type.kind == kind::list;
        is_list ? out_.begin_list() : out_.begin_object();
        std::size_t position = 0;
        type.each(value.object, [&](const void* key, const void* element) {
            if (!is_list && type.key->kind == kind::number)
                out_.on_integer_key(load_number(type.key->number, key));
            else if (!is_list)
                out_.on_key(scalar_text({type.key, key}));
            try {
                walk({type.element, element}, depth);
            } catch (...) {
                path_.insert(
                    0,
                    concat({"[", is_list ? concat({position}) : cite(scalar_text({type.key, key})),
                            "]"}));
                throw;
            }
            ++position;
        });
        is_list ? out_.end_list() : out_.end_object();
    }

    void walk_members(value_ref value, std::size_t depth) {
        check_nesting(depth);
        const bool is_list = value.type->kind == kind::tuple;
        is_list ? out_.begin_list() : out_.begin_object();
        for (const member& child : value.type->members) {
            if (!is_list) out_.on_key(child.name);
            try {
                walk(value.at(child), depth);
            } catch (...) {
                path_.insert(0, is_list ? concat({"[", &child - value.type->members.data(), "]"})
                                        : concat({".", child.name}));
                throw;
            }
        }
        is_list ? out_.end_list() : out_.end_object();
    }

    events& out_;
    attachment_sink* attached_;
    // The last variant's tags, so that a long list of them has its names spelled once.
    const schema* tagged_ = nullptr;
    std::vector<std::string> tags_;
    std::string path_;
};

inline document to_document(value_ref value) {
    document_from_events tree;
    to_events(tree).send(value);
    return std::move(tree.result);
}

} // namespace stepbind::detail
