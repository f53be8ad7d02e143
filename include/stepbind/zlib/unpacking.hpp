// Reading the file inside a .gz, and a deflated member of a zip archive.
#pragma once

#include <stepbind/runtime/formats/compression.hpp>
#include <stepbind/runtime/formats/npy/file.hpp>
#include <stepbind/runtime/os/workspace.hpp>
#include <stepbind/zlib/streams.hpp>

namespace stepbind::detail {

class unpacked_value final : public stored_value {
public:
    unpacked_value(std::shared_ptr<stored_value> packed, read_settings settings)
        : packed_(std::move(packed)), settings_(std::move(settings)) {
        label = packed_->label;
        format = packed_->inner_format;
        is_own = packed_->is_own;
        hive_folders = packed_->hive_folders;
    }

    /// Quick when it goes on from the last call; going back starts from the top.
    std::size_t read_at(std::size_t offset, char* into, std::size_t size) override {
        if (whole_.owner != nullptr) return stored_value::read_at(offset, into, size);
        if (offset < position_) rewind();
        skip_to(offset);
        return read({into, size});
    }

    owned_bytes bytes() override {
        if (whole_.owner != nullptr) return whole_;
        const owned_bytes packed = packed_->bytes();
        const unpacking_limit limit(packed.view.size(), settings_);
        // The last four bytes give the size, unless the file is over 4 GiB or several were joined.
        const std::size_t claimed =
            little_endian(packed.view.substr(std::max<std::size_t>(packed.view.size(), 4) - 4));
        if (claimed <= limit.bytes() && try_unpack(claimed)) return whole_;
        skip_to(limit.bytes() + 1);
        if (position_ > limit.bytes())
            fail({limit.refusal("unpack it first, read it as an sb::rows")});
        if (!try_unpack(position_)) fail({"the file changed while it was being read"});
        return whole_;
    }

    owned_path path() override {
        std::shared_ptr<workspace> folder = temporary_workspace();
        std::string file = join(folder->path(), "unpacked" + suffix_of("", format));
        write_file(file, bytes().view);
        return {std::move(file), std::move(folder)};
    }

private:
    static constexpr std::size_t piece_bytes = std::size_t{1} << 16;

    /// False if there are more than `size` bytes.
    bool try_unpack(std::size_t size) {
        rewind();
        std::shared_ptr<void> memory = zeroed_memory(size + 1);
        char* const start = static_cast<char*>(memory.get());
        if (read({start, size + 1}) > size) return false;
        whole_ = {{start, position_}, std::move(memory)};
        return true;
    }

    void rewind() {
        stream_.restart();
        input_ = {};
        position_ = packed_position_ = 0;
        is_between_members_ = false;
    }

    void skip_to(std::size_t offset) {
        std::string passed(std::min(offset - position_, piece_bytes), 0);
        while (position_ < offset &&
               read({passed.data(), std::min(offset - position_, passed.size())}) > 0)
            continue;
    }

    std::size_t read(std::span<char> room) {
        const std::size_t size = room.size();
        while (!room.empty()) {
            if (input_.empty()) {
                input_ = {buffer_.data(),
                          packed_->read_at(packed_position_, buffer_.data(), buffer_.size())};
                packed_position_ += input_.size();
            }
            if (input_.empty() && is_between_members_) break;
            if (input_.empty()) fail({"the compressed data is cut short"});
            if (is_between_members_) { // Tape archivers pad a file with zeros.
                input_.remove_prefix(std::min(input_.find_first_not_of('\0'), input_.size()));
                if (input_.empty()) continue;
                stream_.restart();
            }
            is_between_members_ = stream_.run(input_, room);
        }
        position_ += size - room.size();
        return size - room.size();
    }

    std::shared_ptr<stored_value> packed_;
    read_settings settings_;
    inflater stream_{zlib_stream::wrapping::gzip};
    std::string buffer_ = std::string(piece_bytes, 0);
    std::string_view input_;
    std::size_t packed_position_ = 0;
    std::size_t position_ = 0;
    bool is_between_members_ = false;
    owned_bytes whole_;
};

inline owned_bytes inflate_member(std::string_view packed, std::size_t size,
                                  std::uint32_t checksum) {
    std::shared_ptr<void> memory = zeroed_memory(size + 1);
    char* const start = static_cast<char*>(memory.get());
    std::span<char> room(start, size + 1);
    inflater stream(zlib_stream::wrapping::none);
    bool has_ended = false;
    // zlib may have taken all of its input, and still have output to give.
    for (std::size_t left = SIZE_MAX; !has_ended && packed.size() + room.size() < left;) {
        left = packed.size() + room.size();
        has_ended = stream.run(packed, room);
    }
    if (!has_ended || room.size() != 1 ||
        ::crc32_z(0, reinterpret_cast<const Bytef*>(start), size) != checksum)
        fail({"the compressed data is damaged: it has another size or checksum than is recorded"});
    return {{start, size}, std::move(memory)};
}

} // namespace stepbind::detail
