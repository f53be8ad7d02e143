// What a job leaves beside its outputs, so that a later run can tell whether they still stand.
// These structs are stored as JSON, so their fields' names are part of the store's format.
#pragma once

#include <stepbind/core/on_demand.hpp>
#include <stepbind/runtime/formats/json/structs.hpp>
#include <stepbind/runtime/store/backend.hpp>

#include <map>

namespace stepbind::detail {

/// All that decides a job's result, as digests.
struct job_signature {
    std::string code{};
    std::map<std::string, std::string> ports{}; ///< Each input and parameter.
    std::string after{};                        ///< The runs of the tasks that it is ordered after.
    std::string run{};                          ///< Which run planned it.

    friend bool operator==(const job_signature&, const job_signature&) = default;
};

struct output_receipt {
    std::string fingerprint{};
    extents shape{};
    std::string location{};
};

/// It has a `signature`, or `failed`, or nothing for a job that has not run.
struct receipt {
    std::optional<job_signature> signature{};
    std::optional<std::map<std::string, output_receipt>> outputs{};
    std::optional<bool> failed{};

    /// Null if the job did not make that output.
    const output_receipt* find_output(std::string_view port) const {
        const std::string name(port);
        return outputs && outputs->contains(name) ? &outputs->at(name) : nullptr;
    }
};

template <class = on_demand>
std::string receipt_key(std::string_view job_key) {
    return concat({job_key, "/_receipt"});
}

template <class = on_demand>
void write_receipt(const receipt& made, value_writer& out) {
    out.format = "json";
    write_json(ref_to(made), out);
}

template <class = on_demand>
receipt read_receipt(const store_backend& values, std::string_view job_key) {
    try {
        const std::shared_ptr<stored_value> value = find_value(values, receipt_key(job_key));
        return value != nullptr ? parse_json_as<receipt>(value->bytes().view) : receipt();
    } catch (const error&) {
        return {}; // A damaged receipt only means that the job runs again.
    }
}

} // namespace stepbind::detail
