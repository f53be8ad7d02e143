// Building a tensor from nested lists of numbers.
#pragma once

#include <stepbind/runtime/formats/arrays.hpp>

namespace stepbind::detail {

class array_from_events final : public events {
public:
    explicit array_from_events(dtype type) : type_(type) {}

    raw_tensor finish() {
        if (type_.family == 'c' && !bytes_.empty()) {
            if (shape_.empty() || shape_.back() != 2)
                fail({"expected each complex number as [real, imaginary]"});
            shape_.pop_back();
        }
        return view_array({.type = type_, .shape = shape_}, bytes_, nullptr);
    }

    void on_null() override { refuse("null"); }
    void on_boolean(bool value) override {
        if (type_.family != 'b') refuse(value ? "true" : "false");
        *next_element() = value ? 1 : 0;
    }
    void on_number(const number& value) override {
        if (type_.family == 'b') refuse(spell_number(value));
        store_number(value, component_of(type_), next_element());
    }
    void on_text(std::string_view value) override {
        if (!is_one_of(value, {"NaN", "Infinity", "-Infinity"})) refuse(cite(value));
        on_number(parse_number(value).value_or(number()));
    }
    void begin_list() override {
        if (!open_.empty()) ++open_.back();
        open_.push_back(0);
        if (open_.size() > limits::rank)
            fail({"the array has more than the limit of ", limits::rank, " axes"});
        if (open_.size() <= shape_.size()) return;
        if (rank_known_) ragged();
        shape_.push_back(unknown);
    }
    void end_list() override {
        std::size_t& size = shape_[open_.size() - 1];
        if (size != unknown && size != open_.back()) ragged();
        size = open_.back();
        open_.pop_back();
        rank_known_ = true;
    }
    void begin_object() override { refuse("an object"); }
    void on_key(std::string_view) override {}
    void end_object() override {}

private:
    char* next_element() {
        if (open_.size() != shape_.size()) ragged();
        if (!open_.empty()) ++open_.back();
        rank_known_ = true;
        const std::size_t size = component_of(type_).size;
        bytes_.append(size, '\0');
        return bytes_.data() + bytes_.size() - size;
    }
    [[noreturn]] void refuse(std::string_view found) const {
        fail({"expected ", type_.family == 'b' ? "true or false" : "a number", " as element ",
              bytes_.size() / type_.size, ", found ", found});
    }
    [[noreturn]] static void ragged() {
        fail({"the lists differ in length or depth, so they do not make a tensor"});
    }

    static constexpr std::size_t unknown = SIZE_MAX;
    dtype type_;
    extents shape_;
    extents open_;
    bool rank_known_ = false;
    std::string bytes_;
};

} // namespace stepbind::detail
