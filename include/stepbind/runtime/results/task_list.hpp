// A task's list has the keys of its latest jobs, and says which pack each one's result is in, or is
// to be written to. Listed packs are never evicted. docs/store-format.md has the format.
#pragma once

#include <stepbind/runtime/formats/json/structs.hpp>
#include <stepbind/runtime/results/pack.hpp>

#include <array>
#include <map>

namespace stepbind::detail {

/// A job's key, which needs no allocation.
class job_key {
public:
    job_key() = default;
    job_key(std::string_view text) { text.copy(digits_.data(), digits_.size()); }
    std::string_view view() const { return {digits_.data(), digits_.size()}; }
    bool operator==(const job_key&) const = default;

private:
    std::array<char, digest_size> digits_{};
};

using digests_by_name = std::map<std::string, std::string>;

/// The digests that keys are made from.
struct key_parts {
    std::string code{};
    /// Of each input and parameter. In a map's list, one stands for all of a port's elements.
    digests_by_name ports{};
    std::string after{}; ///< Of the runs that its `.after` tasks' results are from.

    bool operator==(const key_parts&) const = default;

    std::string key() const {
        digest all({code, after});
        for (const auto& [port, given] : ports) all.add({port, given});
        return all.text();
    }
};

inline constexpr std::uint32_t no_pack = UINT32_MAX;

struct listed_job {
    job_key key{};
    std::uint32_t pack = no_pack; ///< Its place among the list's packs.
    std::uint32_t slot = 0;
    bool was_due = false; ///< Whether the task runs it, or ran it, rather than find its result.
    bool is_gap = false;  ///< Its element has failed, here or earlier in its map, and may.
    extents index{};      ///< Of its part.
    std::string label{};  ///< Its element's name, if that has one.
    job_result result{};  ///< Empty until it is read from the pack.
};

/// What a list says of its task as a whole.
struct task_heading {
    key_parts signature{};
    bool is_map = false;
    bool is_skipped = false; ///< Its condition is false, so it has no jobs.
    std::string reason{};    ///< Why the first job that was due had to run.
    std::vector<pack_place> packs{};
    std::vector<pack_place> inputs{}; ///< Packs with what was too large to travel in its jobs.
    digests_by_name code_parts{};     ///< What its code was made of, to say which has changed.
    std::map<std::size_t, std::string> failures{}; ///< What happened to the jobs that left gaps.
    bool is_undone = false;          ///< A sweep has since run its step, which is not pure.
    std::vector<name_list> titles{}; ///< For a cross, what each element of each list is called.
};

struct task_list : task_heading {
    std::vector<listed_job> jobs{};

    bool is_complete() const {
        return std::ranges::all_of(jobs,
                                   [](const listed_job& one) { return one.result || one.is_gap; });
    }

    bool has_gaps() const { return std::ranges::any_of(jobs, &listed_job::is_gap); }

    /// What people call a job of a map: `3`, `a.png` or `cost=10,solver=2`.
    std::string title_of(std::size_t job) const {
        if (titles.empty()) return jobs[job].label.empty() ? concat({job}) : jobs[job].label;
        std::string all;
        for (auto axis = titles.rbegin(); axis != titles.rend(); job /= axis++->size())
            all.insert(0, concat({axis->at(job % axis->size()), all.empty() ? "" : ","}));
        return all;
    }

    void place(listed_job& one, const pack_place& pack, std::size_t slot) {
        if (packs.empty() || packs.back() != pack) packs.push_back(pack);
        one.pack = static_cast<std::uint32_t>(packs.size() - 1);
        one.slot = static_cast<std::uint32_t>(slot);
    }

    value_address address_of(const listed_job& one, std::string_view port) const {
        value_address at = one.is_gap
                               ? value_address{value_address::form::json, "null"}
                               : packs.at(one.pack).address_of(one.result, one.slot, port, is_map);
        at.index = one.index;
        at.label = one.label;
        return at;
    }

