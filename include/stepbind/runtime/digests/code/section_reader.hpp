// A section's code or data in a form that is the same wherever the linker put it.
//
// A reference's target is its symbol's section and an offset, and is never found by address: for
// `table[year - 12]`, the address may well be in another array.
#pragma once

#include <stepbind/runtime/digests/code/linked_file.hpp>

#ifdef __linux__

namespace stepbind::detail {

struct section_summary {
    std::string bytes;                ///< With a description in place of each address.
    std::vector<std::size_t> targets; ///< The sections that it refers to, in order.
    std::size_t own_targets = 0;      ///< How many of those are not from its unwind entries.
    bool has_imports = false;
};

class section_reader {
public:
    static section_summary summarise(const linked_file& file, std::size_t index) {
        const elf_section& section = file.elf.at(index);
        section_reader reader(file);
        // Whether a function is in a group depends only on how it was declared.
        reader.add_numbers(
            {section.sh_size, section.sh_flags & ~std::uint64_t{SHF_GROUP}, section.sh_addralign});
        reader.add({index, 0, section.content.size()});
        reader.made_.own_targets = reader.made_.targets.size();
        for (const section_range& entry : file.unwind_entries_of(index)) reader.add(entry);
        return std::move(reader.made_);
    }

    static section_summary summarise(const linked_file& file, const section_range& range) {
        section_reader reader(file);
        reader.add(range);
        return std::move(reader.made_);
    }

private:
    /// How a kind of relocation fills its field.
    struct field {
        enum class formula { absolute, relative, by_linker };
        std::size_t size;
        formula is;
    };

    explicit section_reader(const linked_file& file) : file_(file) {}

    static field field_of(std::uint64_t type) {
        using enum field::formula;
        switch (type) {
        case R_X86_64_64: return {8, absolute};
        case R_X86_64_32:
        case R_X86_64_32S: return {4, absolute};
        case R_X86_64_PC64: return {8, relative};
        case R_X86_64_PC32:
        case R_X86_64_PLT32: return {4, relative};
        case R_X86_64_GOTPCREL:
        case R_X86_64_GOTPCRELX:
        case R_X86_64_REX_GOTPCRELX:
        case R_X86_64_GOTPC32:
        case R_X86_64_TLSGD:
        case R_X86_64_TLSLD:
        case R_X86_64_DTPOFF32:
        case R_X86_64_GOTTPOFF:
        case R_X86_64_TPOFF32: return {4, by_linker};
        default: fail({"the program has relocations of the unknown type ", type});
        }
    }

    void add_numbers(std::initializer_list<std::uint64_t> numbers) {
        made_.bytes.append(reinterpret_cast<const char*>(numbers.begin()), 8 * numbers.size());
    }

    void add_text(char kind, std::string_view text) {
        add_numbers({static_cast<std::uint64_t>(kind), text.size()});
        made_.bytes += text;
    }

    void add(const section_range& range) {
        const elf_section& section = file_.elf.at(range.section);
        const std::span<const Elf64_Rela> relocations = file_.relocations_in(range);
        const std::size_t size = section.content.empty() ? 0 : range.to - range.from;
        add_numbers({relocations.size()});
        add_text('b', size > 0 ? slice_of(section.content, range.from, size) : "");
        const std::size_t start = made_.bytes.size() - size;
        const auto clear = [&](std::size_t at, std::size_t count) {
            for (; count > 0 && at < size; --count) made_.bytes[start + at++] = '\0';
        };
        for (const Elf64_Rela& one : relocations) {
            const std::uint64_t type = ELF64_R_TYPE(one.r_info);
            const std::size_t at = one.r_offset - section.sh_addr - range.from;
            const field place = field_of(type);
            clear(at, place.size);
            // The linker rewrites this sequence, and moves its field to where its call was.
            if (type == R_X86_64_TLSGD) clear(at + 8, 4);
            add_numbers({at, type});
            add_target(one, place, slice_of(section.content, range.from + at, place.size));
        }
    }

    void add_target(const Elf64_Rela& relocation, const field& place, std::string_view filled) {
        const elf_symbol& symbol = file_.symbol_of(relocation);
        const elf_section& section = file_.elf.at(symbol.section);
        const auto addend = static_cast<std::uint64_t>(relocation.r_addend);
        const bool is_section = symbol.type() == STT_SECTION;
        if (file_.is_import(symbol) || symbol.name == "__tls_get_addr") {
            // A C++ symbol has a version only while it is imported.
            const std::size_t end =
                symbol.name.starts_with("_Z") ? symbol.name.find('@') : SIZE_MAX;
            add_text('i', is_section ? section.name : symbol.name.substr(0, end));
            add_numbers(
                {is_section ? 0 : addend, symbol.st_shndx == SHN_ABS ? symbol.st_value : 0});
            made_.has_imports = true;
            return;
        }
        if (place.is != field::formula::by_linker && symbol.type() != STT_GNU_IFUNC) {
            const std::uint64_t value =
                symbol.st_value + addend -
                (place.is == field::formula::relative ? relocation.r_offset : 0);
            if (std::memcmp(&value, filled.data(), place.size) != 0)
                fail({"a relocation disagrees with the program's bytes"});
        }
        // A thread-local symbol's value is an offset already.
        const std::uint64_t offset =
            symbol.st_value - (symbol.type() == STT_TLS ? 0 : section.sh_addr);
        if ((section.sh_flags & SHF_MERGE) != 0 && section.sh_entsize != 0 &&
            (!is_section || place.is == field::formula::absolute)) {
            // For these, the assembler keeps a symbol unless the addend is all of the offset.
            add_constant(section, is_section ? addend : offset);
            return add_numbers({is_section ? 0 : addend});
        }
        add_text('s', {});
        add_numbers({offset + addend});
        made_.targets.push_back(symbol.section);
    }

    /// A pool has the strings or the numbers of many functions, so only the one that is meant
    /// counts.
    void add_constant(const elf_section& pool, std::size_t at) {
        const std::size_t unit = pool.sh_entsize;
        const std::size_t start = at - at % unit;
        std::size_t size = unit;
        while ((pool.sh_flags & SHF_STRINGS) != 0 &&
               slice_of(pool.content, start + size - unit, unit).find_first_not_of('\0') !=
                   SIZE_MAX)
            size += unit;
        // g++ may point into the middle of an entry, and which one depends on other functions.
        add_text('c', slice_of(pool.content, start, size).substr(at - start));
    }

    const linked_file& file_;
    section_summary made_;
};

} // namespace stepbind::detail

#endif
