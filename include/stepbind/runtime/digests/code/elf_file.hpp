// The sections and symbols of a 64-bit ELF file. Nothing is read from outside its bytes.
#pragma once

#include <stepbind/core/error.hpp>
#include <stepbind/core/unicode.hpp>
#include <stepbind/runtime/digests/digest.hpp>

#ifdef __linux__

#include <elf.h>

#include <vector>

namespace stepbind::detail {

[[noreturn]] inline void refuse_damaged_executable() { fail({"the executable is malformed"}); }

inline std::string_view slice_of(std::string_view bytes, std::size_t at, std::size_t size) {
    if (at > bytes.size() || size > bytes.size() - at) refuse_damaged_executable();
    return bytes.substr(at, size);
}

template <class Plain>
Plain plain_at(std::string_view bytes, std::size_t at) {
    Plain value;
    std::memcpy(&value, slice_of(bytes, at, sizeof value).data(), sizeof value);
    return value;
}

struct elf_section : Elf64_Shdr {
    std::string_view name;
    std::string_view content; ///< Empty for one that is all zeros.

    bool is_loaded() const { return (sh_flags & SHF_ALLOC) != 0; }

    template <class Entry>
    std::vector<Entry> entries() const {
        std::vector<Entry> all(content.size() / sizeof(Entry));
        if (!all.empty()) std::memcpy(all.data(), content.data(), all.size() * sizeof(Entry));
        return all;
    }
};

struct elf_symbol : Elf64_Sym {
    std::string_view name;
    std::size_t section = 0; ///< Zero if it is undefined or absolute.

    unsigned type() const { return st_info & 15U; }
    unsigned binding() const { return st_info >> 4U; }
};

/// It borrows the bytes. Whatever is wrong with them is an `error`.
class elf_file {
public:
    Elf64_Ehdr header;
    std::vector<elf_section> sections;
    std::string_view appended; ///< What follows the end that the linker gave it.

    explicit elf_file(std::string_view bytes) : header(plain_at<Elf64_Ehdr>(bytes, 0)) {
        if (!bytes.starts_with("\177ELF\2\1") || std::endian::native != std::endian::little ||
            header.e_shoff == 0)
            fail({"the executable is not a 64-bit ELF file with sections"});
        // The first section has the numbers that are too large for the header.
        const auto first = plain_at<Elf64_Shdr>(bytes, header.e_shoff);
        const std::size_t count = header.e_shnum != 0 ? header.e_shnum : first.sh_size;
        std::size_t end = header.e_shoff;
        for (; sections.size() < count; end += sizeof first) {
            elf_section one{plain_at<Elf64_Shdr>(bytes, end), {}, {}};
            if (one.sh_type != SHT_NOBITS && one.sh_type != SHT_NULL)
                one.content = slice_of(bytes, one.sh_offset, one.sh_size);
            sections.push_back(one);
        }
        const std::size_t names =
            header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link;
        for (elf_section& one : sections) one.name = text_at(names, one.sh_name);
        appended = bytes.substr(end);
    }

    const elf_section& at(std::size_t index) const {
        if (index >= sections.size()) refuse_damaged_executable();
        return sections[index];
    }

    /// The index of the first section of this name; zero if there is none.
    std::size_t find(std::string_view name) const {
        const auto found = std::ranges::find(sections, name, &elf_section::name);
        return found != sections.end() ? static_cast<std::size_t>(found - sections.begin()) : 0;
    }

    /// `table` is ".symtab" or ".dynsym". Empty if the file lacks it.
    std::vector<elf_symbol> symbols(std::string_view table) const {
        const std::size_t index = find(table);
        std::string_view large_indices;
        for (const elf_section& one : sections)
            if (one.sh_type == SHT_SYMTAB_SHNDX && one.sh_link == index)
                large_indices = one.content;
        std::vector<elf_symbol> all;
        for (const Elf64_Sym& one : at(index).entries<Elf64_Sym>()) {
            const std::size_t section = one.st_shndx == SHN_XINDEX
                                            ? plain_at<Elf64_Word>(large_indices, 4 * all.size())
                                        : one.st_shndx < SHN_LORESERVE ? one.st_shndx
                                                                       : 0;
            if (section >= sections.size()) refuse_damaged_executable();
            all.push_back({one, text_at(at(index).sh_link, one.st_name), section});
        }
        return all;
    }

    /// The digest of what the program is when it runs. It leaves out the debug information and the
    /// build id, which differ between two folders' builds of one source.
    std::string digest_of_image() const {
        digest all({header.e_entry, appended});
        for (const elf_section& one : sections)
            if (one.is_loaded() && one.name != ".note.gnu.build-id")
                all.add({one.sh_addr, one.sh_size, one.sh_flags, one.content});
        return all.text();
    }

private:
    std::string_view text_at(std::size_t section, std::size_t offset) const {
        const std::string_view all = at(section).content;
        std::string_view rest = slice_of(all, offset, all.size() - offset);
        return take_until(rest, '\0');
    }
};

} // namespace stepbind::detail

#endif