    /// The digest of one output, for a map that of all its jobs'. Empty if any is missing.
    std::string digest_of(std::string_view port) const {
        digest all;
        for (const listed_job& one : jobs) {
            const std::optional<result_output> made = one.result.output(port);
            if (!one.is_gap && (!made || !is_map)) return made ? std::string(made->digest) : "";
            all.add({one.is_gap ? "gap" : made->digest});
        }
        return all.text();
    }

    /// Tells these results from any others, even from those with the same keys and outputs.
    std::string digest_of_results() const {
        digest all({signature.key()});
        std::string_view last;
        for (const listed_job& one : jobs)
            if (const std::string_view run = one.result.origin().run;
                std::exchange(last, run) != run)
                all.add({run});
        return all.text();
    }

    /// Gives each job that lacks a result the one in its slot, if that is there by now.
    void read_results(const store_backend& values) {
        std::vector<listed_job*> wanted;
        for (listed_job& one : jobs)
            if (!one.result && !one.is_gap && one.pack != no_pack) wanted.push_back(&one);
        std::ranges::sort(wanted, {},
                          [](const listed_job* one) { return std::pair(one->pack, one->slot); });
        for (auto first = wanted.begin(); first != wanted.end();) {
            const auto end = std::ranges::upper_bound(first, wanted.end(), (*first)->pack, {},
                                                      &listed_job::pack);
            read_slots({first, end}, values);
            first = end;
        }
    }

private:
    void read_slots(std::span<listed_job* const> wanted, const store_backend& values) try {
        read_pack(packs[wanted[0]->pack], values, [&](std::size_t slot, const job_result& result) {
            for (listed_job* one : std::ranges::equal_range(wanted, slot, {}, &listed_job::slot))
                one->result = result.key() == one->key.view() ? result : job_result();
        });
    } catch (const error&) {
        for (listed_job* one : wanted) one->pack = no_pack; // They run again, into another pack.
    }
};

/// A task's name in a store is PIPELINE/TASK.
inline std::string list_name(std::string_view task) { return concat({task, "/_keys"}); }

/// Leaves out the packs that no job is in, and names each of the others once.
inline std::string list_text(const task_list& list) {
    task_heading heading = list;
    heading.packs.clear();
    std::map<pack_place, std::size_t> known;
    std::vector<std::size_t> numbers(list.packs.size(), no_pack);
    std::string lines;
    for (const listed_job& one : list.jobs) {
        if (one.pack != no_pack && numbers[one.pack] == no_pack) {
            const auto [found, is_new] = known.try_emplace(list.packs[one.pack], known.size());
            if (is_new) heading.packs.push_back(found->first);
            numbers[one.pack] = found->second;
        }
        append(lines, {one.key.view(), " ",
                       one.pack == no_pack ? piece("-") : piece(numbers[one.pack]), " ", one.slot,
                       one.is_gap    ? " gap "
                       : one.was_due ? " due "
                                     : " found ",
                       joined_numbers(one.index), " ", one.label, "\n"});
    }
    return lines.insert(0, concat({list.signature.key(), "\n", json_of(heading), "\n"}));
}

inline task_heading take_heading(std::string_view& text) {
    take_until(text, '\n');
    auto heading = parse_json_as<task_heading>(take_until(text, '\n'));
    for (const pack_place& pack : heading.packs) check_store_name(pack.where);
    if (std::ranges::any_of(heading.titles, std::ranges::empty)) heading.titles.clear();
    return heading;
}

inline task_list parse_list(std::string_view text) {
    task_list list{take_heading(text)};
    list.jobs.reserve(static_cast<std::size_t>(std::ranges::count(text, '\n')));
    while (!text.empty()) {
        std::string_view line = take_until(text, '\n');
        listed_job& one = list.jobs.emplace_back(listed_job{take_until(line, ' ')});
        if (!parse_all(take_until(line, ' '), one.pack) || one.pack >= list.packs.size())
            one.pack = no_pack;
        if (!parse_all(take_until(line, ' '), one.slot)) fail({"the list is damaged"});
        const std::string_view state = take_until(line, ' ');
        one.was_due = state == "due";
        one.is_gap = state == "gap";
        one.index = split_numbers(take_until(line, ' '));
        one.label = line;
    }
    return list;
}

} // namespace stepbind::detail
