// The one walk that fills a C++ object from events, strictly.
#pragma once

#include <stepbind/runtime/formats/record_keys.hpp>
#include <stepbind/runtime/formats/subtree_capture.hpp>
#include <stepbind/runtime/formats/to_events.hpp>

namespace stepbind::detail {

/// The values of a bundle that are files of their own. The data holds their file names.
class attachment_source {
public:
    virtual ~attachment_source() = default;
    virtual bool includes(const schema& type) const = 0;
    virtual box load(const schema& type, std::string_view file) = 0;
};

class from_events final : public events {
public:
    explicit from_events(field_rules from = field_rules::stored,
                         attachment_source* attached = nullptr)
        : origin_(from), attached_(attached) {}
    /// For a user's file. It borrows `settings`.
    explicit from_events(const read_settings& settings, named_by style = named_by::keys,
                         attachment_source* attached = nullptr)
        : origin_(settings.refuses_unknown() ? field_rules::stored_again : field_rules::stored),
          attached_(attached), matching_{&settings, style} {}

    field_rules origin() const { return origin_; }

    /// Fills `target` from what `produce` sends, which it may ask for again. An error says where in
    /// the value it arose.
    void fill(slot target, function_ref<void(events&)> produce) {
        for (root_ = target;;) {
            try {
                return produce(*this);
            } catch (const shortage&) {
                throw;
            } catch (...) {
                for (auto level = frames_.rbegin();
                     level != frames_.rend() && !matching_.has_learnt; ++level)
                    if (level->chosen != nullptr) level->keys.doubt_guess(matching_);
                const std::string place = path();
                frames_.clear();
                captured_ = {};
                if (std::exchange(matching_.has_learnt, false)) continue;
                if (place.empty()) throw;
                rethrow_at({"at ", place.substr(0, 200)});
            }
        }
    }

    void on_null() override {
        if (!is_next_optional() && captures([](events& out) { out.on_null(); })) return;
        if (const slot target = enter(look::null); target.type->kind == kind::optional)
            target.type->clear(target.object);
        else if (target.type->kind != kind::nothing)
            mismatch(*target.type, {"null"});
        leave();
    }
    void on_boolean(bool value) override {
        if (captures([&](events& out) { out.on_boolean(value); })) return;
        const slot target = enter(look::boolean);
        if (target.type->kind != kind::boolean) mismatch(*target.type, {value ? "true" : "false"});
        *static_cast<bool*>(target.object) = value;
        leave();
    }
    void on_number(const number& value) override {
        if (captures([&](events& out) { out.on_number(value); })) return;
        const slot target = enter(look::real, &value);
        if (target.type->kind != kind::number)
            mismatch(
                *target.type,
                {spell_number(value).substr(0, 80),
                 is_time(*target.type) ? "; in pandas, write it with date_format=\"iso\"" : ""});
        store_number(value, target.type->number, target.object);
        leave();
    }
    void on_text(std::string_view value) override {
        if (attach(value) || captures([&](events& out) { out.on_text(value); })) return;
        const slot target = enter(look::text);
        const bool spells_number =
            target.type->kind == kind::number && is_one_of(value, {"NaN", "Infinity", "-Infinity"});
        if (look_of(*target.type) != look::text && !spells_number) {
            const bool holds_json = value.starts_with('{') || value.starts_with('[');
            mismatch(*target.type,
                     {"the text ", cite(value),
                      holds_json ? ", which looks like JSON that was encoded twice" : ""});
        }
        parse_scalar(target, value);
        leave();
    }
    void on_bytes(std::string_view value) override {
        if (!is_next_array()) return on_text(value);
        on_tensor(view_array({.type = {'u', 1}, .shape = {value.size()}}, value, nullptr));
    }
    void on_time(const moment& value) override {
        if (captures([&](events& out) { out.on_time(value); })) return;
        const slot target = enter(look::text);
        if (is_time(*target.type))
            store_moment(value, *target.type, target.object);
        else if (target.type->kind == kind::text)
            target.type->set_text(target.object, iso_8601(value));
        else
            mismatch(*target.type, {iso_8601(value)});
        leave();
    }
    void on_tensor(const raw_tensor& value) override {
        if (!is_next_array()) return events::on_tensor(value);
        const slot target = enter(look::list);
        store_array(value, *target.type, target.object);
        leave();
    }
    void begin_list() override {
        if (!captures([](events& out) { out.begin_list(); }, 1))
            push(enter(look::list), look::list);
    }
    void end_list() override {
        if (captures([](events& out) { out.end_list(); }, -1)) return;
        const frame& list = frames_.back();
        const std::size_t found = list.count;
        const std::size_t wanted = fixed_length(*list.type).value_or(found);
        frames_.pop_back();
        if (found != wanted) fail({"expected a list of ", wanted, ", found ", found});
        leave();
    }
    void begin_object() override {
        if (!captures([](events& out) { out.begin_object(); }, 1))
            push(enter(look::object), look::object);
    }
    void on_key(std::string_view name) override {
        if (captured_.depth > 0) return void(captures([&](events& out) { out.on_key(name); }));
        frame& top = frames_.back();
        if (top.type->kind == kind::record)
            return void(top.chosen = top.keys.choose(*top.type, name, origin_, matching_));
        if (top.type->kind == kind::variant) return choose_tagged(top, name);
        top.key_text = name;
        top.in_entry = true;
        top.key = box(*top.type->key);
        parse_scalar({top.type->key, top.key.get()}, name);
    }
    void end_object() override {
        if (captures([](events& out) { out.end_object(); }, -1)) return;
        frame& top = frames_.back();
        if (top.type->kind == kind::variant && top.count == 0)
            fail({"expected one key that names the alternative"});
        if (top.type->kind == kind::record && origin_ != field_rules::parameter)
            top.keys.finish({top.type, top.object}, matching_);
        frames_.pop_back();
        leave();
    }

private:
    /// A list or an object that is being filled.
    struct frame {
        const schema* type = nullptr;
        void* object = nullptr;
        std::size_t count = 0;
        bool in_entry = false;          ///< A key has come, and its value has not ended.
        const member* chosen = nullptr; ///< What that key named; null for a value to skip.
        record_keys keys{};
        std::string key_text{};
        box key{};
        box element{}; ///< For containers that take only finished elements.
    };

