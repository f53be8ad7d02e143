// A job's inputs are exactly the values that its key names, from before they are read until its
// result is stored. The jobs of a batch share those that their function cannot change.
#pragma once

#include <stepbind/runtime/cache/watched_value.hpp>
#include <stepbind/runtime/engine/planning/wire_value.hpp>
#include <stepbind/runtime/formats/bundle/excerpt.hpp>
#include <stepbind/runtime/results/latest.hpp>
#include <stepbind/runtime/store/ownership.hpp>

namespace stepbind::detail {

/// Whether a function could change the value, or use it up, through a reference to const.
inline bool is_changeable_while_const(const schema& type) {
    return any_nested(type, [](const schema& nested) {
        const bool is_pointer = nested.kind == kind::optional && !nested.may_be_absent;
        return nested.kind == kind::opaque || is_pointer || is_lazy(nested) ||
               nested.has_own_json || nested.has_mutable_state || nested.is_secret;
    });
}

class job_inputs {
public:
    /// It borrows `arguments`, of which those at `mapped` change from job to job.
    job_inputs(const step_description& step, const std::vector<port_argument>& arguments,
               std::span<const std::size_t> mapped, const store_backend& values, digester& digests)
        : step_(step), arguments_(arguments), values_(values), digests_(digests),
          ports_(step.ports.size()) {
        for (const std::size_t port : mapped) ports_.at(port).is_mapped = true;
        for (std::size_t i = 0; i < ports_.size(); ++i)
            if (!ports_[i].is_mapped && step.ports[i].is_read_only &&
                !is_changeable_while_const(*step.ports[i].type))
                ports_[i].kept.emplace();
    }

    kept_input* kept(std::size_t port) { return ports_[port].kept ? &*ports_[port].kept : nullptr; }

    std::shared_ptr<stored_value> open(std::size_t port) {
        input& one = ports_[port];
        one.watched.clear();
        if (!one.given.is_given()) one.given = value_of(port);
        if (one.given.collection == collection::none) return open_at(port, 0);
        return std::make_shared<gathered_value>([this, port] { return parts_of(port); });
    }

    bool is_mapped(std::size_t port) const { return ports_[port].is_mapped; }

    /// Fails with exit 3 if an input has changed.
    void verify() {
        const std::lock_guard guard(mutex_);
        for_each_port(step_, false, exit_code::bad_input, [&](std::size_t port) {
            input& one = ports_[port];
            for (auto& [i, file] : one.watched)
                file.watch.verify(file.held != nullptr ? *file.held
                                                       : *open_address(one.given.at(i), values_));
            // The parts that were never loaded still showed their shapes.
            for (std::size_t i = 0;
                 any_nested(*step_.ports[port].type, is_lazy) && i < one.given.count; ++i)
                if (const value_address at = one.given.at(i);
                    !at.digest.empty() && !at.packed && !one.watched.contains(i))
                    watched_value(at, *open_address(at, values_), digests_, false);
        });
    }

    /// After a job has failed. If it moved an input to its outputs, the last copy went with those,
    /// and only our descriptor still has it.
    void keep_lost_files(bool durable) const try {
        for (const input& one : ports_)
            for (const auto& [i, watched] : one.watched) {
                const auto* file = dynamic_cast<const stored_file*>(watched.held.get());
                if (file == nullptr || one.given.at(i).is != value_address::form::path ||
                    file->is_folder() || status_of(file->file()).st_nlink > 0 ||
                    exists(file->opened_at()) || !exists(parent_of(file->opened_at())))
                    continue;
                const std::string folder = keep_displaced(
                    file->opened_at(), values_.work_folder(), durable,
                    [&](const std::string& to) { copy_file(file->file(), file->label, to); });
                report({file->label, " was removed during the job, so a copy is kept in ",
                        printable(folder), "; a step must not move or remove its input\n"});
            }
    } catch (const error& cause) {
        report({"an input was removed during the job, and no copy is kept: ", cause.what(), "\n"});
    }

