// Saving a step's outputs, ready to be committed.
#pragma once

#include <stepbind/runtime/os/parallel.hpp>
#include <stepbind/runtime/run/destinations.hpp>
#include <stepbind/runtime/run/exchange.hpp>
#include <stepbind/runtime/run/parameters.hpp>

namespace stepbind::detail {

constexpr bool is_metrics(const schema& type) { return without_optional(type).is_metrics; }

/// Whether an output's value is printed, rather than its path.
constexpr bool is_brief(const schema& type) {
    return is_scalar(without_optional(type)) || is_metrics(type);
}

/// Whether such a value is present, and short enough to print.
inline bool is_printed(const document& brief) { return brief && brief.text().size() <= 4096; }

/// Empty if the port's own format will do.
inline std::string wanted_format(const port_description& port, const value_address& to) {
    return to.is == value_address::form::path
               ? file_formats.wanted_at(to.where, *port.type, port.codecs)
               : "";
}

/// The format of an `sb::file` shows only once it is made.
inline void check_extension(const value_address& to, std::string_view inner_format,
                            std::string_view format) {
    if (to.is == value_address::form::path && (misleads(format_of(to.where), format) ||
                                               misleads(inner_format_of(to.where), inner_format)))
        fail(exit_code::usage,
             {"a ", suffix_of(inner_format, format), " file cannot be saved as ", cite(to.where)});
}

class output_saver {
public:
    output_saver(const step_description& step, const request& asked, const destinations& targets,
                 std::span<const void* const> results)
        : step_(step), asked_(asked), targets_(targets), results_(results),
          saved_(step.ports.size()) {}

    /// Stages every output.
    std::vector<saved_output> save_all() {
        save_side_by_side();

        targets_.for_each([&](std::size_t i) {
            const port_description& port = step_.ports[i];
            if (saved_[i].failure) std::rethrow_exception(saved_[i].failure);
            if (asked_.hooks != nullptr) return;
            transaction* const target = targets_.of(i);
            if (target == nullptr || (is_brief(*port.type) && is_plain(*port.type)))
                saved_[i].value = to_document(value_at(i));
            if (asked_.check_returned != nullptr && target == nullptr)
                asked_.check_returned(port, saved_[i].value);
            if (target == nullptr) return;

            saved_[i].staged.type = describe_type(*port.type, port.codecs, direction::save);
            saved_[i].where = target->assign(asked_.ports[i].addresses[0].where, saved_[i].staged);
        });
        return std::move(saved_);
    }

private:
    value_ref value_at(std::size_t i) const {
        return {step_.ports[i].type, results_[i - (step_.ports.size() - results_.size())]};
    }

    void save_one(std::size_t i) noexcept {
        try {
            enforce_rules(step_.ports[i], value_at(i));
            transaction* const target = targets_.of(i);
            if (target == nullptr) return;
            const value_address& to = asked_.ports[i].addresses[0];
            const std::unique_ptr<value_writer> out = target->create();
            out->index = to.index;
            saver(file_formats, step_.ports[i].codecs)
                .save(value_at(i), *out, wanted_format(step_.ports[i], to));
            check_extension(to, out->inner_format, out->format);
            saved_[i].staged = out->close();
            saved_[i].shape = shape_of(value_at(i));
            saved_[i].format = out->format;
            saved_[i].name = own_name_of(value_at(i));
        } catch (...) {
            saved_[i].failure = std::current_exception();
        }
    }

    /// Large arrays get a thread each. Users' codecs never do, as they may not expect one.
    void save_side_by_side() {
        const auto is_large = [&](std::size_t i) {
            const port_description& port = step_.ports[i];
            return port.entries.empty() && is_array(*port.type) &&
                   array_in(value_at(i)).bytes().size() >= std::size_t{8} << 20;
        };
        std::vector<std::size_t> here;
        std::vector<std::size_t> aside;
        bool first_large = true;
        targets_.for_each([&](std::size_t i) {
            (is_large(i) && !std::exchange(first_large, false) ? aside : here).push_back(i);
        });
        in_parallel(1 + aside.size(), [&](std::size_t thread) {
            if (thread > 0) return save_one(aside[thread - 1]);
            for (const std::size_t i : here) save_one(i);
        });
    }

    const step_description& step_;
    const request& asked_;
    const destinations& targets_;
    std::span<const void* const> results_; ///< One for each output.
    std::vector<saved_output> saved_;
};

} // namespace stepbind::detail
