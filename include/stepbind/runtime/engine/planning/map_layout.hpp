// Which element of each of its lists each job of a map gets. Every engine decides that here.
#pragma once

#include <stepbind/graph/description.hpp>
#include <stepbind/runtime/engine/planning/elements.hpp>
#include <stepbind/runtime/text/name_pairing.hpp>

namespace stepbind::detail {

/// One of the lists that a map runs over.
struct map_axis {
    std::string port; ///< What messages call it.
    list_order order = list_order::incidental;
    name_list names{};              ///< Empty for an element that has none.
    std::vector<extents> indices{}; ///< Empty for one that is no part on a grid.

    bool is_named() const {
        return !names.empty() && std::ranges::none_of(names, std::ranges::empty);
    }
};

inline map_axis axis_of(std::string port, const element_list& elements) {
    map_axis axis{std::move(port)};
    for (std::size_t i = 0; i < elements.size(); ++i) {
        const element item = elements.at(i);
        axis.order = item.order;
        axis.names.push_back(item.address.label);
        axis.indices.push_back(item.address.index);
    }
    return axis;
}

class map_layout {
public:
    /// Fails if the lists do not go together.
    map_layout(const map_group& group, std::vector<map_axis> axes)
        : axes_(std::move(axes)), partners_(axes_.size()), is_crossed_(group.is_crossed) {
        const auto leader = std::ranges::find_if(axes_, &map_axis::is_named);
        for (std::size_t i = 0; const map_axis& axis : axes_) {
            if (!is_crossed_ && !group.is_by_position && axis.is_named() && &axis != &*leader)
                partners_[i] = pair(*leader, axis);
            sizes_.push_back(axis.names.size());
            ++i;
        }
        for (std::size_t i = 1; i < axes_.size() && !is_crossed_; ++i)
            if (sizes_[i] != sizes_[0])
                fail({axes_[i].port, " has ", sizes_[i],
                      " parts or elements, where another input has ", sizes_[0]});
        check_part_count(size());
        if (!is_crossed_) require_one_grid();
    }

    std::size_t size() const { return is_crossed_ ? volume(sizes_) : sizes_.at(0); }

    /// The job's place in each list. In a cross, the last varies fastest.
    extents at(std::size_t job) const {
        extents chosen(axes_.size());
        for (std::size_t i = axes_.size(); i-- > 0;) {
            chosen[i] = is_crossed_            ? job % sizes_[i]
                        : partners_[i].empty() ? job
                                               : partners_[i].at(job);
            if (is_crossed_) job /= sizes_[i];
        }
        return chosen;
    }

    /// Where the job's results belong on a grid; empty if it has no parts.
    extents index_at(std::size_t job) const {
        const extents chosen = at(job);
        for (std::size_t i = 0; i < axes_.size() && !is_crossed_; ++i)
            if (!axes_[i].indices.at(chosen[i]).empty()) return axes_[i].indices[chosen[i]];
        return {};
    }

    /// What people call the job; empty if none of its elements has a name.
    std::string label_at(std::size_t job) const {
        const extents chosen = at(job);
        std::string all;
        bool has_name = false;
        for (std::size_t i = 0; i < axes_.size(); ++i) {
            const std::string& name = axes_[i].names.at(chosen[i]);
            if (!is_crossed_ && !name.empty()) return printable(name, "");
            append(all, {i > 0 ? "," : "", name.empty() ? concat({chosen[i]}) : name});
            has_name = has_name || !name.empty();
        }
        return has_name ? printable(all, "") : "";
    }

private:
    static std::string list_alone(const name_list& names, const map_axis& axis) {
        constexpr std::size_t most = 10;
        std::string text;
        for (std::size_t i = 0; i < names.size() && i < most; ++i)
            append_item(text, {cite(names[i])});
        if (names.size() > most) append(text, {" and ", names.size() - most, " more"});
        return names.empty() ? text : concat({text, " in ", axis.port});
    }

    /// Empty to go by position.
    std::vector<std::size_t> pair(const map_axis& first, const map_axis& second) const {
        name_pairing found = pair_by_name(first.names, second.names);
        const std::string both = concat({first.port, " and ", second.port});
        constexpr std::string_view way_out = ", or add .by_position() to the map";
        const bool is_spelled_out =
            first.order == list_order::spelled_out && second.order == list_order::spelled_out;
        if (found.unpaired() > 0 && !is_spelled_out)
            fail({"the files of ", both, " are paired by name, and there is no partner for ",
                  list_alone(found.alone_in_first, first),
                  found.alone_in_first.empty() || found.alone_in_second.empty() ? "" : ", or for ",
                  list_alone(found.alone_in_second, second),
                  "; correct the lists, or if the order is right, give both file by file",
                  way_out});
        if (first.names.size() != second.names.size()) return {};
        // Someone may have meant the order of both lists, or matched a list with no names to one.
        const bool is_order_meant =
            (first.order != list_order::incidental && second.order != list_order::incidental) ||
            !std::ranges::all_of(axes_, &map_axis::is_named);
        for (std::size_t i = 0; i < found.partners.size() && is_order_meant; ++i)
            if (found.partners[i] != i && found.partners[i] != no_partner)
                fail({both, " have matching names in another order: ", cite(first.names[i]),
                      " is in the place of ", cite(second.names[i]), ", and not of ",
                      cite(second.names[found.partners[i]]), "; give them in one order", way_out});
        if (is_spelled_out) found.partners.clear();
        return std::move(found.partners);
    }

    void require_one_grid() const {
        for (std::size_t i = 1; i < axes_.size(); ++i)
            for (std::size_t job = 0; job < sizes_[i] && partners_[i].empty(); ++job)
                if (const extents& its = axes_[i].indices[job];
                    !its.empty() && its != index_at(job))
                    fail({axes_[i].port, " has part ", spell_extents(its),
                          " where another input has part ", spell_extents(index_at(job))});
    }

    std::vector<map_axis> axes_;
    std::vector<std::vector<std::size_t>> partners_; ///< For each axis that is paired by name.
    extents sizes_;
    bool is_crossed_;
};

} // namespace stepbind::detail
