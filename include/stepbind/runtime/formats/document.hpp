// A small tree for JSON of no fixed shape: specs, parameters and messages.
//
// Unlike nlohmann::json it keeps a number's spelling until its type is known. A stored value
// needs one only if it is free-form JSON, has its own `from_json`, or is a table in one JSON
// object.
#pragma once

#include <stepbind/runtime/formats/events.hpp>

namespace stepbind::detail {

class document {
public:
    enum class form { null, boolean, number, text, list, object };
    struct entry;

    bool is_beside_text = false; ///< For a number, whether "NaN" in its place would be text.

    document() = default;
    document(form empty) : form_(empty) {}
    document(std::string_view text) : form_(form::text), text_(text) {}
    document(const std::string& text) : document(std::string_view(text)) {}
    document(const char* text) : document(std::string_view(text)) {}
    document(const number& value) : form_(form::number), text_(spell_number(value)) {}
    document(std::same_as<bool> auto value)
        : form_(form::boolean), text_(value ? "true" : "false") {}
    template <real_number Number>
        requires(!std::is_same_v<Number, bool>)
    document(Number value) : document(load_number(dtype_of<Number>, &value)) {}

    static document object(std::initializer_list<entry> entries);
    static document list(std::initializer_list<document> items) {
        document made(form::list);
        for (const document& item : items) made.push(item);
        return made;
    }

    bool is(form wanted) const { return form_ == wanted; }
    explicit operator bool() const { return form_ != form::null; }
    /// A string's content, or the spelling of a number or a boolean.
    const std::string& text() const { return text_; }
    /// Its name in the object that holds it.
    const std::string& key() const { return key_; }
    const std::vector<document>& items() const { return items_; }

    std::uint64_t natural() const {
        std::uint64_t value = 0;
        const std::optional<number> parsed = parse_number(text_);
        if (!parsed) fail({"expected a whole number, found ", cite(text_)});
        store_number(*parsed, dtype_of<std::uint64_t>, &value);
        return value;
    }

    bool has(std::string_view name) const {
        for (const document& item : items_)
            if (item.key_ == name) return true;
        return false;
    }
    /// The member called `name`, or null.
    const document& operator[](std::string_view name) const {
        static const document absent;
        for (const document& item : items_)
            if (item.key_ == name) return item;
        return absent;
    }
    /// The member called `name`, added if it is not there.
    document& at(std::string_view name) {
        for (document& item : items_)
            if (item.key_ == name) return item;
        return add(name, {});
    }
    document& add(std::string_view name, document value) {
        form_ = form::object;
        value.key_ = name;
        return items_.emplace_back(std::move(value));
    }
    /// Takes another value, and keeps its key.
    void assign(document value) {
        value.key_ = std::move(key_);
        *this = std::move(value);
    }
    document& push(document value) {
        form_ = form::list;
        return items_.emplace_back(std::move(value));
    }

    void send(events& out) const {
        switch (form_) {
        case form::null: return out.on_null();
        case form::boolean: return out.on_boolean(text_ == "true");
        case form::number: {
            const number value = parse_number(text_).value_or(number());
            return is_beside_text ? out.on_number_beside_text(value) : out.on_number(value);
        }
        case form::text: return out.on_text(text_);
        case form::list:
            out.begin_list();
            for (const document& item : items_) item.send(out);
            return out.end_list();
        case form::object:
            out.begin_object();
            for (const document& item : items_) {
                out.on_key(item.key_);
                item.send(out);
            }
            return out.end_object();
        }
    }

private:
    form form_ = form::null;
    std::string text_;
    std::string key_;
    std::vector<document> items_;
};

struct document::entry {
    std::string_view key;
    document value;
};

inline document document::object(std::initializer_list<entry> entries) {
    document made(form::object);
    for (const entry& one : entries) made.add(one.key, one.value);
    return made;
}

inline extents to_extents(const document& list) {
    extents sizes;
    for (const document& size : list.items()) sizes.push_back(size.natural());
    return sizes;
}

class document_from_events final : public events {
public:
    document result;

    void on_null() override { place({}); }
    void on_boolean(bool value) override { place(value); }
    void on_number(const number& value) override { place(value); }
    void on_number_beside_text(const number& value) override { place(value).is_beside_text = true; }
    void on_text(std::string_view value) override { place(value); }
    void begin_list() override { open(document::form::list); }
    void end_list() override { open_.pop_back(); }
    void begin_object() override { open(document::form::object); }
    void on_key(std::string_view name) override { key_ = name; }
    void end_object() override { open_.pop_back(); }

private:
    document& place(document value) {
        if (open_.empty()) return result = std::move(value);
        document& parent = *open_.back();
        return parent.is(document::form::list) ? parent.push(std::move(value))
                                               : parent.add(key_, std::move(value));
    }
    void open(document::form container) {
        open_.push_back(&place(container));
        check_nesting(open_.size());
    }

    std::vector<document*> open_;
    std::string key_;
};

} // namespace stepbind::detail
