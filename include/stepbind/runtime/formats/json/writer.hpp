// Events to JSON text.
#pragma once

#include <stepbind/runtime/formats/output_buffer.hpp>
#include <stepbind/runtime/formats/to_events.hpp>

namespace stepbind::detail {

class json_writer final : public events {
public:
    /// With an `indent`, each element gets a line of its own.
    explicit json_writer(output_buffer& out, std::size_t indent = 0) : out_(out), indent_(indent) {}

    void on_null() override { word("null"); }
    void on_boolean(bool value) override { word(value ? "true" : "false"); }
    void on_number(const number& value) override {
        if (value.is == number::form::decimal) return word(value.spelling);
        if (!value.is_finite()) return on_text(spell_number(value));
        out_.advance_to(write_number(value, start_token(number_chars)));
    }
    // Bare, as Python writes it.
    void on_number_beside_text(const number& value) override { word(spell_number(value)); }
    void on_text(std::string_view value) override {
        char* next = start_token(value.size() + 2);
        *next++ = '"';
        // Byte by byte, since most texts are too short to repay a call or a vector loop.
        for (std::size_t i = 0; i < value.size(); ++i) {
            const char c = value[i];
            if (c == '"' || c == '\\' || static_cast<signed char>(c) < ' ') {
                out_.advance_to(next);
                require_utf8(value);
                escape(value.substr(i));
                return out_.put('"');
            }
            *next++ = c;
        }
        *next++ = '"';
        out_.advance_to(next);
    }
    void on_tensor(const raw_tensor& value) override {
        for (std::size_t axis = 0; axis + 1 < value.shape.size(); ++axis)
            if (value.shape[axis] == 0)
                fail({"JSON would lose the shape ", spell_extents(value.shape),
                      " of an empty tensor; save it as .npy"});
        events::on_tensor(value);
    }
    void begin_list() override { open('['); }
    void end_list() override { close(']'); }
    void begin_object() override { open('{'); }
    void end_object() override { close('}'); }
    void on_key(std::string_view name) override {
        on_text(name);
        out_.put(':');
        if (indent_ > 0) out_.put(' ');
        last_ = token::key;
    }

private:
    enum class token { key, opening, value };

    /// Writes what goes before a token, and returns room for `size` bytes of it.
    char* start_token(std::size_t size) {
        const token before = std::exchange(last_, token::value);
        if (before == token::value) out_.put(',');
        if (indent_ > 0 && before != token::key) new_line();
        return out_.room(size);
    }
    void new_line() { out_.put("\n" + std::string(depth_ * indent_, ' ')); }
    void word(std::string_view text) {
        start_token(0);
        out_.put(text);
    }
    void open(char bracket) {
        start_token(0);
        out_.put(bracket);
        ++depth_;
        last_ = token::opening;
    }
    void close(char bracket) {
        --depth_;
        if (indent_ > 0 && last_ == token::value) new_line();
        out_.put(bracket);
        last_ = token::value;
    }
    // Writes only ASCII, so that neither a reader's locale nor a terminal can misread it.
    void escape(std::string_view text) {
        const auto unit = [&](char32_t code) { out_.put("\\u" + zero_padded(code, 4, 16)); };
        while (!text.empty()) {
            const char32_t code = take_code_point(text);
            if (code == '"' || code == '\\') out_.put('\\');
            if (code == '\n')
                out_.put("\\n");
            else if (code >= ' ' && code < 0x7F)
                out_.put(static_cast<char>(code));
            else if (code < 0x10000)
                unit(code);
            else {
                unit(0xD800 + ((code - 0x10000) >> 10));
                unit(0xDC00 + (code & 0x3FF));
            }
        }
    }

    output_buffer& out_;
    std::size_t indent_;
    std::size_t depth_ = 0;
    token last_ = token::key;
};

inline std::string json_of_events(function_ref<void(events&)> produce, std::size_t indent = 0) {
    output_buffer text;
    json_writer out(text, indent);
    produce(out);
    return text.take();
}

inline std::string to_json(const document& tree, std::size_t indent = 0) {
    return json_of_events([&](events& out) { tree.send(out); }, indent);
}

inline void write_json(value_ref value, value_writer& target, attachment_sink* attached = nullptr) {
    output_buffer text(target);
    json_writer out(text);
    to_events(out, attached).send(value);
    text.put('\n');
    text.flush();
}

inline void write_json_lines(value_ref list, value_writer& target) {
    output_buffer text(target);
    list.type->each(list.object, [&](const void*, const void* element) {
        json_writer out(text);
        to_events(out).send({list.type->element, element});
        text.put('\n');
    });
    text.flush();
}

} // namespace stepbind::detail
