// What stepbind asks of a Vineyard daemon: blobs, objects and names.
#pragma once

#include <stepbind/vineyard/connection.hpp>

#include <map>
#include <mutex>

namespace stepbind::detail::vineyard {

using object_id = std::uint64_t;

inline constexpr object_id empty_blob = object_id{1} << 63;

constexpr bool is_blob(object_id id) { return id >= empty_blob; }

/// Messages have ids as numbers, and metadata as text.
inline std::string spell_id(object_id id) { return "o" + zero_padded(id, 16, 16); }

inline object_id parse_id(std::string_view text) {
    object_id id = 0;
    if (text.size() != 17 ||
        std::from_chars(text.data() + 1, text.data() + 17, id, 16).ptr != text.data() + 17)
        fail({"the Vineyard object has a malformed id, ", cite(text)});
    return id;
}

/// A range of the daemon's shared memory.
struct blob {
    object_id id = empty_blob;
    int file = -1;
    off_t offset = 0;
    std::size_t size = 0;

    /// Maps only this range, with MAP_PRIVATE or MAP_SHARED among `flags`.
    owned_bytes map(int flags, void* over = nullptr) const {
        if (size == 0) return {"", zeroed_memory(0)};
        const auto lead = static_cast<std::size_t>(offset % ::sysconf(_SC_PAGESIZE));
        void* const start = ::mmap(over, lead + size, PROT_READ | PROT_WRITE, flags | MAP_NORESERVE,
                                   file, offset - static_cast<off_t>(lead));
        if (start == MAP_FAILED) fail_to("map", "Vineyard's memory");
        return {{static_cast<const char*>(start) + lead, size},
                over == nullptr ? own_mapping(start, lead + size) : nullptr};
    }

    /// Faster than a mapping, and a full /dev/shm is an error rather than SIGBUS.
    void fill(std::string_view bytes) const {
        for (off_t at = offset; !bytes.empty();) {
            const ssize_t written =
                retrying([&] { return ::pwrite(file, bytes.data(), bytes.size(), at); });
            if (written < 0) fail_to("write", "Vineyard's memory");
            bytes.remove_prefix(static_cast<std::size_t>(written));
            at += written;
        }
    }
};

/// Several threads may share one.
class client {
public:
    explicit client(connection opened) : connection_(std::move(opened)) {
        instance_ =
            ask("register",
                {{"version", "0.24.2"}, {"store_type", "Normal"}, {"session_id", 0}})["instance_id"]
                .natural();
    }

    std::uint64_t instance() const { return instance_; }

    blob create_blob(std::size_t size) {
        if (size == 0) return {};
        const std::lock_guard guard(mutex_);
        const document reply = ask("create_buffer", {{"size", size}});
        if (reply["fd"].text() != "-1")
            files_[reply["fd"].text()] = connection_.receive_descriptor();
        const blob made = blob_in(reply["created"]);
        if (made.size < size) fail({"the Vineyard daemon gave less memory than was asked for"});
        return made;
    }

    blob get_blob(object_id id) {
        if (id == empty_blob) return {};
        const std::lock_guard guard(mutex_);
        const document reply = ask("get_buffers", {{"0", id}, {"num", 1}, {"unsafe", false}});
        for (const document& name : reply["fds"].items())
            files_[name.text()] = connection_.receive_descriptor();
        if (!reply["0"]) fail({"the blob ", spell_id(id), " is gone from the Vineyard daemon"});
        return blob_in(reply["0"]);
    }

    void seal(object_id id) {
        if (id != empty_blob) ask("seal", {{"object_id", id}});
    }

    object_id create_object(document meta) {
        meta.add("transient", true);
        meta.add("instance_id", instance_);
        if (!meta["nbytes"]) meta.add("nbytes", 0);
        return ask("create_data", {{"content", meta}})["id"].natural();
    }

    /// An object's metadata, with that of its members inside; null if it is gone.
    document get_object(object_id id) {
        return ask("get_data", {{"id", document::list({id})},
                                {"sync_remote", true},
                                {"wait", false}})["content"][spell_id(id)];
    }

    /// Has the daemon copy another instance's object here.
    object_id migrate(object_id id) {
        return ask("migrate_object", {{"object_id", id}})["object_id"].natural();
    }
    void persist(object_id id) { ask("persist", {{"id", id}}); }

    /// Leaves an object's members, except for blobs that nothing else uses.
    void remove(object_id id) {
        if (is_blob(id))
            ask("drop_buffer", {{"id", id}});
        else
            ask("del_data", {{"id", document::list({id})},
                             {"force", false},
                             {"deep", false},
                             {"fastpath", false},
                             {"memory_trim", false}});
    }

    void put_name(object_id id, std::string_view name) {
        ask("put_name", {{"object_id", id}, {"name", name}});
    }

    void drop_name(std::string_view name) { ask("drop_name", {{"name", name}}); }

    std::optional<object_id> get_name(std::string_view name) {
        constexpr std::string_view does_not_exist = "12";
        const document reply = ask("get_name", {{"name", name}, {"wait", false}}, does_not_exist);
        return reply["code"] ? std::nullopt : std::optional(reply["object_id"].natural());
    }

    std::vector<std::string> names() {
        const document reply =
            ask("list_name", {{"pattern", "*"}, {"regex", false}, {"limit", INT32_MAX}});
        std::vector<std::string> all;
        for (const document& entry : reply["names"].items()) all.push_back(entry.key());
        return all;
    }

private:
    document ask(std::string_view name, std::initializer_list<document::entry> fields,
                 std::string_view expected_code = {}) {
        const std::lock_guard guard(mutex_);
        document reply = connection_.exchange(name, document::object(fields));
        if (reply["code"] && reply["code"].text() != expected_code)
            fail({"the Vineyard daemon ",
                  reply["code"].text() == "41" ? "is full" : concat({"refused ", name}), ": ",
                  printable(reply["message"].text().substr(0, 400))});
        return reply;
    }

    blob blob_in(const document& payload) const {
        const std::uint64_t offset = payload["data_offset"].natural();
        const std::uint64_t size = payload["data_size"].natural();
        if (size == 0) return {};
        const auto file = files_.find(payload["store_fd"].text());
        const auto limit =
            file == files_.end() ? 0 : static_cast<std::uint64_t>(status_of(file->second).st_size);
        if (offset > limit || size > limit - offset)
            fail({"the Vineyard daemon gave a blob outside its memory"});
        return {payload["object_id"].natural(), file->second.get(), static_cast<off_t>(offset),
                size};
    }

    std::recursive_mutex mutex_;
    connection connection_;
    std::map<std::string, descriptor> files_; ///< By the daemon's own numbers for them.
    std::uint64_t instance_ = 0;
};

} // namespace stepbind::detail::vineyard
