// Writing a value as a .gz.
#pragma once

#include <stepbind/runtime/formats/value_writer.hpp>
#include <stepbind/zlib/streams.hpp>

namespace stepbind::detail {

/// The file records no name or time, so the same value always has the same bytes.
class packing_writer final : public value_writer {
public:
    explicit packing_writer(value_writer& target) : target_(target) {}

    void write(std::string_view bytes) override {
        while (!bytes.empty()) pass_on(bytes, false);
    }
    staged_value close() override {
        for (std::string_view nothing; !pass_on(nothing, true);) continue;
        return {};
    }

    std::string path() override { refuse(); }
    std::unique_ptr<value_writer> child(const std::string&) override { refuse(); }
    void adopt(stored_value&) override { refuse(); }
    void copy(const std::string&) override { refuse(); }

private:
    [[noreturn]] static void refuse() {
        fail(exit_code::usage,
             {"only a format that is written as one stream of bytes can be saved as .gz"});
    }

    bool pass_on(std::string_view& bytes, bool finishes) {
        std::span<char> room(buffer_);
        const bool has_ended = stream_.run(bytes, room, finishes);
        target_.inner_format = format;
        target_.format = "gz";
        target_.write({buffer_.data(), room.data()});
        return has_ended;
    }

    value_writer& target_;
    deflater stream_;
    std::string buffer_ = std::string(std::size_t{1} << 16, 0);
};

} // namespace stepbind::detail
