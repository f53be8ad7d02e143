// Turning what someone typed, or an engine passed, into a parameter's value. Its declared type
// alone decides how the text is read.
#pragma once

#include <stepbind/runtime/run/left_out_fields.hpp>
#include <stepbind/runtime/run/request.hpp>

namespace stepbind::detail {

/// Whether `text` ends in a word such as `token`, or with `anywhere`, whether it has one.
inline bool is_named_like_a_secret(std::string_view text, bool anywhere = false) {
    std::string folded = lowered(text);
    std::erase_if(folded, [](char c) { return contains("_-", c); });
    for (const std::string_view end : {"token", "password", "secret", "apikey"})
        if (anywhere ? folded.find(end) != folded.npos : folded.ends_with(end)) return true;
    return false;
}

/// From the handler for a slip in the JSON `text`: if that may hold a secret, fails with only the
/// slip's place.
inline void refuse_without_quoting(std::string_view text) {
    if (!is_named_like_a_secret(text, true)) return;
    const std::string cause = current_error().what();
    fail({cause.substr(0, cause.find("; last read")),
          "; its text is not shown, as it may hold a secret"});
}

inline void refuse_placeholder(std::string_view text) {
    const std::string_view start = trim(text);
    bool unfilled = start.find("{{$.") != start.npos || start == "{{$}}";
    for (const std::string_view opening :
         {"{\"IfPresent\":", "{\"Concat\":", "{{channel:", "{{pipelineparam:", "{{inputs.",
          "{{tasks.", "{{workflow."})
        unfilled = unfilled || start.starts_with(opening);
    if (unfilled) fail({cite(text), " is a placeholder that the pipeline engine left unfilled"});
}

/// The JSON that Python's `repr` of a list or a dict probably meant; empty if that is no JSON
/// either.
inline std::string json_from_python(std::string_view text) {
    std::string json;
    char quote = 0;
    while (!text.empty()) {
        const char c = text.front();
        std::size_t used = 1;
        if (quote != 0 ? c == quote : c == '\'' || c == '"') {
            quote = quote != 0 ? '\0' : c;
            json += '"';
        } else if (quote != 0) {
            append(json, {c == '"' ? "\\" : "", text.substr(0, 1)});
        } else if (text.starts_with("None") || text.starts_with("True") ||
                   text.starts_with("False")) {
            used = c == 'F' ? 5 : 4;
            json += c == 'N' ? "null" : lowered(text.substr(0, used));
        } else {
            json += c == '(' ? '[' : c == ')' ? ']' : c;
        }
        text.remove_prefix(used);
    }
    try {
        return to_json(parse_document(json));
    } catch (const error&) {
        return {};
    }
}

inline bool spells_absence(const schema& type, std::string_view text) {
    const kind inner = without_optional(type).kind;
    return type.kind == kind::optional && inner != kind::text &&
           (text.empty() || (inner != kind::enumeration && text == "None") || text == "null");
}

inline bool reads_as_text(const schema& type, std::string_view text) {
    if (!type.has_own_json || trim(text).starts_with('{') || trim(text).starts_with('['))
        return false;
    try {
        read_own_json(type, nullptr, text, field_rules::parameter);
        return true;
    } catch (...) {
        return false;
    }
}

/// Reads a flag's text as JSON, for a type other than a scalar. If the type's own `from_json`
/// accepts the text as a string, it gets it unchanged.
inline document parse_typed_json(const schema& type, std::string_view text) {
    if (reads_as_text(type, text)) return text;
    try {
        return parse_document(text);
    } catch (const error& cause) {
        if (type.has_own_json && !trim(text).starts_with('{') && !trim(text).starts_with('['))
            return text;
        refuse_without_quoting(text);
        const std::string meant = json_from_python(text);
        fail({"expected ", expected_form(type), " as JSON, found ", cite(text),
              meant.empty() ? concat({" (", cause.what(), ")"})
                            : "; write it as " + meant.substr(0, 200)});
    }
}

inline box build_parameter(const schema& type, const document& tree) {
    return build(type, [&](events& out) { tree.send(out); }, from_events(field_rules::parameter));
}

inline box parse_typed_text(const schema& type, std::string_view text) {
    if (spells_absence(type, text)) return box(type);
    if (is_scalar(without_optional(type))) {
        box value(type);
        parse_scalar(slot{&type, value.get()}.engaged(), text);
        return value;
    }
    return build_parameter(type, parse_typed_json(without_optional(type), text));
}

/// What was given for a `type`, as JSON.
inline document given_json(const schema& type, const value_address& given) {
    if (given.is == value_address::form::json) return parse_document(given.where);
    refuse_placeholder(given.where);
    if (spells_absence(type, given.where) || is_scalar(without_optional(type)))
        return to_document(parse_typed_text(type, given.where).ref());
    return parse_typed_json(without_optional(type), given.where);
}

inline void enforce_rules(const port_description& port, value_ref value) {
    enforce_type_rules(value);
    if (port.check == nullptr) return;
    if (const std::string fault = port.check(port.rule, value.object); !fault.empty())
        fail({fault});
}

/// Whether `original` sets the field, and `copy` has it as in `T{}`.
inline bool is_lost(const member& field, value_ref original, value_ref copy) try {
    const auto json_in = [&](value_ref whole) { return to_json(to_document(whole.at(field))); };
    return json_in(copy) == json_in(box(*copy.type).ref()) && json_in(copy) != json_in(original);
} catch (const error&) {
    return false; // Only what JSON can spell is compared.
}

inline void fill_parameter(const schema& type, const box& value, const document& tree) {
    from_events(field_rules::parameter).fill({&type, value.get()}, [&](events& out) {
        tree.send(out);
    });
}

/// The value that `tree` spells. A default may hold more than its JSON does, so it is changed in
/// place if that comes to the same JSON.
inline box value_of(const port_description& port, const document& tree) {
    box fresh = build_parameter(*port.type, tree);
    if (port.make_default == nullptr) return fresh;
    const auto json_in = [](const box& value) { return to_json(to_document(value.ref())); };
    try {
        box kept = port.make_default(port.declared_default);
        if (json_in(kept) == to_json(tree)) return kept;
        if (!port.type->creatable) return fresh;
        fill_parameter(*port.type, kept, tree);
        return json_in(kept) == json_in(fresh) ? std::move(kept) : std::move(fresh);
    } catch (const error&) {
        return fresh;
    }
}

/// A `from_json` that starts afresh loses what only the default has.
inline void require_default_kept(const port_description& port, value_ref value) {
    if (port.make_default == nullptr || port.type->by_fields == nullptr || !port.type->creatable)
        return;
    const box declared = port.make_default(port.declared_default);
    const box reread = port.make_default(port.declared_default);
    fill_parameter(*port.type, reread, *port.fallback);
    for (const member& field : port.type->by_fields->members)
        if (is_lost(field, declared.ref(), reread.ref()) && is_lost(field, declared.ref(), value))
            fail({"from_json resets `", field.name,
                  "`, which the default has and to_json leaves out; give it too, or have "
                  "from_json leave it alone"});
}

/// Whether it has a default that is not an empty optional.
inline bool defaults_to_value(const port_description& port) {
    return port.has_default && *port.fallback;
}

inline box default_of(const port_description& port) try {
    return value_of(port, *port.fallback);
} catch (...) {
    rethrow_at({"its default does not fit"});
}

/// What was given for a port, with any left-out fields filled in.
inline document whole_json(const port_description& port, const port_argument& given) {
    document tree = given_json(*port.type, given.addresses[0]);
    return port.fallback != nullptr ? completed(*port.type, tree, *port.fallback) : tree;
}

/// The value of a port that is given inline, or not at all.
inline box parse_unchecked(const port_description& port, const port_argument& given) try {
    box fallback = port.has_default ? default_of(port) : box();
    if (!given.is_given() && port.is_required())
        fail({"no value was given, and it has no default; add --", port.name, " VALUE"});
    if (!given.is_given()) return port.has_default ? std::move(fallback) : box(*port.type);
    if (has_nested_fields(*port.type)) {
        box value = value_of(port, whole_json(port, given));
        require_default_kept(port, value.ref());
        return value;
    }
    const std::string& text = given.addresses[0].where;
    if (given.addresses[0].is == value_address::form::json)
        return build(
            *port.type, [&](events& out) { parse_json(text, out); },
            from_events(field_rules::parameter));
    refuse_placeholder(text);
    return parse_typed_text(*port.type, text);
} catch (const error&) {
    // Any other message might quote what was given.
    if (port.is_secret) fail({secret_rule, "; add --", port.name, " env:NAME"});
    throw;
}

/// The same, checked against its rules. A secret's rules wait until it is read.
inline box parse_inline(const port_description& port, const port_argument& given) {
    box value = parse_unchecked(port, given);
    if (!port.is_secret) enforce_rules(port, value.ref());
    return value;
}

/// One spelling for all the ways to give `value`. A type's own `to_json` may leave something out,
/// so such a value stays as it was given.
inline document settled_json(const port_description& port, const port_argument& given,
                             value_ref value) {
    const auto converts_itself = [](const schema& nested) {
        return nested.has_own_json && nested.kind == kind::json;
    };
    if (!any_nested(*port.type, converts_itself)) return to_document(value);
    return given.is_given() ? whole_json(port, given) : *port.fallback;
}

} // namespace stepbind::detail
