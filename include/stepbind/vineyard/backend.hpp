// A Vineyard daemon behind the store interface.
#pragma once

#include <stepbind/runtime/digests/xxh3.hpp>
#include <stepbind/vineyard/runtime_api.hpp>
#include <stepbind/vineyard/transaction.hpp>

#include <thread>

namespace stepbind::detail::vineyard {

class backend final : public store_backend {
public:
    explicit backend(std::string socket)
        : socket_(socket.empty() ? environment("VINEYARD_IPC_SOCKET") : std::move(socket)) {}

    void read(function_ref<void(finder)> visit) const override {
        const auto deadline = std::chrono::steady_clock::now() + patience();
        for (;; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
            named_ids seen;
            visit([&](const std::string& name) -> std::shared_ptr<stored_value> {
                const std::optional<object_id> id =
                    seen.emplace_back(name, daemon()->get_name(name)).second;
                return id ? stored_object::open(daemon(), *id) : nullptr;
            });
            const std::string unsettled = unsettled_name(*daemon(), seen);
            if (unsettled.empty()) return;
            if (std::chrono::steady_clock::now() > deadline)
                fail(exit_code::bad_input,
                     {"`", unsettled,
                      "` was saved together with other values, which are not all "
                      "there yet; if the step that saves it was killed, run it again"});
        }
    }
    std::vector<std::string> names(bool between_tasks) const override {
        std::vector<std::string> names = daemon()->names();
        std::erase_if(
            names, [&](const std::string& name) { return contains(name, '/') != between_tasks; });
        return names;
    }
    std::unique_ptr<transaction> begin(bool /*durable*/) const override {
        return std::make_unique<object_transaction>(daemon());
    }
    std::vector<std::string> names_under(const std::string& prefix) const override {
        std::vector<std::string> names = daemon()->names();
        std::erase_if(names, [&](const std::string& name) { return !name.starts_with(prefix); });
        return names;
    }
    /// Only the names go, since Vineyard would free the objects under their readers.
    std::size_t remove(std::span<const std::string> names, bool /*durable*/) const override {
        std::size_t removed = 0;
        for (const std::string& name : names) {
            check_store_name(name);
            if (!daemon()->get_name(name)) continue;
            daemon()->drop_name(name);
            ++removed;
        }
        return removed;
    }
    bool keeps_files() const override { return false; }
    std::string address() const override { return concat({scheme, socket_}); }
    std::string location() const override { return concat({daemon()->instance()}); }
    std::string work_folder() const override {
        return join(temporary_root("vineyard"), xxh3().add(socket_).text());
    }
    std::string existing_work_folder() const override { return work_folder(); }

private:
    static std::chrono::milliseconds patience() {
        const std::string setting = environment("STEPBIND_VINEYARD_TIMEOUT");
        try {
            return std::chrono::milliseconds(
                setting.empty() ? 60'000 : count_of(time_parser(setting).duration(), 1, 1000));
        } catch (...) {
            rethrow_at({"STEPBIND_VINEYARD_TIMEOUT"});
        }
    }

    std::shared_ptr<client> daemon() const {
        const std::lock_guard guard(mutex_);
        if (daemon_ == nullptr)
            daemon_ = std::make_shared<client>(connection::open(socket_, patience()));
        return daemon_;
    }

    std::string socket_;
    mutable std::mutex mutex_;
    mutable std::shared_ptr<client> daemon_; ///< Null until first used.
};

} // namespace stepbind::detail::vineyard
