// The record that each run of a pipeline leaves. It is stored as JSON, so its fields' names are
// part of the store's format.
#pragma once

#include <stepbind/runtime/formats/free_json.hpp>
#include <stepbind/types/schema_of.hpp>

#include <chrono>
#include <map>

namespace stepbind::detail {

struct task_record {
    std::string name{};
    std::string outcome{};
    double seconds = 0;
    std::size_t jobs = 0;
    std::size_t jobs_run = 0;
    std::size_t attempts = 0;
    std::optional<std::string> failure{}; ///< What happened to the first job that failed.
};

struct run_record {
    unsigned version = 1;
    std::string pipeline{};
    std::chrono::sys_seconds started{};
    double seconds = 0;
    std::string outcome{};
    std::map<std::string, std::string> labels{};
    document parameters{document::form::object};
    std::map<std::string, std::string> inputs{}; ///< Each one's path or name.
    std::vector<task_record> tasks{};
};

} // namespace stepbind::detail