    static std::optional<std::size_t> fixed_length(const schema& type) {
        if (type.kind == kind::tuple) return type.members.size();
        return type.is_fixed ? std::optional(type.length) : std::nullopt;
    }

    /// The declared type of the next value; null if it is to be skipped, or is being captured
    /// whole.
    const schema* next_type() const {
        if (captured_.depth > 0) return nullptr;
        if (frames_.empty()) return root_.type;
        const frame& top = frames_.back();
        if (top.type->kind == kind::record || top.type->kind == kind::variant)
            return top.chosen != nullptr ? top.chosen->type : nullptr;
        if (top.count == fixed_length(*top.type)) return nullptr;
        return top.type->kind == kind::tuple ? top.type->members[top.count].type
                                             : top.type->element;
    }

    bool is_next_optional() const {
        const schema* type = next_type();
        return type != nullptr && type->kind == kind::optional;
    }
    bool is_next_array() const {
        const schema* type = next_type();
        return type != nullptr && is_array(without_optional(*type));
    }

    static void* created(const schema& type, box& holder) {
        if (!type.creatable) mismatch(type, {"data that only its codec can load"});
        return (holder = box(type)).get();
    }

    /// Makes room for the next value.
    slot next_slot() {
        if (frames_.empty()) return root_;
        frame& top = frames_.back();
        const schema& type = *top.type;
        const member* child = type.kind == kind::tuple ? &type.members[top.count] : top.chosen;
        if (child != nullptr) return {child->type, child->reach(top.object)};
        if (type.is_fixed)
            return {type.element,
                    static_cast<char*>(type.data(top.object)) + top.count * type.element->size};
        return {type.element, type.emplace != nullptr ? type.emplace(top.object)
                                                      : created(*type.element, top.element)};
    }

    /// The next slot, with optionals engaged and variants chosen for a value that looks like this.
    slot enter(look seen, const number* value = nullptr) {
        slot target = next_slot();
        for (;;) {
            const schema& type = *target.type;
            if (type.kind == kind::optional && seen != look::null && type.emplace != nullptr) {
                target = {type.element, type.emplace(target.object)};
            } else if (type.kind == kind::variant && attached_ == nullptr && !needs_tag(type)) {
                const member& chosen =
                    choose_untagged(type, value != nullptr ? look_of_number(*value, type) : seen);
                target = {chosen.type, chosen.reach(target.object)};
            } else {
                return target;
            }
        }
    }

