// A store that is still found after a step has changed its working folder.
#pragma once

#include <stepbind/runtime/store/directory_backend.hpp>

namespace stepbind::detail {

/// It may borrow `values`.
inline std::shared_ptr<const store_backend> anchored(const store_backend& values) {
    if (values.keeps_files() && !values.address().starts_with('/'))
        return std::make_shared<directory_backend>(absolute(values.address()));
    return {std::shared_ptr<void>(), &values};
}

} // namespace stepbind::detail
