// The combinations of a sweep, each as the request of a run.
#pragma once

#include <stepbind/runtime/engine/planning/resolver.hpp>
#include <stepbind/runtime/run/parameter_fields.hpp>

namespace stepbind::detail {

/// A parameter, or a field of one, with the values that it is to have.
struct swept_values {
    std::string name; ///< PORT or PORT.FIELD.
    std::size_t port;
    std::vector<value_address> values{};

    std::string field() const { return contains(name, '.') ? name.substr(name.find('.') + 1) : ""; }
};

class combinations {
public:
    static constexpr std::size_t most = 10'000;

    /// Checks every one, so that a slip in the last does not show hours later. The last of `axes`
    /// varies fastest.
    combinations(const pipeline_description& pipeline, request base, std::vector<swept_values> axes,
                 const store_backend& values, bool rehash)
        : pipeline_(pipeline), base_(std::move(base)), axes_(std::move(axes)), values_(values),
          rehash_(rehash) {
        std::size_t count = 1;
        for (const swept_values& axis : axes_)
            if ((count *= axis.values.size()) > most)
                fail(exit_code::usage, {pipeline.name, ": --sweep has more than ", most,
                                        " combinations; use g.cross for so many"});
        for (std::size_t position = 0; position < count; ++position) check(position);
    }

    std::size_t size() const { return settled_.size(); }
    const request& base() const { return base_; }
    bool has_lane(std::string_view lane) const { return lanes_.contains(lane); }

    /// The swept values as the pipeline gets them, by their names.
    const document& values_at(std::size_t position) const { return settled_[position]; }

    std::string title_at(std::size_t position) const {
        std::string title;
        for (const document& value : settled_[position].items())
            append(title, {title.empty() ? "" : ",", value.key(), "=",
                           value.text().empty() ? to_json(value) : value.text()});
        return printable(title, "");
    }

    /// What would make a plain `run` have these values.
    name_list flags_at(std::size_t position) const {
        name_list flags;
        for (const document& value : settled_[position].items())
            flags.push_back(
                concat({"--", value.key(), "=",
                        value.is(document::form::text) ? value.text() : to_json(value)}));
        return flags;
    }

    std::unique_ptr<resolver> resolver_at(std::size_t position) const {
        auto wires = std::make_unique<resolver>(pipeline_, request_at(position), values_, rehash_);
        digest lane;
        for (std::size_t i = 0; i < pipeline_.input_count(); ++i)
            if (const port_argument& given = wires->given(i); given.is_inline())
                lane.add({pipeline_.ports[i].name, given.addresses[0].where});
        wires->lane = lane.text().substr(0, 16);
        return wires;
    }

    /// From here on, every run gets the inputs as they are now, or fails.
    void identify_inputs(resolver& wires) {
        wires.identify_inputs();
        wires.digests.remembered.save();
        for (std::size_t i = 0; i < pipeline_.input_count(); ++i)
            if (pipeline_.ports[i].role == port_role::input) base_.ports[i] = wires.given(i);
    }

private:
    request request_at(std::size_t position) const {
        request asked = base_;
        std::multimap<std::size_t, std::pair<const swept_values*, const value_address*>> chosen;
        for (auto axis = axes_.rbegin(); axis != axes_.rend(); position /= axis++->values.size())
            chosen.insert(
                {axis->name.size(), {&*axis, &axis->values[position % axis->values.size()]}});
        // The narrower of two comes later, and so wins.
        for (const auto& [width, choice] : chosen) {
            const auto& [axis, value] = choice;
            const port_description& port = pipeline_.ports[axis->port];
            port_argument& given = asked.ports[axis->port];
            try {
                given = axis->field().empty() ? laid_over(port, {{*value}}, given)
                                              : with_field(port, given, {axis->field(), *value});
            } catch (...) {
                rethrow_at(exit_code::usage, {pipeline_.name, ": --sweep: ", port.label()});
            }
        }
        return asked;
    }

    static document field_of(const document& whole, std::string_view path) {
        if (path.empty()) return whole;
        const std::string key = find_child(nullptr, whole, take_until(path, '.')).first;
        return field_of(whole[key], path);
    }

    void check(std::size_t position) {
        const std::unique_ptr<resolver> wires = resolver_at(position);
        document& settled = settled_.emplace_back(document::form::object);
        for (const swept_values& axis : axes_) {
            const port_description& port = pipeline_.ports[axis.port];
            const document named = document::object(
                {{port.name, parse_document(wires->given(axis.port).addresses.at(0).where)}});
            const document value = field_of(wires->hidden.hide_in(named)[port.name], axis.field());
            if (holds_secret(*port.type) ||
                (value.is(document::form::text) &&
                 value.text() != field_of(named[port.name], axis.field()).text()))
                fail(exit_code::usage,
                     {pipeline_.name, ": --sweep: ", cite(axis.name),
                      " is a secret, or is called like one, so no table may show it"});
            settled.add(axis.name, value);
        }
        if (!lanes_.insert(wires->lane).second)
            fail(exit_code::usage, {pipeline_.name, ": --sweep has ", title_at(position),
                                    " twice; give each value once"});
    }

    const pipeline_description& pipeline_;
    request base_;
    std::vector<swept_values> axes_;
    const store_backend& values_;
    bool rehash_;
    std::vector<document> settled_;
    std::set<std::string, std::less<>> lanes_;
};

} // namespace stepbind::detail