    void leave() {
        if (frames_.empty()) return;
        frame& top = frames_.back();
        if (top.element.get() != nullptr) {
            if (!top.type->insert(top.object, top.key.get(), top.element.get()))
                fail({"it is there twice"});
            top.element = {};
        }
        top.in_entry = false;
        top.chosen = nullptr;
        ++top.count;
    }

    void push(slot target, look seen) {
        const bool tagged = target.type->kind == kind::variant && seen == look::object;
        if (look_of(*target.type) != seen && !tagged)
            mismatch(*target.type, {seen == look::list ? "a list" : "an object"});
        if (target.type->clear != nullptr) target.type->clear(target.object);
        check_nesting(frames_.size() + 1);
        frame& added = frames_.emplace_back();
        added.type = target.type;
        added.object = target.object;
    }

    static void choose_tagged(frame& top, std::string_view tag) {
        top.chosen = find_tagged(*top.type, tag);
        if (top.chosen != nullptr && top.count == 0) return;
        std::string known;
        for (const std::string& one : tags_of(*top.type)) append_item(known, {one});
        fail({"expected one key out of ", known, ", found ", cite(tag)});
    }

    bool attach(std::string_view file) {
        const schema* type = attached_ != nullptr && !frames_.empty() ? next_type() : nullptr;
        if (type == nullptr) return false;
        const schema& inner = without_optional(*type);
        // Text in a place that cannot hold text is a file name. The writer may have had a codec
        // that we lack.
        if (!any_layer(*type, [&](const schema& layer) { return attached_->includes(layer); }) &&
            (is_scalar(inner) || inner.kind == kind::json))
            return false;
        box loaded = attached_->load(*type, file);
        if (frames_.back().type->insert != nullptr)
            frames_.back().element = std::move(loaded);
        else if (type->move_into != nullptr)
            type->move_into(next_slot().object, loaded.get());
        else
            fail({name_of(*type), " cannot be assigned"});
        leave();
        return true;
    }

    /// Whether the event belongs to a subtree that is captured whole. `change` is its effect on the
    /// depth.
    bool captures(function_ref<void(events&)> send, int change = 0) {
        if (captured_.depth == 0) {
            if (change < 0) return false;
            const schema* type = next_type();
            if (!subtree_capture::takes(type)) return false;
            if (type == nullptr && fixed_length(*frames_.back().type))
                fail({"the list has more than ", frames_.back().count, " elements"});
            captured_.begin(type);
        }
        captured_.depth += static_cast<std::size_t>(change);
        check_nesting(frames_.size() + captured_.depth);
        if (captured_.target() != nullptr) send(*captured_.target());
        if (captured_.depth > 0) return true;
        if (const schema* type = next_type(); type != nullptr && !type->creatable)
            frames_.back().element = captured_.make(*type, origin_);
        else if (type != nullptr)
            captured_.store(enter(look::several), origin_);
        leave();
        return true;
    }

    std::string path() const {
        std::string place;
        for (const frame& level : frames_) {
            if (look_of(*level.type) == look::list)
                append(place, {"[", level.count, "]"});
            else if (level.in_entry)
                append(place, {"[", cite(level.key_text), "]"});
            else if (level.chosen != nullptr && !level.chosen->name.empty())
                append(place, {".", level.chosen->name});
        }
        return place;
    }

    field_rules origin_;
    attachment_source* attached_;
    key_matching matching_;
    slot root_;
    std::vector<frame> frames_;
    subtree_capture captured_;
};

/// A new `type`, filled from what `produce` sends.
inline box build(const schema& type, function_ref<void(events&)> produce,
                 from_events filler = from_events()) {
    if (!type.creatable && type.has_own_json) {
        document_from_events tree;
        produce(tree);
        return read_own_json(type, nullptr, tree.result, filler.origin());
    }
    if (!type.creatable)
        fail({name_of(type), " has no default constructor, so only its own codec can load it"});
    box value(type);
    filler.fill({&type, value.get()}, produce);
    return value;
}

} // namespace stepbind::detail
