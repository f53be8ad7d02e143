// Zip archives as NumPy uses them, with ZIP64: listing one, and writing one without compression.
// The offsets are those of PKWARE's APPNOTE, section 4.3.
#pragma once

#include <stepbind/runtime/formats/npy/file.hpp>
#include <stepbind/runtime/formats/npz/crc32.hpp>

namespace stepbind::detail {

inline constexpr std::string_view zip_member_magic = "PK\x03\x04";
inline constexpr std::string_view zip_entry_magic = "PK\x01\x02";
inline constexpr std::string_view zip_end_magic = "PK\x05\x06";
inline constexpr std::string_view zip64_end_magic = "PK\x06\x06";
inline constexpr std::string_view zip64_locator_magic = "PK\x06\x07";
/// What a field of 32 bits holds if ZIP64's has the value.
inline constexpr std::uint64_t see_zip64 = 0xFFFFFFFF;

struct zip_member {
    std::string_view name;
    std::string_view bytes; ///< As they are stored.
    bool is_deflated = false;
    std::size_t size = 0;
    std::uint32_t checksum = 0;
};

/// Goes through an archive's directory.
class zip_reader {
public:
    explicit zip_reader(std::string_view archive) : archive_(archive) {
        const std::size_t end = archive.rfind(zip_end_magic);
        const bool is_zip64 = end != archive.npos && end >= 20 &&
                              archive.substr(end - 20).starts_with(zip64_locator_magic);
        const std::string_view record =
            is_zip64 ? slice(archive, field(archive, end - 12, 8), 56) : slice(archive, end, 22);
        require(!is_zip64 || record.starts_with(zip64_end_magic));
        left_ = is_zip64 ? field(record, 32, 8) : field(record, 10, 2);
        directory_ = is_zip64 ? slice(archive, field(record, 48, 8), field(record, 40, 8))
                              : slice(archive, field(record, 16, 4), field(record, 12, 4));
    }

    /// False after the last.
    bool next(zip_member& member) {
        require((left_ == 0) == directory_.empty());
        if (left_ == 0) return false;
        --left_;
        require(directory_.starts_with(zip_entry_magic));
        const std::string_view entry = slice(
            directory_, 0,
            46 + field(directory_, 28, 2) + field(directory_, 30, 2) + field(directory_, 32, 2));
        directory_.remove_prefix(entry.size());
        member.name = slice(entry, 46, field(entry, 28, 2));
        const std::uint64_t method = field(entry, 10, 2);
        if ((field(entry, 8, 2) & 1) != 0 || (method != 0 && method != 8))
            fail({cite(member.name),
                  " is encrypted, or compressed in a way that NumPy does not use"});
        std::string_view wide =
            zip64_values(slice(entry, 46 + member.name.size(), field(entry, 30, 2)));
        const auto value_at = [&](std::size_t offset) {
            if (field(entry, offset, 4) != see_zip64) return field(entry, offset, 4);
            const std::uint64_t value = field(wide, 0, 8);
            wide.remove_prefix(8);
            return value;
        };
        member.size = value_at(24);
        const std::size_t stored_size = value_at(20);
        const std::size_t start = value_at(42);
        const std::string_view header = slice(archive_, start, 30);
        require(header.starts_with(zip_member_magic) &&
                (method != 0 || stored_size == member.size) &&
                slice(archive_, start + 30, field(header, 26, 2)) == member.name);
        member.bytes =
            slice(archive_, start + 30 + member.name.size() + field(header, 28, 2), stored_size);
        member.is_deflated = method != 0;
        member.checksum = static_cast<std::uint32_t>(field(entry, 16, 4));
        return true;
    }

private:
    static void require(bool holds) {
        if (!holds) fail({"the archive is damaged or cut short"});
    }
    static std::string_view slice(std::string_view bytes, std::size_t start, std::size_t size) {
        require(start <= bytes.size() && size <= bytes.size() - start);
        return bytes.substr(start, size);
    }
    static std::uint64_t field(std::string_view bytes, std::size_t start, std::size_t size) {
        return little_endian(slice(bytes, start, size));
    }
    static std::string_view zip64_values(std::string_view extra) {
        while (extra.size() >= 4) {
            const std::string_view content = slice(extra, 4, field(extra, 2, 2));
            if (field(extra, 0, 2) == 1) return content;
            extra.remove_prefix(4 + content.size());
        }
        return {};
    }

    std::string_view archive_;
    std::string_view directory_;
    std::uint64_t left_ = 0;
};

/// It always writes ZIP64's records, and records no time, so that the same arrays give the same
/// bytes.
class zip_writer {
public:
    explicit zip_writer(value_writer& out) : out_(out) {}

    /// The member starts at a multiple of 64 bytes, so that its array can be mapped.
    void add(std::string_view name, std::string_view head, std::string_view body) {
        const std::string size = little_endian(head.size() + body.size(), 8);
        constexpr std::uint64_t utf8_names = 0x800;
        constexpr std::uint64_t first_day_of_1980 = 0x21;
        const std::string common =
            concat({version, little_endian(utf8_names, 6), little_endian(first_day_of_1980, 2),
                    little_endian(crc32({head, body}), 4), little_endian(UINT64_MAX, 8),
                    little_endian(name.size(), 2)});
        const std::string listed = extra_field(1, size + size + little_endian(position_, 8));
        append(directory_, {zip_entry_magic, version, common, little_endian(listed.size(), 2),
                            std::string(10, 0), little_endian(see_zip64, 4), name, listed});
        std::string extra = extra_field(1, size + size);
        constexpr std::uint64_t padding = 0xA220;
        extra += extra_field(
            padding, std::string(63 - (position_ + 33 + name.size() + extra.size()) % 64, 0));
        write(
            concat({zip_member_magic, common, little_endian(extra.size(), 2), name, extra, head}));
        write(body);
        ++count_;
    }

    void finish() {
        // NumPy knows an archive by its first bytes, which for an empty one must be the plain end.
        if (count_ == 0) return write(concat({zip_end_magic, std::string(18, 0)}));
        const std::string count = little_endian(count_, 8);
        write(concat({directory_, zip64_end_magic, little_endian(44, 8), version, version,
                      little_endian(0, 8), count, count, little_endian(directory_.size(), 8),
                      little_endian(position_, 8), zip64_locator_magic, little_endian(0, 4),
                      little_endian(position_ + directory_.size(), 8), little_endian(1, 4),
                      zip_end_magic, little_endian(0, 4), std::string(12, '\xFF'),
                      little_endian(0, 2)}));
    }

private:
    static constexpr std::string_view version{"\x2D\0", 2}; // 4.5, the first with ZIP64

    static std::string extra_field(std::uint64_t id, const std::string& content) {
        return little_endian(id, 2) + little_endian(content.size(), 2) + content;
    }
    void write(std::string_view bytes) {
        out_.write(bytes);
        position_ += bytes.size();
    }

    value_writer& out_;
    std::string directory_;
    std::size_t position_ = 0;
    std::size_t count_ = 0;
};

} // namespace stepbind::detail
