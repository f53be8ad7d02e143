// Taking the digest of a stored value: its extension, and the names, execute bits and content of
// its files. A file is read only if its metadata does not show it to be one that was read before.
#pragma once

#include <stepbind/runtime/digests/remembered.hpp>
#include <stepbind/runtime/digests/survey.hpp>
#include <stepbind/runtime/store/backend.hpp>
#include <stepbind/runtime/store/packed_value.hpp>

#include <set>

namespace stepbind::detail {

struct stamped_digest {
    std::string digest;
    /// A hash of the files' metadata. While that is unchanged, `digest` holds. May be empty.
    std::string stamp{};
};

/// The digest of a value that is one file, whose bytes have this `hash`.
inline std::string digest_of_file(std::string_view suffix, std::string_view hash,
                                  bool is_runnable) {
    return digest({suffix, "", hash, is_runnable ? "runnable" : ""}).text();
}

/// Several threads may use one.
class digester final : public listener_factory {
public:
    remembered_digests remembered;

    digester(const store_backend& values, std::string_view pipeline, digest_trust trusted)
        : remembered(concat({values.existing_work_folder(), "/digests/", pipeline}), trusted) {}

    stamped_digest identify(stored_value& value) { return identify_as(value, source::anyone); }
    stamped_digest identify(stored_value& value, const survey& files) {
        return combine(value, files, source::anyone);
    }

    /// For a value that this process has just written, or has identified and then linked. Both move
    /// a file's change time, so only its other metadata is looked at.
    std::string digest_of_own(stored_value& value) {
        return identify_as(value, source::own).digest;
    }

    /// Remembers the digests of a value that this process has just committed, so that the next run
    /// need not read it.
    void remember_committed(stored_value& value) {
        const auto* file = dynamic_cast<const stored_file*>(&value);
        if (file == nullptr) return;
        const survey files(*file);
        if (!files.is_heavy()) return;
        const std::lock_guard guard(mutex_);
        for (const auto& [name, status] : files.entries)
            if (const file_digest seen = remembered.of_seen(status);
                seen.is_watched && settle(status))
                remembered.note_watched(status, seen.text);
    }

    /// The stamp of a value that is known, without reading it, to have the digest `expected`.
    std::string stamp_of(stored_value& value, const std::string& expected) {
        const stamped_digest found = identify_as(value, source::memory);
        return found.digest == expected ? found.stamp : std::string();
    }

    /// Visits each file of a value that it has identified, with the hash of that file's bytes.
    void for_each_file(stored_value& value,
                       function_ref<void(std::string_view path, std::string_view hash)> visit) {
        const survey files(dynamic_cast<const stored_file&>(value));
        const bool heavy = files.is_heavy();
        const std::lock_guard guard(mutex_);
        for (const auto& one : files.entries) {
            if (!S_ISREG(one.status.st_mode)) continue;
            file_digest found = remembered.of_seen(one.status);
            if (found.text.empty()) found = content_of(files, one, source::anyone, heavy);
            visit(std::string_view(one.name).substr(one.name.empty() ? 0 : 1), found.text);
        }
    }

    /// Whether some value with this digest was seen with a file that not everyone may read.
    bool was_private(const std::string& digest) {
        const std::lock_guard guard(mutex_);
        return private_.contains(digest);
    }

    bool saw_private() const { return !private_.empty(); }

    std::unique_ptr<write_listener> listen() override { return std::make_unique<listener>(*this); }

private:
    enum class source { anyone, own, memory };

    class listener final : public write_listener {
    public:
        explicit listener(digester& owner) : owner_(owner) {}
        void add(std::string_view bytes) override { hash_.add(bytes); }
        void finish(const descriptor& file) override {
            const std::lock_guard guard(owner_.mutex_);
            owner_.remembered.note_seen(status_of(file), {hash_.text(), has_telling_times(file)});
        }

    private:
        digester& owner_;
        xxh3 hash_;
    };

    stamped_digest identify_as(stored_value& value, source from) {
        if (const auto* file = dynamic_cast<const stored_file*>(&value))
            return combine(value, survey(*file), from);
        // The same as it would have as a file.
        if (const auto* packed = dynamic_cast<const packed_value*>(&value))
            return {digest_of_file(suffix_of(value.inner_format, value.format),
                                   xxh3().add(packed->content).text(), false)};
        return {digest({"object", value.lasting_id()}).text()};
    }

    stamped_digest combine(const stored_value& value, const survey& files, source from) {
        const bool heavy = files.is_heavy();
        const std::lock_guard guard(mutex_);
        digest whole({suffix_of(value.inner_format, value.format)});
        bool stamped = true;
        for (const auto& one : files.entries) {
            whole.add({one.name});
            if (!S_ISREG(one.status.st_mode)) {
                whole.add({"folder"});
                continue;
            }
            const file_digest found = content_of(files, one, from, heavy);
            whole.add({found.text, (one.status.st_mode & 0111) != 0 ? "runnable" : ""});
            stamped = stamped && found.is_watched;
        }
        const auto is_private = [](const auto& one) { return (one.status.st_mode & 044) != 044; };
        if (std::any_of(files.entries.begin(), files.entries.end(), is_private))
            private_.insert(whole.text());
        return {whole.text(), stamped ? files.changes() : std::string()};
    }

    file_digest content_of(const survey& files, const survey::entry& one, source from, bool heavy) {
        file_digest found =
            from == source::own && heavy ? remembered.of_seen(one.status) : file_digest();
        if (found.text.empty()) found = remembered.of_unchanged(one.status, heavy);
        if (!found.text.empty() || from == source::memory) return found;
        files.with_file(one, [&](const descriptor& file) {
            const std::string label = files.label_of(one);
            found.is_watched =
                heavy && (from == source::own || settle(one.status)) && expose_mapped_writes(file);
            found.text = hash_file(file, label, from == source::own);
            const file_status after = status_of(file);
            if (edit_stamp(after) != edit_stamp(one.status)) refuse_changed(label);
            if (changed_at(after) != changed_at(one.status)) found.is_watched = false;
        });
        if (found.is_watched && from == source::anyone)
            remembered.note_watched(one.status, found.text);
        remembered.note_seen(one.status, found);
        return found;
    }

    /// Mapping is faster than reading, but only safe for a file that nobody will cut short.
    static std::string hash_file(const descriptor& file, std::string_view label, bool may_map) {
        xxh3 hash;
        const auto add = [&](std::string_view bytes) { hash.add(bytes); };
        may_map ? for_each_mapped_chunk(file, label, add) : for_each_chunk(file, label, add);
        return hash.text();
    }

    std::mutex mutex_;
    std::set<std::string> private_;
};

} // namespace stepbind::detail
