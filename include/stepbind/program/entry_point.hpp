// What a program offers on its command line, as plain data.
#pragma once

#include <stepbind/graph/description.hpp>
#include <stepbind/step/runtime_api.hpp>

namespace stepbind::detail {

/// A step or a pipeline that was passed to `run_cli`. It has one of the two ways to describe it.
struct entry_point {
    std::string_view name;
    std::string_view doc;
    const void* object = nullptr;
    step_description (*describe_step)(const void*) = nullptr;
    pipeline_description (*describe_pipeline)(const void*, std::size_t only_task) = nullptr;

    bool is_step() const { return describe_step != nullptr; }
};

/// A kind of store that `--store SCHEME://...` reaches.
struct store_scheme {
    std::string_view prefix;
    std::shared_ptr<const store_backend> (*open)(const std::string& rest) = nullptr;
};

struct program_items {
    std::span<const entry_point> entries;
    std::span<const store_scheme> schemes;
};

} // namespace stepbind::detail
