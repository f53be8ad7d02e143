// The options that several commands share.
#pragma once

#include <stepbind/runtime/cli/arguments.hpp>

namespace stepbind::detail {

inline constexpr std::string_view default_store = "stepbind-store";

inline constexpr option store_option{"store", "DIR",
                                     "where values are kept (default stepbind-store)"};
inline constexpr option out_option{"out", "PORT=PATH", "write an output to this path instead",
                                   option::count::for_each_key};
inline constexpr option params_option{"params", "FILE", "read parameters from a JSON object"};
inline constexpr option read_option{"read", "PORT.OPTION=VALUE",
                                    "say how to read an input's file, as in rows.missing=?",
                                    option::count::for_each_key};
inline constexpr option no_sync_option{"no-sync", "", "do not wait for the disk"};
inline constexpr option overwrite_option{
    "overwrite", "", "let an output replace an input, or whatever is at its --out path"};
inline constexpr option force_option{"force", "", "use no earlier result or checkpoint"};
inline constexpr option resume_option{
    "resume", "", "use the results and checkpoints of steps that are not pure too"};
inline constexpr option cache_option{"cache", "DIR",
                                     "share pure steps' results, and runs, through this folder"};
inline constexpr option cache_size_option{"cache-size", "SIZE",
                                          "the most that the cache may hold (default 10G)"};
inline constexpr option remote_option{"remote", "REMOTE",
                                      "share results and runs through this rclone remote"};
inline constexpr option rehash_option{"rehash", "", "read every file, even if it looks unchanged"};
inline constexpr option label_option{"label", "KEY=VALUE", "add a label to the run's record",
                                     option::count::for_each_key};

inline void refuse_force_with_resume(const arguments& given) {
    if (given.has("force") && given.has("resume"))
        bad_usage({"--force and --resume do not go together"});
}

} // namespace stepbind::detail
