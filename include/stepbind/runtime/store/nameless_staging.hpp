// Staging for values that never get names in a store.
#pragma once

#include <stepbind/runtime/store/staging.hpp>

namespace stepbind::detail {

class nameless_staging : public file_staging {
public:
    explicit nameless_staging(const std::string& root, bool durable = false,
                              bool makes_links = false)
        : file_staging(root, durable, makes_links) {}

    using file_staging::folder;
    using file_staging::path_of;

    std::string assign(const std::string&, const staged_value&) final { return {}; }
    void remove(const std::string&) final {}
    void prepare() final {}
    void commit() final {}
};

} // namespace stepbind::detail
