// What a running step can ask of its surroundings.
#pragma once

#include <stepbind/step/format_choice.hpp>
#include <stepbind/values/partitioned.hpp>
#include <stepbind/values/rows.hpp>
#include <stepbind/values/run_status.hpp>
#include <stepbind/values/secret.hpp>
#include <stepbind/values/tensor.hpp>

#include <filesystem>

namespace stepbind {
namespace detail {

/// The callbacks through which a context reaches the store and the terminal.
class step_host {
public:
    virtual ~step_host() = default;
    virtual void progress(std::size_t done, std::size_t total, std::string_view note) = 0;
    virtual bool stop_requested() = 0;
    virtual std::string scratch() = 0;
    virtual raw_tensor allocate(dtype type, extents shape) = 0;
    virtual partition stage_parts(const schema& part_type) = 0;
    /// Null if the rows are to stay in memory.
    virtual std::shared_ptr<row_store> stage_rows(const schema& type) = 0;
    virtual const run_status& status() = 0;
    /// Where a Python step is to put the report of what it imported; null if nobody asks.
    virtual std::string* import_report() = 0;
    /// `imports` is such a report, of what the step has imported so far.
    virtual void checkpoint(value_ref value, const codec_set& codecs, std::string_view imports) = 0;
    /// Empty if there is none.
    virtual box restore(const schema& type, const codec_set& codecs) = 0;
};

/// For a value that is no port's. `what` is what the sentence calls it.
constexpr sentence check_storable(std::string_view what, const schema& type, codec_entries codecs,
                                  direction way) {
    const sentence why =
        holds_secret(type)
            ? sentence() << "holds an sb::secret, which is never stored; leave it out"
            : first_of(
                  {find_unchosen_json(type, codecs, way), find_missing_codec(type, codecs, way)});
    return why.empty() ? why : sentence() << "stepbind: the " << what << " " << why.view();
}

/// A checkpoint is saved and loaded again, whichever of the two a call does.
template <class T, class... Codecs>
inline constexpr sentence checkpoint_verdict = [] {
    for (const direction way : {direction::save, direction::load})
        if (const sentence why =
                check_storable("checkpoint", schema_of<T>, codec_table<T, Codecs...>, way);
            !why.empty())
            return why;
    return sentence();
}();

} // namespace detail

/// To get a context, make `sb::context&` your function's first parameter. It needs no port. Its
/// members may be called from several threads. A default-constructed context is for calling the
/// function directly: it reports nowhere, never asks to stop, keeps no checkpoint, and allocates in
/// memory.
class context {
public:
    context() = default;
    explicit context(detail::step_host& host) : host_(&host) {}

    /// Shows that `done` of `total` units are finished. Cheap enough to call in a loop.
    void progress(std::integral auto done, std::integral auto total, std::string_view note = {}) {
        if (host_ != nullptr)
            host_->progress(static_cast<std::size_t>(done), static_cast<std::size_t>(total), note);
    }

    /// Whether SIGINT or SIGTERM has come. Once a step has asked, the first such signal no longer
    /// ends the process: the function should tidy up or save a checkpoint, and then return or
    /// throw. No output is then stored.
    bool stop_requested() { return host_ != nullptr && host_->stop_requested(); }

    /// An empty folder that is removed when the step ends.
    std::filesystem::path scratch() {
        if (host_ == nullptr)
            detail::fail({"this context has no scratch folder; call the step through sb::run"});
        return host_->scratch();
    }

    /// A tensor of zeros that already lives in the store, so that returning it copies nothing.
    template <class T>
    tensor<T> allocate(std::vector<std::size_t> shape) {
        if (host_ == nullptr) return tensor<T>(std::move(shape));
        tensor<T> made;
        core_of<detail::raw_tensor>(made) = host_->allocate(detail::dtype_of<T>, std::move(shape));
        return made;
    }

    /// An empty partitioned value that stores each part as it is added.
    template <class T>
    partitioned<T> parts() {
        partitioned<T> made;
        if (host_ != nullptr)
            core_of<detail::partition>(made) = host_->stage_parts(detail::schema_of<T>);
        return made;
    }

    /// An empty table that stores each row as it is added.
    template <class T>
    stepbind::rows<T> rows() {
        stepbind::rows<T> made;
        using store = std::shared_ptr<detail::row_store>;
        if (store staged =
                host_ != nullptr ? host_->stage_rows(detail::schema_of<decltype(made)>) : nullptr)
            core_of<store>(made) = std::move(staged);
        return made;
    }

    /// Saves the step's state in place of its last checkpoint, whole or not at all, trying `codecs`
    /// first. All of a step's checkpoints have one type.
    template <class T, class... Codecs>
    void checkpoint([[maybe_unused]] const T& state, [[maybe_unused]] const Codecs&... codecs) {
        if constexpr (detail::accepted<detail::checkpoint_verdict<T, Codecs...>>::value)
            if (host_ != nullptr)
                host_->checkpoint(detail::ref_to(state), codec_set_of<T>(codecs...), {});
    }

    /// The latest checkpoint that the same code saved for the same inputs, if this call may go on
    /// from it.
    template <class T, class... Codecs>
    std::optional<T> restore([[maybe_unused]] const Codecs&... codecs) {
        if constexpr (detail::accepted<detail::checkpoint_verdict<T, Codecs...>>::value)
            if (host_ != nullptr)
                if (detail::box found =
                        host_->restore(detail::schema_of<T>, codec_set_of<T>(codecs...));
                    found.get() != nullptr)
                    return std::optional<T>(std::in_place, detail::unbox<T>(std::move(found)));
        return std::nullopt;
    }

    /// For the library's own use.
    friend detail::step_host& host_of(context& self) { return *self.host_; }

private:
    template <class T, class... Codecs>
    static detail::codec_set codec_set_of(const Codecs&... codecs) {
        return {detail::codec_table<T, Codecs...>, {&codecs...}, detail::extras_of<Codecs...>()};
    }

    template <class Core, class Typed>
    static Core& core_of(Typed& typed) {
        return detail::as<Core>(detail::schema_of<Typed>.data(&typed));
    }

    detail::step_host* host_ = nullptr;
};

} // namespace stepbind
