// The digest of all that some code can reach. docs/architecture.md says why this is sound.
//
// A walk numbers the sections as it finds them, and hashes no name of the program's own. So neither
// their order in the file nor the numbers of lambdas count.
#pragma once

#include <stepbind/runtime/digests/code/section_reader.hpp>

#ifdef __linux__

#include <unordered_map>

namespace stepbind::detail {

/// Something in the executable, by its address in the file.
struct code_root {
    std::uint64_t address = 0;
    std::size_t size = 0; ///< Zero for the whole of its section.
};

/// What only the running program knows of its start-up.
struct start_up_roots {
    std::vector<code_root> runtime{}; ///< The runtime's entry, and the stores.
    std::vector<code_root> items{};   ///< The steps and pipelines that `run_cli` was given.
    std::uint64_t call_marker = 0;
};

class reachable_code {
public:
    /// Walks the start-up code: all that may run before a step, or around it. It borrows `file`.
    reachable_code(const linked_file& file, const start_up_roots& given)
        : file_(file), marker_(file.range_at(given.call_marker, 1).section) {
        if (std::ranges::binary_search(file.exported, "main", {}, &elf_symbol::name))
            fail({"the program exports all its symbols; link it without -rdynamic"});
        find_stops(given.items);
        walk start_up(*this, true);
        start_up.add_text(file.elf.appended);
        start_up.add({file.elf.header.e_entry});
        for (const std::string_view name : {".preinit_array", ".init_array", ".fini_array"})
            start_up.add_section(file.elf.find(name));
        for (const elf_symbol& one : file.exported) {
            start_up.add_text(one.name);
            start_up.add_section(one.section);
        }
        for (const std::uint64_t address : file.called_by_loader) start_up.add({address});
        for (const code_root& root : given.runtime) start_up.add(root);
        start_up_digest_ = start_up.finish();
        start_up_ = std::move(start_up.numbers);
        items_at_large_ = std::move(start_up.items_met);
        if (start_up_.contains(marker_)) fail({"the start-up code calls a step"});
    }

    const std::string& start_up_digest() const { return start_up_digest_; }

    bool is_start_up(std::uint64_t address) const {
        return start_up_.contains(file_.range_at(address, 0).section);
    }

    /// It stands only beside `start_up_digest()`.
    std::string digest_from(std::span<const code_root> roots) {
        walk step(*this, false);
        for (const code_root& root : roots) step.add(root);
        std::string found = step.finish();
        if (!step.numbers.contains(marker_)) return found;
        // It calls a step, which may be any that the start-up code could have left it a pointer to.
        for (const std::size_t item : items_at_large_) step.add_section(item);
        return step.finish();
    }

private:
    enum class stop { main, run_cli, item };
    using numbering = std::unordered_map<std::size_t, std::uint64_t>;

    class walk {
    public:
        numbering numbers;
        std::vector<std::size_t> items_met;

        walk(reachable_code& code, bool is_start_up) : code_(code), is_start_up_(is_start_up) {}

        void add_text(std::string_view text) { hash_.add(digest({text}).text()); }

        void add(const code_root& root) {
            const section_range range = code_.file_.range_at(root.address, root.size);
            if (root.size > 0 && !code_.start_up_.contains(range.section))
                return add_summary(section_reader::summarise(code_.file_, range));
            add_section(range.section);
            add_number('@', range.from);
        }

        void add_section(std::size_t section) {
            if (section == 0) return add_number('-', 0);
            if (const auto known = code_.start_up_.find(section); known != code_.start_up_.end())
                return add_number('^', known->second);
            if (const auto found = code_.stops_.find(section);
                is_start_up_ && found != code_.stops_.end()) {
                if (found->second == stop::item && std::ranges::count(items_met, section) == 0)
                    items_met.push_back(section);
                return add_number('!', static_cast<std::uint64_t>(found->second));
            }
            const auto [number, is_new] = numbers.try_emplace(section, numbers.size());
            if (is_new) queue_.push_back(section);
            add_number('#', number->second);
        }

        std::string finish() {
            while (next_ < queue_.size()) add_summary(code_.summary_of(queue_[next_++]));
            return hash_.text();
        }

    private:
        void add_number(char kind, std::uint64_t number) {
            hash_.add({&kind, 1}).add({reinterpret_cast<const char*>(&number), sizeof number});
        }

        void add_summary(const section_summary& summary) {
            add_number('=', summary.bytes.size());
            hash_.add(summary.bytes);
            for (const std::size_t target : summary.targets) add_section(target);
        }

        reachable_code& code_;
        bool is_start_up_;
        xxh3 hash_;
        std::vector<std::size_t> queue_;
        std::size_t next_ = 0;
    };

    const section_summary& summary_of(std::size_t section) {
        const auto [found, is_new] = summaries_.try_emplace(section);
        try {
            if (is_new) found->second = section_reader::summarise(file_, section);
        } catch (...) {
            summaries_.erase(found);
            throw;
        }
        // Only the digest is needed from here on, and steps share many sections.
        if (is_new) found->second.bytes = xxh3().add(found->second.bytes).text();
        return found->second;
    }

    /// The start-up code leads to every step through `run_cli` and its items, but runs none of
    /// them.
    void find_stops(std::span<const code_root> items) {
        const auto is_run_cli = [](const elf_symbol& one) {
            return one.name.starts_with("_ZN8stepbind7run_cliI");
        };
        const elf_symbol* main = nullptr;
        for (const elf_symbol& one : file_.symbols)
            if (one.type() == STT_FUNC && is_run_cli(one)) stops_[one.section] = stop::run_cli;
        for (const elf_symbol& one : file_.symbols) {
            if (one.type() == STT_FUNC && !is_run_cli(one)) stops_.erase(one.section);
            if (one.type() == STT_FUNC && one.name == "main") main = &one;
        }
        if (stops_.empty())
            fail({"sb::run_cli has no section of its own; compile with -ffunction-sections"});
        for (const code_root& item : items) {
            const std::size_t index = file_.range_at(item.address, item.size).section;
            const elf_section& section = file_.elf.at(index);
            const bool is_constant =
                (section.sh_flags & SHF_WRITE) == 0 || section.name.starts_with(".data.rel.ro");
            if (is_constant && section.sh_size == item.size) stops_[index] = stop::item;
        }
        if (main != nullptr && does_nothing_else(*main)) stops_[main->section] = stop::main;
    }

    /// Leaving out such a `main` is what lets a user add a step without rerunning the others.
    bool does_nothing_else(const elf_symbol& main) {
        const section_summary& summary = summary_of(main.section);
        return file_.elf.at(main.section).sh_size == main.st_size && !summary.has_imports &&
               std::ranges::all_of(std::span(summary.targets).first(summary.own_targets),
                                   [&](std::size_t target) { return stops_.contains(target); });
    }

    const linked_file& file_;
    std::size_t marker_;
    std::map<std::size_t, stop> stops_;
    std::unordered_map<std::size_t, section_summary> summaries_;
    numbering start_up_;
    std::string start_up_digest_;
    std::vector<std::size_t> items_at_large_; ///< Those that more than a plain `main` refers to.
};

} // namespace stepbind::detail

#endif
