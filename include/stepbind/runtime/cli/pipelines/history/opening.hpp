// The history that a command's `--store`, `--cache` and `--remote` name.
#pragma once

#include <stepbind/runtime/cli/pipelines/options.hpp>
#include <stepbind/runtime/engine/history/history.hpp>

namespace stepbind::detail {

inline constexpr option listing_options[] = {store_option, cache_option, remote_option, {"json"}};

struct opened_history {
    const std::shared_ptr<const store_backend> values;
    const std::unique_ptr<remote_store> remote;
    const history all;

    /// Only a command that `writes` to the store creates it. With `--to`, it stays just as it is.
    opened_history(const program& self, const arguments& given, bool writes = false) try
        : values(self.open_store(given)),
          remote(given.has("remote") ? std::make_unique<remote_store>(
                                           given.value("remote"), *values,
                                           given.has("to") || (!writes && !is_writable(*values)))
                                     : nullptr),
          all(*values, cache_settings_of(given).folder, remote.get()) {
        if (!all.cache.empty() && !exists(all.cache))
            report({"the cache ", printable(all.cache), " does not exist\n"});
        if (remote != nullptr && remote->files().empty())
            report({"the remote ", remote->transfers.shown(), " has no runs yet\n"});
    } catch (const error& cause) {
        restate(code_or(cause, exit_code::bad_input), {cause.what()});
    }

private:
    static bool is_writable(const store_backend& values) {
        return ::access(values.existing_work_folder().c_str(), W_OK) == 0;
    }
};

} // namespace stepbind::detail
