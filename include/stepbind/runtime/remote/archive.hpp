// An archive is one file with some results, as a remote keeps them. A bucket has no execute bits
// and no empty folders, and each of its files costs a request. docs/store-format.md has the format.
#pragma once

#include <stepbind/runtime/cache/cache.hpp>
#include <stepbind/runtime/records/run_details.hpp>

namespace stepbind::detail {

/// A result as an index names it.
struct result_name {
    std::string key;
    std::string imprint{};

    auto operator<=>(const result_name&) const = default;
};

inline result_name name_of_result(const job_result& result) {
    return {std::string(result.key()), imprint_of(result)};
}

class archive_writer {
public:
    std::vector<result_name> results;

    explicit archive_writer(std::string path)
        : path_(std::move(path)), file_(open_file(path_, O_WRONLY | O_CREAT | O_EXCL)) {}

    std::uint64_t size() const { return size_; }

    /// Fails if its outputs are not what it says.
    void add(const found_result& found, value_opener& outputs) {
        std::string data;
        found.result.for_each_output([&](const result_output& made) {
            if (made.packed_size) data += outputs.open(found.address_of(made.port))->bytes().view;
        });
        begin_entry(0, found.result.text(), data.size());
        write(data);
        found.result.for_each_output([&](const result_output& made) {
            if (made.packed_size) return;
            const value_address at = found.address_of(made.port);
            add_files(dynamic_cast<stored_file&>(*outputs.open(at)),
                      concat({made.port, made.suffix}));
            outputs.open(at); // It may have been edited meanwhile.
        });
        results.push_back(name_of_result(found.result));
    }

    /// Moves it to `folder`, and returns its name: its digest, a dash and its size.
    std::string finish(const std::string& folder) {
        file_.close(path_);
        std::string name = concat({hash_.text(), "-", size_});
        make_folders(folder);
        rename_path(path_, join(folder, name));
        return name;
    }

private:
    void add_files(const stored_file& value, const std::string& name) {
        const survey files(value);
        for (const survey::entry& one : files.entries) {
            const bool is_file = S_ISREG(one.status.st_mode);
            const auto size = static_cast<std::uint64_t>(is_file ? one.status.st_size : 0);
            begin_entry(one.status.st_mode, name + one.name, size);
            const std::uint64_t end = size_ + size;
            if (is_file)
                files.with_file(one, [&](const descriptor& file) {
                    for_each_chunk(file, value.label,
                                   [&](std::string_view bytes) { write(bytes); });
                });
            if (size_ != end) refuse_changed(files.label_of(one));
        }
    }

    void begin_entry(mode_t mode, std::string_view name, std::uint64_t size) {
        write(concat({mode, " ", name.size(), " ", size, "\n", name}));
    }

    void write(std::string_view bytes) {
        write_all(file_.get(), bytes, path_);
        hash_.add(bytes);
        size_ += bytes.size();
    }

    std::string path_;
    descriptor file_;
    xxh3 hash_;
    std::uint64_t size_ = 0;
};

/// Whether the file is there, and has the digest that its name starts with.
inline bool is_as_named(const std::string& path, std::string_view digest) {
    const descriptor file = try_open(path, O_RDONLY | O_NONBLOCK);
    xxh3 hash;
    if (file) for_each_chunk(file, path, [&](std::string_view bytes) { hash.add(bytes); });
    return file && hash.text() == digest;
}

/// Makes a pack of the results in an archive that are `wanted`. `folder` is the path of the pack.
inline void unpack_archive(std::string_view archive, function_ref<bool(const job_result&)> wanted,
                           const pack_place& pack, const std::string& folder) {
    std::string entries;
    std::string place; // Of the current result's files; empty if it is not wanted.
    make_folders(folder);
    for (std::size_t slot = 0; !archive.empty();) {
        mode_t mode = 0;
        std::size_t name_size = 0;
        std::size_t size = 0;
        if (!parse_all(take_until(archive, ' '), mode) ||
            !parse_all(take_until(archive, ' '), name_size) ||
            !parse_all(take_until(archive, '\n'), size) || name_size > archive.size() ||
            size > archive.size() - name_size)
            fail({"the archive is damaged"});
        const std::string_view name = archive.substr(0, name_size);
        const std::string_view bytes = archive.substr(name_size, size);
        archive.remove_prefix(name_size + size);
        if (mode == 0) {
            const job_result result(name, 0);
            place = wanted(result) ? pack_place{.where = folder}.of_slot(slot) : "";
            if (!place.empty()) entries += pack_entry(pack, slot++, result, bytes);
        } else if (!place.empty()) {
            for (std::string_view rest = name; !rest.empty();)
                check_child_name(take_until(rest, '/'));
            const std::string path = join(place, name);
            make_folders(place);
            if (S_ISDIR(mode))
                make_folders(path, false, mode);
            else
                write_all(
                    open_file(path, O_WRONLY | O_CREAT | O_EXCL, (mode & 0777) | S_IRUSR).get(),
                    bytes, path);
        }
    }
    write_file(join(folder, pack_file), entries);
}

} // namespace stepbind::detail
