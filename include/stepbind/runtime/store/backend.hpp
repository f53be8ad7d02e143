// The interface that every store implements.
#pragma once

#include <stepbind/runtime/formats/value_writer.hpp>
#include <stepbind/runtime/os/posix.hpp>

#include <mutex>

namespace stepbind::detail {

/// A value has a plain name. What a pipeline keeps for its tasks has one with slashes.
constexpr bool is_store_name(std::string_view name) {
    if (name.empty() || name.ends_with('/')) return false;
    while (!name.empty()) {
        const std::string_view segment = take_until(name, '/');
        if (segment.empty() || segment.starts_with('.') || contains(segment, '\0')) return false;
    }
    return true;
}

inline void check_store_name(std::string_view name) {
    if (!is_store_name(name)) fail({cite(name), " is not a name in a store"});
}

/// Sees the bytes of one file as they are written.
class write_listener {
public:
    virtual ~write_listener() = default;
    virtual void add(std::string_view bytes) = 0;
    virtual void finish(const descriptor& file) = 0;
};

/// Gives a listener for each new file. Several threads may call it.
class listener_factory {
public:
    virtual ~listener_factory() = default;
    virtual std::unique_ptr<write_listener> listen() = 0;
};

/// Values that become visible together, on `commit`, or not at all.
class transaction {
public:
    /// If set, it is shown the bytes of each file as they are written, to hash them without reading
    /// them back.
    listener_factory* listeners = nullptr;

    virtual ~transaction() = default;
    /// Starts a value that has no name yet. Several threads may call this.
    virtual std::unique_ptr<value_writer> create() = 0;
    /// A tensor of zeros, which a writer of this transaction can later store without a copy.
    virtual raw_tensor allocate(dtype type, extents shape) = 0;
    /// Arranges for `commit` to store `value` under `name`. Returns what messages should call it.
    virtual std::string assign(const std::string& name, const staged_value& value) = 0;
    /// Arranges for `commit` to take `name` away from its value, if it has one.
    virtual void remove(const std::string& name) = 0;
    /// Fails now if a value that is a folder could not be committed.
    virtual void expect_folder() {}
    /// Does the slow part of the work, none of which is visible yet.
    virtual void prepare() = 0;
    virtual void commit() = 0;
};

/// Commits one value, which `fill` writes. Returns what messages should call it.
inline std::string commit_value(transaction& changes, const std::string& name,
                                function_ref<void(value_writer&)> fill, const document& type = {}) {
    const std::unique_ptr<value_writer> out = changes.create();
    fill(*out);
    staged_value staged = out->close();
    staged.type = type;
    std::string where = changes.assign(name, staged);
    changes.prepare();
    changes.commit();
    return where;
}

/// Opens the value that has a name; null if there is none.
using finder = function_ref<std::shared_ptr<stored_value>(const std::string& name)>;

/// What stands behind an `sb::store`.
class store_backend {
public:
    virtual ~store_backend() = default;
    /// Calls `visit`, perhaps more than once, with a finder that sees one state of the store.
    virtual void read(function_ref<void(finder)> visit) const = 0;
    /// The plain names, or those with slashes.
    virtual std::vector<std::string> names(bool between_tasks) const = 0;
    /// The names that start with `prefix`, which is a task's `pipeline/task/`.
    virtual std::vector<std::string> names_under(const std::string& prefix) const = 0;
    /// With `durable`, a commit is on disk when it returns.
    virtual std::unique_ptr<transaction> begin(bool durable) const = 0;
    /// Takes each name away from its value, and returns how many had one. Whoever has such a value
    /// open can still read it.
    virtual std::size_t remove(std::span<const std::string> names, bool durable) const = 0;
    /// The paths of the files that storing `name` would take away. With `any_extension`, all
    /// that have that stem, such as NAME.nii.gz, which removing `name` takes too.
    virtual std::vector<std::string> files_in_the_way(const std::string& /*name*/,
                                                      bool /*any_extension*/) const {
        return {};
    }
    /// The pipeline that saved the value of this name as its output, if nobody has changed it
    /// since. Nothing if the store has no note of that.
    virtual std::optional<std::string> publisher_of(const std::string& /*name*/) const {
        return {};
    }
    /// The digest of the results that were last saved under this name, or empty if something else
    /// was. Nothing if the store has no note of that.
    virtual std::optional<std::string> results_under(const std::string& /*name*/) const {
        return {};
    }
    /// Takes a name away from its value, which is kept. The notice says that it `is_now` something.
    virtual void set_aside(const std::string& name, std::string_view is_now) const {
        remove({&name, 1}, true);
        report({name, " ", is_now, ", and has lost its name\n"});
    }
    /// Whether its values are plain files. Those of any other store are immutable, and may hold
    /// their own partition index.
    virtual bool keeps_files() const = 0;
    /// What `--store` takes to reach it.
    virtual std::string address() const = 0;
    /// A folder on this machine for logs, locks and scratch files.
    virtual std::string work_folder() const = 0;
    /// The same path, for reading: the store is not created.
    virtual std::string existing_work_folder() const = 0;
    /// The location that values written from here get; empty if all machines see them alike.
    virtual std::string location() const = 0;

    /// Keeps what a loaded value points into alive for as long as this object.
    void keep(std::shared_ptr<void> owner) const {
        const std::lock_guard guard(mutex_);
        kept_.push_back(std::move(owner));
    }

private:
    mutable std::mutex mutex_;
    mutable std::vector<std::shared_ptr<void>> kept_;
};

inline std::shared_ptr<stored_value> find_value(const store_backend& values,
                                                const std::string& name) {
    std::shared_ptr<stored_value> found;
    values.read([&](finder find) { found = find(name); });
    return found;
}

/// Why `name` cannot be loaded, with what could.
inline std::string not_in_store(const store_backend& values, std::string_view name) {
    constexpr std::size_t most = 30;
    const std::vector<std::string> names = values.names(false);
    std::string held;
    for (std::size_t i = 0; i < names.size() && i < most; ++i)
        append_item(held, {printable(names[i], "")});
    if (names.size() > most) append(held, {" and ", names.size() - most, " more"});
    return concat({"no value `", printable(name, ""), "` in ", values.address(), ", which holds ",
                   held.empty() ? "nothing" : held});
}

} // namespace stepbind::detail
