#include "memory.hpp"

#include <stepbind/runtime/formats/table.hpp>

namespace support {
namespace {

class memory_value final : public detail::stored_value {
public:
    support::files files;

    memory_value(std::string content, std::string its_format) : content_(std::move(content)) {
        format = std::move(its_format);
    }

    detail::owned_bytes bytes() override {
        // Of the exact size, so that a sanitizer sees any read past the end.
        const auto copy = std::make_shared<std::vector<char>>(content_.begin(), content_.end());
        return {{copy->data(), copy->size()}, copy};
    }
    detail::owned_path path() override { detail::fail({"a value in memory has no path"}); }
    bool is_folder() const override { return !files.empty(); }
    std::vector<std::string> children() override {
        std::vector<std::string> names;
        for (const auto& [name, content] : files) names.push_back(name);
        return names;
    }
    std::shared_ptr<detail::stored_value> child(const std::string& name) override {
        return files.contains(name)
                   ? std::make_shared<memory_value>(files[name], detail::format_of(name))
                   : nullptr;
    }

private:
    std::string content_;
};

class memory_writer final : public detail::value_writer {
public:
    std::string content;

    void write(std::string_view bytes) override { content += bytes; }
    std::string path() override { refuse(); }
    std::unique_ptr<value_writer> child(const std::string&) override { refuse(); }
    void adopt(detail::stored_value&) override { refuse(); }
    void copy(const std::string&) override { refuse(); }
    detail::staged_value close() override { refuse(); }

private:
    [[noreturn]] static void refuse() { throw std::logic_error("memory takes only bytes"); }
};

} // namespace

std::shared_ptr<detail::stored_value> in_memory(std::string bytes, std::string format,
                                                files inside) {
    auto value = std::make_shared<memory_value>(std::move(bytes), std::move(format));
    value->files = std::move(inside);
    return value;
}

detail::box load(const detail::schema& type, detail::stored_value& value,
                 const detail::codec_set& codecs) {
    detail::keepalive kept;
    return detail::loader(detail::file_formats, codecs, kept).load(type, value);
}

std::string save_erased(detail::value_ref value, const detail::codec_set& codecs) {
    memory_writer out;
    detail::saver(detail::file_formats, codecs).save(value, out);
    return out.content;
}

} // namespace support