    /// After each job.
    void release() {
        for (input& one : ports_) {
            if (one.kept && one.kept->value.get() != nullptr) continue;
            if (one.kept) one.kept->owners.clear();
            one.watched.clear();
            if (one.is_mapped) one.given = {};
        }
    }

private:
    struct watched_file {
        watched_value watch;
        std::shared_ptr<stored_value> held; ///< Null for one of several, to save descriptors.
    };

    struct input {
        bool is_mapped = false;
        wire_value given;
        std::map<std::size_t, watched_file> watched;
        std::optional<kept_input> kept;
    };

    wire_value value_of(std::size_t port) const {
        const port_argument& given = arguments_[port];
        if (given.addresses.empty() || given.addresses[0].is != value_address::form::outputs)
            return given;
        const value_address& all = given.addresses[0];
        const auto list = std::make_shared<const task_list>(read_latest(values_, all.where).list);
        wire_value made(list, all.name);
        made.collection = given.collection;
        made.has_indices = given.collection != collection::list;
        if (!list->is_complete() || digest_as_seen(step_.ports[port], made) != all.digest)
            refuse_changed(printable(join(all.where, all.name)));
        return made;
    }

    partition parts_of(std::size_t port) {
        const wire_value& given = ports_[port].given;
        partition whole{given.collection};
        whole.parts.reserve(given.count);
        for (std::size_t i = 0; i < given.count; ++i) {
            whole.parts.push_back(part_at(given.at(i), i));
            // Small enough for std::function to need no allocation.
            whole.parts.back().open = [this, its = static_cast<std::uint32_t>(port),
                                       at = static_cast<std::uint32_t>(i)] {
                return open_at(its, at);
            };
        }
        return whole;
    }

    /// Several threads may call this.
    std::shared_ptr<stored_value> open_at(std::size_t port, std::size_t i) {
        input& one = ports_[port];
        value_address at = one.given.at(i);
        const bool is_whole = one.given.collection == collection::none;
        // A part may be opened after the step has changed its working folder.
        if (!is_whole && at.is == value_address::form::path && !at.where.starts_with('/'))
            at.where = join(started_in_, at.where);
        if (!at.fault.empty()) fail(exit_code::bad_input, {at.fault});
        if (at.is_inline()) return open_address(at, values_);
        const std::lock_guard guard(mutex_);
        if (at.packed) return packs_.open(at); // It is a copy, so nothing can change it.

        std::shared_ptr<stored_value> value = open_address(at, values_);
        const bool by_path = hands_out_path(step_.ports[port], at, *value, is_whole);
        if (const auto known = one.watched.find(i); known != one.watched.end())
            known->second.watch.verify(*value);
        else
            one.watched.emplace(
                i, watched_file{{at, *value, digests_, by_path}, is_whole ? value : nullptr});
        if (at.excerpt.empty()) return value;
        return std::make_shared<bundle_excerpt>(std::move(value),
                                                std::make_shared<inline_value>(at.excerpt));
    }

    /// Whether the step may reopen the value by a path that another process could replace
    /// meanwhile.
    static bool hands_out_path(const port_description& port, const value_address& at,
                               stored_value& value, bool whole) {
        auto* file = dynamic_cast<stored_file*>(&value);
        if (file == nullptr) return false;
        if (file->is_folder()) {
            if (!whole) file->forgo_pin(); // There may be more of them than descriptors.
            return !whole || at.is != value_address::form::stored;
        }
        if (port.entries.empty()) return false;
        // A link would move the file's change time, so that everyone had to read it again. That is
        // worth it only for a named value, which others may replace at any time.
        const bool is_named =
            at.is == value_address::form::stored && at.child.empty() && !contains(at.where, '/');
        if (!is_named) file->forgo_pin();
        return !is_named;
    }

    const step_description& step_;
    const std::vector<port_argument>& arguments_;
    const store_backend& values_;
    digester& digests_;
    std::vector<input> ports_;
    std::string started_in_ = working_folder();
    value_opener packs_{values_, digests_};
    std::mutex mutex_;
};

} // namespace stepbind::detail
