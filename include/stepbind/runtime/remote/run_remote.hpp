// The remote of a run, which goes on without it if it is out of reach.
#pragma once

#include <stepbind/runtime/remote/remote_store.hpp>

namespace stepbind::detail {

class run_remote {
public:
    /// It borrows `pipeline`.
    run_remote(std::string address, const store_backend& values, bool is_dry,
               std::string_view pipeline)
        : store_(std::move(address), values, is_dry), pipeline_(pipeline) {}

    /// If `use` fails, this warns that the run goes on `without` something. It then leaves the
    /// remote alone for some minutes, so that each task need not wait for it in turn.
    bool attempt(std::string_view without, function_ref<void(remote_store&)> use) try {
        if (clock::now() < next_try_) return false;
        use(store_);
        return true;
    } catch (const error& cause) {
        if (signal_flags.stop == 0)
            report({pipeline_, ": warning: ", without, ": ", cause.what(), "\n"});
        next_try_ = clock::now() + std::chrono::minutes(10);
        return false;
    }

private:
    using clock = std::chrono::steady_clock;

    remote_store store_;
    std::string_view pipeline_;
    clock::time_point next_try_ = clock::time_point::min();
};

} // namespace stepbind::detail
