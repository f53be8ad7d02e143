// How a running step reaches its checkpoints. runtime/checkpoints/ has the implementation.
#pragma once

#include <stepbind/runtime/store/backend.hpp>
#include <stepbind/step/description.hpp>

namespace stepbind::detail {

class redactor;
struct request;

inline constexpr std::string_view going_on_notice = "going on from its checkpoint";

/// Which checkpoints one call has.
struct checkpoint_place {
    std::string folder{}; ///< A digest of all that decides what the call does.
    std::string run{};    ///< Tells the call, with its retries, from any other.
    std::string task{};   ///< PIPELINE/TASK; empty for a lone step.
    std::string key{};
};

/// A request that has none gets no checkpoints.
struct checkpoint_rules {
    bool force = false;
    bool resume = false;
    std::string called_as{};                      ///< Empty for `sb::run`.
    std::shared_ptr<const store_backend> store{}; ///< Null for the one that the outputs go to.
};

/// The checkpoints of one call. One thread at a time may use it.
class checkpoint_keeper {
public:
    virtual ~checkpoint_keeper() = default;
    virtual void save(value_ref value, const codec_set& codecs, std::string_view imports) = 0;
    /// Rows and parts in the value go on growing in `host`.
    virtual box restore(const schema& type, const codec_set& codecs, step_host& host) = 0;
    /// For when the step's outputs are stored.
    virtual void remove() = 0;
    /// For when they are not: a line for the end of the message, or nothing.
    virtual std::string how_to_go_on() const = 0;
};

class checkpoint_source {
public:
    virtual ~checkpoint_source() = default;
    /// To be called before any input is opened. The result borrows the arguments.
    virtual std::unique_ptr<checkpoint_keeper> open(const step_description& step,
                                                    const request& asked,
                                                    const store_backend& values,
                                                    const redactor& hidden) const = 0;
};

} // namespace stepbind::detail
