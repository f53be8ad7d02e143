// Writing the outputs of one result: small ones in memory, and the rest as files in a workspace.
#pragma once

#include <stepbind/runtime/cache/result_store.hpp>
#include <stepbind/runtime/store/nameless_staging.hpp>

namespace stepbind::detail {

/// The workspace is made only when an output needs it, since that costs more than a small job.
class pack_staging final : public transaction {
public:
    static constexpr std::size_t most_packed_bytes = 64 << 10;

    /// With `links`, a value that is adopted from this store may be a hard link.
    pack_staging(std::string root, const pack_options& options, bool links)
        : root_(std::move(root)), options_(options), links_(links) {}

    std::unique_ptr<value_writer> create() override {
        return options_.packs_outputs ? std::make_unique<small_writer>(*this) : files().create();
    }

    raw_tensor allocate(dtype type, extents shape) override {
        if (options_.packs_outputs && volume(shape, type.size) < most_packed_bytes)
            return raw_tensor::zeros(type, std::move(shape));
        return files().allocate(type, std::move(shape));
    }

    void expect_folder() override { files().expect_folder(); }

    // The pack's writer gives the values their places.
    std::string assign(const std::string& name, const staged_value&) override { return name; }
    void remove(const std::string&) override {}
    void prepare() override {}
    void commit() override {}

    std::string path_of(const staged_value& file) { return files().path_of(file.file); }
    mode_t usual_mode() { return files().folder().usual_mode(); }

private:
    struct staged_files final : nameless_staging {
        using nameless_staging::nameless_staging;

        void expect_folder() override {
            if (!can_rename_folders())
                fail({"the file system of ", printable(parent_of(folder().path())),
                      " cannot rename folders; keep the store elsewhere"});
        }
    };

    /// Holds a value's bytes, until it proves too large or turns out to need a path.
    class small_writer final : public value_writer {
    public:
        explicit small_writer(pack_staging& staging) : staging_(staging) {}

        void write(std::string_view bytes) override {
            if (file_ == nullptr && held_.size() + bytes.size() <= most_packed_bytes)
                held_ += bytes;
            else
                file().write(bytes);
        }
        std::string path() override { return file().path(); }
        std::unique_ptr<value_writer> child(const std::string& stem) override {
            return file().child(stem);
        }
        void copy(const std::string& from) override { file().copy(from); }
        bool put_native_tensor(const raw_tensor& array) override {
            return !array.home.empty() && file().put_native_tensor(array);
        }

        /// A file stays one, so that it keeps its permissions.
        void adopt(stored_value& value) override {
            format = value.format;
            inner_format = value.inner_format;
            const auto* packed = dynamic_cast<const packed_value*>(&value);
            packed != nullptr ? write(packed->content) : file().adopt(value);
        }

        staged_value close() override {
            if (file_ != nullptr || !is_valid_format(format) || !is_valid_format(inner_format))
                return file().close();
            const std::string name = file_name("output");
            auto value = std::make_shared<packed_value>(std::move(held_), name);
            value->format = format;
            value->inner_format = inner_format;
            return {.location = directory_location(),
                    .file = name,
                    .open = [kept = std::shared_ptr<stored_value>(value)] { return kept; }};
        }

    private:
        value_writer& file() {
            if (file_ == nullptr) file_ = staging_.files().create();
            file_->format = format;
            file_->inner_format = inner_format;
            if (!held_.empty()) file_->write(std::exchange(held_, {}));
            return *file_;
        }

        pack_staging& staging_;
        std::string held_;
        std::unique_ptr<value_writer> file_;
    };

    staged_files& files() {
        const std::lock_guard guard(mutex_);
        if (!files_) files_.emplace(root_, options_.durable, links_).listeners = options_.listeners;
        return *files_;
    }

    std::string root_;
    pack_options options_;
    bool links_;
    std::mutex mutex_;
    std::optional<staged_files> files_;
};

} // namespace stepbind::detail
