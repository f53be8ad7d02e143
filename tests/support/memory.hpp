// Loading and saving through memory, so that formats can be tested without a store.
#pragma once

#include <stepbind/runtime/formats/table.hpp>
#include <stepbind/step/codecs.hpp>

#include <map>

namespace support {

namespace detail = stepbind::detail;

class memory_value final : public detail::stored_value {
public:
    std::map<std::string, std::string> files;

    memory_value(std::string content, std::string its_format) : content_(std::move(content)) {
        format = std::move(its_format);
    }

    detail::owned_bytes bytes() override {
        // Of the exact size, so that a sanitizer sees any read past the end.
        const auto copy = std::make_shared<std::vector<char>>(content_.begin(), content_.end());
        return {{copy->data(), copy->size()}, copy};
    }
    detail::owned_path path() override { detail::fail({"a value in memory has no path"}); }
    std::string fingerprint() override { return content_; }
    bool is_folder() const override { return !files.empty(); }
    std::shared_ptr<stored_value> child(const std::string& name) override {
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

template <class T, class... Codecs>
T load(detail::stored_value& value, const Codecs&... codecs) {
    detail::keepalive kept;
    return std::move(
        detail::as<T>(detail::loader(detail::file_formats,
                                     {detail::codec_table<T, Codecs...>, {&codecs...}}, kept)
                          .load(detail::schema_of<T>, value)
                          .get()));
}

template <class T, class... Codecs>
T load(std::string bytes, std::string format, const Codecs&... codecs) {
    return load<T>(*std::make_shared<memory_value>(std::move(bytes), std::move(format)), codecs...);
}

template <class T, class... Codecs>
std::string save(const T& value, const Codecs&... codecs) {
    memory_writer out;
    detail::saver(detail::file_formats, {detail::codec_table<T, Codecs...>, {&codecs...}})
        .save(detail::ref_to(value), out);
    return out.content;
}

} // namespace support
