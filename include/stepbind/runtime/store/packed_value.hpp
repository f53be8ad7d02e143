// A small value that has no file of its own, since it is in a pack with others.
#pragma once

#include <stepbind/runtime/store/stored_file.hpp>

namespace stepbind::detail {

/// Where in its pack's file such a value is.
struct packed_range {
    std::size_t offset = 0;
    std::size_t size = 0;
    std::string file{}; ///< What it would be called as a file.
};

class packed_value final : public stored_value {
public:
    const std::string content;

    packed_value(std::string bytes, std::string file)
        : content(std::move(bytes)), file_(std::move(file)) {
        format = format_of(file_);
        inner_format = inner_format_of(file_);
        is_own = [] { return true; };
    }

    owned_bytes bytes() override {
        std::shared_ptr<void> copy = zeroed_memory(content.size());
        content.copy(static_cast<char*>(copy.get()), content.size());
        return {{static_cast<const char*>(copy.get()), content.size()}, std::move(copy)};
    }

    owned_path path() override {
        check_child_name(file_);
        std::shared_ptr<workspace> folder = temporary_workspace();
        std::string file = join(folder->path(), file_);
        write_file(file, content);
        return {std::move(file), std::move(folder)};
    }

private:
    std::string file_;
};

/// A pack's file, from which any number of values are taken.
class pack_bytes {
public:
    explicit pack_bytes(const std::string& path)
        : label_(printable(path, "")),
          all_(stored_file(open_file(path, O_RDONLY | O_NONBLOCK), path, false).bytes()) {}

    bool has(const packed_range& range) const {
        return range.offset <= all_.view.size() && range.size <= all_.view.size() - range.offset;
    }

    std::shared_ptr<stored_value> value_at(const packed_range& range) const {
        if (!has(range)) fail({label_, " was cut short"});
        auto value = std::make_shared<packed_value>(
            std::string(all_.view.substr(range.offset, range.size)), range.file);
        value->label = concat({range.file, " in ", label_});
        return value;
    }

private:
    std::string label_;
    owned_bytes all_;
};

} // namespace stepbind::detail
