// What a program offers on its command line, as plain data.
#pragma once

#include <stepbind/graph/description.hpp>
#include <stepbind/step/runtime_api.hpp>

namespace stepbind::detail {

/// A step or a pipeline that was passed to `run_cli`.
struct entry_point {
    std::string_view name;
    std::string_view doc;
    bool is_step = false;
    const void* object = nullptr;
    std::size_t object_size = 0;
    pipeline_description (*describe)(const void* object, std::size_t only_task,
                                     const format_extras&) = nullptr;
    format_extras extras{};

    /// With `only_task`, a pipeline's has nothing but that task's step.
    pipeline_description graph(std::size_t only_task = every_task) const {
        return describe(object, only_task, extras);
    }
};

/// A kind of store that `--store SCHEME://...` reaches.
struct store_scheme {
    std::string_view prefix;
    std::shared_ptr<const store_backend> (*open)(const std::string& rest) = nullptr;
};

struct program_items {
    std::span<const entry_point> entries;
    std::span<const store_scheme> schemes;
    const engine_tables* engine = nullptr; ///< Null unless one of the entries is a pipeline.
    /// The runtime must not name `step_call_marker` itself, or it would seem to call a step.
    const void* call_marker = nullptr;
};

} // namespace stepbind::detail
