#include "functions.hpp"

namespace {

// A call to it has no relocation, since it shares a section with its caller.
[[gnu::noinline]] int inner(int x) { return x * 501; }

} // namespace

int from_archive(int x) { return inner(x) + 502; }
