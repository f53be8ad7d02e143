// A job's result, and the receipt that is stored beside its outputs to record it.
// These structs are stored as JSON, so their fields' names are part of the formats of the store and
// of the cache.
#pragma once

#include <stepbind/runtime/digests/digest.hpp>
#include <stepbind/runtime/formats/json/structs.hpp>
#include <stepbind/runtime/run/request.hpp>

#include <chrono>
#include <map>

namespace stepbind::detail {

/// All that decides a job's result, as digests.
struct job_signature {
    std::string code{};
    std::map<std::string, std::string> ports{}; ///< Each input and parameter.
    std::string after{};                        ///< Which runs of its `.after` tasks it follows.

    std::string key() const {
        digest all({code, after});
        for (const auto& [port, given] : ports) all.add({port, given});
        return all.text();
    }
};

struct output_receipt {
    std::string digest{};
    std::string suffix{}; ///< Of its file's name.
    extents shape{};
    std::string location{};
    std::optional<std::string> name{}; ///< What the step called its `sb::file` or `sb::directory`.
};

struct job_result {
    job_signature signature{};
    std::map<std::string, output_receipt> outputs{};
    std::string run{};    ///< Tells the run that made it from any other.
    std::string reason{}; ///< Why it ran; empty if the result was moved or copied here.
    double started = 0;   ///< In seconds since 1970.
    double seconds = 0;
    std::optional<std::string> label{}; ///< What its element is called, if not by its position.
    /// Release 0.2.0 kept them if an input loaded with doubt. Such a result is never reused.
    std::optional<std::vector<std::string>> warnings{};
};

/// At most one of `result`, `failed` and `signature` is set. None is, if the job has not run.
struct receipt {
    std::optional<job_result> result{};
    std::optional<bool> failed{};        ///< Its job failed, was stopped or is still running.
    std::optional<document> signature{}; ///< Release 0.1.0 wrote it, with digests of another kind.
    std::optional<std::string> label{};  ///< Of the element that failed.
};

/// A result, and where its outputs are: under a key of the store, or in a folder of the cache.
struct placed_result {
    job_result result;
    std::string place;
    value_address::form is = value_address::form::key;

    value_address address_of(std::string_view port) const {
        const auto found = result.outputs.find(std::string(port));
        if (found == result.outputs.end())
            fail(exit_code::bad_input, {"output `", port, "` is missing"});
        const output_receipt& made = found->second;
        return {.is = is,
                .where =
                    concat({place, "/", port, is == value_address::form::path ? made.suffix : ""}),
                .shape = made.shape,
                .location = made.location,
                .digest = made.digest,
                .name = std::string(port)};
    }

    /// The same for one of a map's results, among which a file keeps its own name.
    value_address element_address(std::string_view port) const {
        value_address at = address_of(port);
        const std::optional<std::string>& own = result.outputs.at(std::string(port)).name;
        at.is_renamed = own.has_value();
        at.name = own.value_or(at.name);
        at.label = result.label.value_or("");
        return at;
    }
};

inline double seconds_since_1970() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch())
        .count();
}

/// `place` is the prefix of a job's values' keys.
inline std::string receipt_key(std::string_view place) { return concat({place, "/_receipt"}); }

inline void stage_receipt(const receipt& made, std::string_view place, transaction& changes) {
    stage_value(changes, receipt_key(place), [&](value_writer& out) {
        out.format = "json";
        write_json(ref_to(made), out);
    });
}

inline receipt read_receipt(const store_backend& values, std::string_view place) {
    try {
        const std::shared_ptr<stored_value> value = find_value(values, receipt_key(place));
        return value != nullptr ? parse_json_as<receipt>(value->bytes().view) : receipt();
    } catch (const error&) {
        return {}; // A damaged receipt only means that the job runs again.
    }
}

/// Replaces the receipt at `place` with one that says "failed", so that its outputs are not reused.
inline void withdraw_result(const store_backend& values, std::string_view place, bool durable,
                            const std::string& label) {
    const std::unique_ptr<transaction> changes = values.begin(durable);
    stage_receipt({.failed = true, .label = label}, place, *changes);
    changes->prepare();
    changes->commit();
}

/// The results in the receipts that are among these keys of a store.
inline std::vector<placed_result> standing_results(const store_backend& values,
                                                   std::span<const std::string> keys) {
    std::vector<placed_result> found;
    for (const std::string& key : keys)
        if (const std::string place = parent_of(key); key == receipt_key(place))
            if (receipt made = read_receipt(values, place); made.result)
                found.push_back({std::move(*made.result), place});
    return found;
}

} // namespace stepbind::detail
