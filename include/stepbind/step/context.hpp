// What a running step can ask of its surroundings.
#pragma once

#include <stepbind/values/partitioned.hpp>
#include <stepbind/values/rows.hpp>
#include <stepbind/values/run_status.hpp>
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
};

} // namespace detail

/// To get a context, make `sb::context&` your function's first parameter. It needs no port. Its
/// members may be called from several threads. A default-constructed context is for calling the
/// function directly: it reports nowhere, never asks to stop, and allocates in memory.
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
    /// ends the process: the function should tidy up and return or throw. Nothing is then stored.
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

    /// For the binding, which passes it to a function that takes one.
    friend const run_status& status_in(context& self) { return self.host_->status(); }
    friend std::string* import_report_in(context& self) { return self.host_->import_report(); }

private:
    template <class Core, class Typed>
    static Core& core_of(Typed& typed) {
        return detail::as<Core>(detail::schema_of<Typed>.data(&typed));
    }

    detail::step_host* host_ = nullptr;
};

} // namespace stepbind
