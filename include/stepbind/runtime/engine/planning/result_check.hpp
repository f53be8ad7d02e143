// Whether a result that has a job's key will do for it. The key cannot say everything.
#pragma once

#include <stepbind/runtime/cache/cache.hpp>
#include <stepbind/runtime/digests/imports.hpp>

namespace stepbind::detail {

/// For one task's plan. Each answer is empty if all is well.
class result_check {
public:
    /// It borrows `owner`.
    result_check(const step_description& step, std::string_view owner, const store_backend& values,
                 digester& digests)
        : step_(step), owner_(owner), values_(values), digests_(digests), imports_(step, digests) {}

    /// Release 0.2.0 kept no owner, since it had programs share a version's results.
    std::string why_from_other_code(const found_result& made) {
        if (const std::string_view maker = made.result.origin().owner;
            !maker.empty() && maker != owner_)
            return "its result is from the program " + quoted_name(maker);
        const std::optional<result_output> list =
            step_.external.call != nullptr ? made.result.output(imports_output) : std::nullopt;
        if (!list) return {};
        if (const auto known = verdicts_.find(list->digest); known != verdicts_.end())
            return known->second;
        try {
            const std::shared_ptr<stored_value> text =
                open_unchanged(made.address_of(imports_output), values_, digests_);
            return verdicts_[std::string(list->digest)] =
                       imports_.what_changed(import_list::parse(text->bytes().view));
        } catch (const error&) {
            return "what it imported cannot be checked";
        }
    }

    /// For a packed output, the pack's checksum has shown that it is as it was made.
    std::string why_outputs_are_invalid(const found_result& made) const {
        for (const port_description& port : step_.ports) {
            if (!is_output(port.role)) continue;
            const std::optional<result_output> output = made.result.output(port.name);
            if (output && output->packed_size) continue;
            try {
                if (!output) return port.label() + " is missing";
                const value_address at = made.address_of(port.name);
                const bool is_there = at.is == value_address::form::result
                                          ? exists(result_path(values_, at.where))
                                          : find_value(values_, at.where) != nullptr;
                if (!is_there) return port.label() + " is missing";
                if (digests_.identify(*open_address(at, values_)).digest != at.digest)
                    return port.label() + " was changed";
            } catch (const error&) {
                return port.label() + " is unreadable";
            }
        }
        return {};
    }

private:
    const step_description& step_;
    std::string_view owner_;
    const store_backend& values_;
    digester& digests_;
    import_check imports_;
    std::map<std::string, std::string, std::less<>> verdicts_; ///< By the digest of the list.
};

} // namespace stepbind::detail
