// An x86-64 executable that GNU ld has linked with `incremental.flags`: it has a section for each
// function and each variable, and still has the relocations by which they refer to each other.
#pragma once

#include <stepbind/runtime/digests/code/elf_file.hpp>

#ifdef __linux__

#include <map>
#include <set>
#include <span>

namespace stepbind::detail {

/// Some of a section's bytes.
struct section_range {
    std::size_t section = 0;
    std::size_t from = 0;
    std::size_t to = 0;
};

/// `incremental.ld` adds this section.
inline bool is_incremental(const elf_file& elf) { return elf.find(".stepbind.incremental") != 0; }

/// If anything shows that its relocations may not tell all, this fails and says what.
class linked_file {
public:
    const elf_file& elf;
    std::vector<elf_symbol> symbols;
    std::vector<elf_symbol> exported; ///< What shared libraries can reach, sorted by name.
    std::vector<std::uint64_t> called_by_loader; ///< The addresses of functions.

    /// `standard_names` are the symbols that the shared C++ library has. It borrows both.
    linked_file(const elf_file& file, const std::set<std::string_view>& standard_names)
        : elf(file), standard_names_(standard_names), relocations_(file.sections.size()) {
        if (!is_incremental(elf))
            fail({"the program was not linked with stepbind::incremental, by GNU ld"});
        if (elf.header.e_machine != EM_X86_64) fail({"the program is not for x86-64"});
        symbols = elf.symbols(".symtab");
        require_symbols_in_their_sections();
        read_sections();
        if (symbols.empty() || relocations_[elf.find(".eh_frame")].empty())
            fail({"the program is stripped; use `strip -g`, or none"});
        for (const elf_section& one : elf.sections)
            if (one.is_loaded()) read_what_the_loader_does(one);
        read_unwind_entries();
        for (const elf_symbol& one : elf.symbols(".dynsym"))
            if (one.section != 0 && !is_import(one)) exported.push_back(one);
        std::ranges::sort(exported, {}, &elf_symbol::name);
    }

    std::span<const Elf64_Rela> relocations_in(const section_range& range) const {
        const std::vector<Elf64_Rela>& all = relocations_[range.section];
        const auto first_from = [&](std::size_t offset) {
            return std::ranges::lower_bound(all, offset, {}, [&](const Elf64_Rela& one) {
                return one.r_offset - elf.at(range.section).sh_addr;
            });
        };
        return {first_from(range.from), first_from(std::max(range.from, range.to))};
    }

    const elf_symbol& symbol_of(const Elf64_Rela& relocation) const {
        if (ELF64_R_SYM(relocation.r_info) >= symbols.size()) refuse_damaged_executable();
        return symbols[ELF64_R_SYM(relocation.r_info)];
    }

    /// The entries of `.eh_frame` that say how an exception passes through a section's code.
    std::span<const section_range> unwind_entries_of(std::size_t section) const {
        const auto found = unwind_entries_.find(section);
        return found != unwind_entries_.end() ? found->second : std::span<const section_range>();
    }

    /// Whether its name says all about it, since it belongs to a library or to the linker.
    bool is_import(const elf_symbol& symbol) const {
        if (symbol.section == 0 || is_made_by_linker(symbol.section)) return true;
        if (symbol.type() == STT_OBJECT && copied_.contains(symbol.st_value)) return true;
        if (symbol.type() == STT_NOTYPE)
            return is_one_of(symbol.name, {"_end", "_edata", "_etext", "__bss_start"});
        // The program has its own copy of these, or not, as any one of its functions happens to.
        const bool is_template = symbol.binding() == STB_WEAK || symbol.binding() == STB_GNU_UNIQUE;
        return is_template && !symbol.name.starts_with("_Zn") && !symbol.name.starts_with("_Zd") &&
               standard_names_.contains(symbol.name);
    }

    /// The place of something that the running program points to.
    section_range range_at(std::uint64_t address, std::size_t size) const {
        const std::size_t section = section_at(address);
        const std::size_t from = address - elf.at(section).sh_addr;
        if (section == 0 || is_made_by_linker(section) || copied_.contains(address) ||
            size > elf.at(section).sh_size - from)
            fail({"it points straight at a shared library's code or data; call that in a lambda"});
        return {section, from, from + size};
    }

private:
    /// Such a section has addresses in it, with no relocations to explain them.
    bool is_made_by_linker(std::size_t index) const {
        const elf_section& section = elf.at(index);
        return section.sh_type == SHT_RELA || section.sh_type == SHT_DYNAMIC ||
               section.name.starts_with(".plt") || section.name.starts_with(".got") ||
               section.name.starts_with(".eh_frame");
    }

    /// Zero if there is none.
    std::size_t section_at(std::uint64_t address) const {
        auto found = by_address_.upper_bound(address);
        if (found == by_address_.begin()) return 0;
        --found;
        return address - found->first < elf.at(found->second).sh_size ? found->second : 0;
    }

    /// patchelf finds a symbol's section by its name, and here many have the same one.
    void require_symbols_in_their_sections() const {
        std::set<std::size_t> named;
        for (const elf_symbol& one : symbols) {
            const elf_section& home = elf.at(one.section);
            if (!home.is_loaded() || (home.sh_flags & SHF_TLS) != 0) continue;
            if (one.type() == STT_SECTION
                    ? !named.insert(one.section).second
                    : one.st_size > 0 && one.st_value - home.sh_addr >= home.sh_size)
                fail({"the program was rewritten after linking, as by patchelf or auditwheel"});
        }
    }

