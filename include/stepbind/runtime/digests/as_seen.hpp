// What a value's digest is at a port, which may see more of it than its content.
#pragma once

#include <stepbind/runtime/digests/digest.hpp>
#include <stepbind/runtime/run/request.hpp>

namespace stepbind::detail {

/// Adds the options that a value is read with to its digest.
inline std::string digest_as_read(const port_description& port, const value_address& at,
                                  const std::string& seen) {
    const std::string options = port.codecs.extras.reading.options + at.reading.options;
    return options.empty() ? seen : digest({seen, "read", options}).text();
}

/// The digest of all that a step can see of one value at `port`.
inline std::string digest_as_seen(const port_description& port, const value_address& at) {
    if (port.is_secret && at.where != "null") return digest({"secret"}).text();
    if (at.is_inline()) return digest({"inline", at.where}).text();
    // Only a codec can ask for a value's path.
    std::string seen =
        port.entries.empty() || at.name.empty() ? at.digest : digest({at.digest, at.name}).text();
    // Hive folder names become columns, so hash them too.
    if (contains(at.child, '/')) seen = digest({seen, "in", parent_of(at.child)}).text();
    return digest_as_read(port, at, seen);
}

} // namespace stepbind::detail
