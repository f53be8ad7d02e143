// The runtime's implementation of a running step's `sb::context`.
#pragma once

#include <stepbind/runtime/os/progress.hpp>
#include <stepbind/runtime/os/signals.hpp>
#include <stepbind/runtime/run/outputs.hpp>
#include <stepbind/runtime/run/redactor.hpp>

namespace stepbind::detail {

class request_host final : public step_host {
public:
    /// `checkpoints` may be null.
    request_host(const step_description& step, const request& asked, const destinations& targets,
                 const redactor& hidden, checkpoint_keeper* checkpoints)
        : step_(step), asked_(asked), targets_(targets), hidden_(hidden),
          checkpoints_(checkpoints) {}

    void progress(std::size_t done, std::size_t total, std::string_view note) override {
        const std::lock_guard guard(mutex_);
        const std::string shown = hidden_.hide(note);
        if (!asked_.quiet) progress_.update(step_.name, done, total, shown);
        if (asked_.hooks != nullptr) asked_.hooks->progress(done, total, shown);
    }

    const run_status& status() override { return asked_.status; }

    std::string* import_report() override {
        return asked_.hooks != nullptr ? &asked_.hooks->import_report : nullptr;
    }

    void checkpoint(value_ref value, const codec_set& codecs, std::string_view imports) override {
        const std::lock_guard guard(checkpoint_mutex_);
        require_checkpoint_type(*value.type);
        if (checkpoints_ != nullptr) checkpoints_->save(value, codecs, imports);
    }

    box restore(const schema& type, const codec_set& codecs) override {
        const std::lock_guard guard(checkpoint_mutex_);
        require_checkpoint_type(type);
        return checkpoints_ != nullptr ? checkpoints_->restore(type, codecs, *this) : box();
    }

    bool stop_requested() override {
        signal_flags.listening = true;
        return signal_flags.stop != 0;
    }

    std::string scratch() override {
        const std::lock_guard guard(mutex_);
        if (scratch_ == nullptr) scratch_ = temporary_workspace();
        return scratch_->path();
    }

    raw_tensor allocate(dtype type, extents shape) override {
        const std::size_t port = likely_port([&](const schema& nested) {
            return nested.kind == kind::tensor && nested.number == type;
        });
        if (port == step_.ports.size()) return raw_tensor::zeros(type, std::move(shape));
        try {
            return targets_.of(port)->allocate(type, std::move(shape));
        } catch (...) {
            rethrow_at(exit_code::not_stored, {step_.ports[port].label()});
        }
    }

    partition stage_parts(const schema& part_type) override {
        const std::size_t port = likely_port([&](const schema& nested) {
            return nested.kind == kind::partitioned && same_type(*nested.element, part_type);
        });
        partition whole;
        if (port == step_.ports.size()) return whole;
        enable_loading(loader(file_formats, step_.ports[port].codecs, kept_), whole, part_type, "");
        whole.stage = [this, port](value_ref value, const extents& index) {
            const port_description& info = step_.ports[port];
            try {
                const std::unique_ptr<value_writer> out = targets_.of(port)->create();
                out->index = index;
                saver(file_formats, info.codecs).save(value, *out);
                staged_value staged = out->close();
                return part{.open = std::move(staged.open),
                            .staged_as = std::string(saved_format(*value.type, info.entries))};
            } catch (...) {
                rethrow_at(exit_code::not_stored, {info.label()});
            }
        };
        return whole;
    }

    std::shared_ptr<row_store> stage_rows(const schema& type) override {
        const std::lock_guard guard(mutex_);
        const auto matches = [&](const schema& nested) { return same_type(nested, type); };
        // Several outputs of one type are mostly made in their order.
        std::size_t port = likely_port(matches, next_rows_port_);
        if (port == step_.ports.size()) port = likely_port(matches);
        if (port == step_.ports.size()) return nullptr;
        next_rows_port_ = port + 1;
        const port_description& info = step_.ports[port];
        const value_address& to = asked_.ports[port].addresses[0];
        try {
            return info.codecs.extras.rows->stage(
                type, info.codecs, [this, port] { return targets_.of(port)->create(); },
                same_type(without_optional(*info.type), type) ? wanted_format(info, to) : "",
                info.label());
        } catch (...) {
            rethrow_at(exit_code::not_stored, {info.label()});
        }
    }

private:
    /// Otherwise the mistake would show only when a long run is to go on.
    void require_checkpoint_type(const schema& type) {
        if (const schema* const first = std::exchange(checkpoint_type_, &type);
            first != nullptr && !same_type(*first, type))
            fail(exit_code::usage,
                 {"its checkpoint is a ", name_of(*first), " in one call and a ", name_of(type),
                  " in another; ",
                  "give ctx.checkpoint and ctx.restore one type, such as a std::variant"});
    }

    /// Which output a value is for shows only once the function returns. If this guess is wrong,
    /// saving copies it.
    std::size_t likely_port(function_ref<bool(const schema&)> matches,
                            std::size_t first = 0) const {
        std::size_t i = first;
        while (i < step_.ports.size() &&
               !(is_output(step_.ports[i].role) && targets_.of(i) != nullptr &&
                 any_nested(*step_.ports[i].type, matches)))
            ++i;
        return i;
    }

    const step_description& step_;
    const request& asked_;
    const destinations& targets_;
    const redactor& hidden_;
    checkpoint_keeper* checkpoints_;
    const schema* checkpoint_type_ = nullptr;
    std::mutex checkpoint_mutex_;
    std::mutex mutex_;
    progress_display progress_;
    std::shared_ptr<workspace> scratch_;
    keepalive kept_;
    std::size_t next_rows_port_ = 0;
};

} // namespace stepbind::detail