    void read_sections() {
        for (std::size_t i = 0; i < elf.sections.size(); ++i) {
            const elf_section& one = elf.sections[i];
            if (one.is_loaded() && one.sh_size > 0 && (one.sh_flags & SHF_TLS) == 0)
                by_address_.emplace_hint(by_address_.end(), one.sh_addr, i);
            if (one.sh_type == SHT_REL) fail({"the program has an unknown kind of relocations"});
            if (one.sh_type != SHT_RELA || one.is_loaded()) continue;
            const elf_section& target = elf.at(one.sh_info);
            if (!target.is_loaded()) continue;
            std::vector<Elf64_Rela>& all = relocations_[one.sh_info];
            for (const Elf64_Rela& relocation : one.entries<Elf64_Rela>()) {
                if (ELF64_R_TYPE(relocation.r_info) == R_X86_64_NONE) continue;
                if (relocation.r_offset - target.sh_addr >= target.content.size() ||
                    relocation.r_offset < target.sh_addr)
                    refuse_damaged_executable();
                all.push_back(relocation);
            }
            std::ranges::sort(all, {}, &Elf64_Rela::r_offset);
        }
    }

    /// What the loader fills in is a reference, so it must be among those that we can follow.
    void require_relocation_at(std::uint64_t address) const {
        const std::size_t section = section_at(address);
        const std::size_t at = address - elf.at(section).sh_addr;
        if (section != 0 && !is_made_by_linker(section) &&
            relocations_in({section, at, at + 1}).empty())
            fail({"the linker left out a relocation in ", printable(elf.at(section).name)});
    }

    void read_what_the_loader_does(const elf_section& section) {
        if (section.sh_type == SHT_DYNAMIC)
            for (const Elf64_Dyn& one : section.entries<Elf64_Dyn>())
                if (one.d_tag == DT_INIT || one.d_tag == DT_FINI)
                    called_by_loader.push_back(one.d_un.d_ptr);
        if (section.sh_type == SHT_RELA)
            for (const Elf64_Rela& one : section.entries<Elf64_Rela>()) {
                const auto type = ELF64_R_TYPE(one.r_info);
                if (type == R_X86_64_IRELATIVE)
                    called_by_loader.push_back(static_cast<std::uint64_t>(one.r_addend));
                if (type == R_X86_64_COPY)
                    copied_.insert(one.r_offset);
                else if (type != R_X86_64_NONE)
                    require_relocation_at(one.r_offset);
            }
        if (section.name != ".relr.dyn") return;
        // An even word is an address. An odd one has a bit for each of the next 63 words.
        for (std::uint64_t next = 0; const std::uint64_t word : section.entries<std::uint64_t>()) {
            if (word % 2 == 0) require_relocation_at(word);
            for (std::uint64_t bit = 1; word % 2 == 1 && bit < 64; ++bit)
                if ((word >> bit & 1) != 0) require_relocation_at(next + 8 * (bit - 1));
            next = word % 2 == 0 ? word + 8 : next + std::uint64_t{8} * 63;
        }
    }

    /// An entry has its length, the distance back to the entry that it shares with others, and its
    /// code's address. The first two depend on the layout, and so do the zeros that pad it.
    void read_unwind_entries() {
        const std::size_t index = elf.find(".eh_frame");
        const elf_section& frames = elf.at(index);
        const auto body_at = [&](std::size_t at) {
            const std::size_t length = plain_at<std::uint32_t>(frames.content, at);
            const std::string_view body = slice_of(frames.content, at + 8, length - 4);
            return section_range{index, at + 8, at + 8 + body.find_last_not_of('\0') + 1};
        };
        for (std::size_t at = 0, length = 0; at < frames.content.size(); at += 4 + length) {
            length = plain_at<std::uint32_t>(frames.content, at);
            const std::size_t back =
                length > 0 ? plain_at<std::uint32_t>(frames.content, at + 4) : 0;
            if (back == 0) continue;
            const std::span<const Elf64_Rela> start = relocations_in({index, at + 8, at + 9});
            if (!start.empty()) {
                std::vector<section_range>& entries = unwind_entries_[symbol_of(start[0]).section];
                entries.insert(entries.end(), {body_at(at), body_at(at + 4 - back)});
                continue;
            }
            const auto distance =
                static_cast<std::uint64_t>(plain_at<std::int32_t>(frames.content, at + 8));
            if (!is_made_by_linker(section_at(frames.sh_addr + at + 8 + distance)))
                fail({"the program's unwind tables have an unknown format"});
        }
    }

    const std::set<std::string_view>& standard_names_;
    std::vector<std::vector<Elf64_Rela>> relocations_; ///< For each section, by address.
    std::map<std::uint64_t, std::size_t> by_address_;
    std::map<std::size_t, std::vector<section_range>> unwind_entries_;
    std::set<std::uint64_t> copied_; ///< The addresses of libraries' variables that it holds.
};

} // namespace stepbind::detail

#endif
