// The libFuzzer entry for every target. tests/fuzz/run chooses one with STEPBIND_FUZZ_TARGET.
#include "targets.hpp"

namespace {

const fuzz::target& chosen() {
    static const std::vector<fuzz::target> all = fuzz::targets();
    for (const fuzz::target& one : all)
        if (one.name == stepbind::detail::environment("STEPBIND_FUZZ_TARGET")) return one;
    throw std::invalid_argument("STEPBIND_FUZZ_TARGET names no target");
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
    const std::string corpus = stepbind::detail::environment("STEPBIND_FUZZ_CORPUS");
    for (int count = 0; const std::string& seed : chosen().seeds)
        if (!corpus.empty())
            stepbind::detail::write_file(corpus + "/seed-" + std::to_string(count++), seed);
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    static const fuzz::target& target = chosen();
    fuzz::allow_refusal([&] { target.run({data, size}); });
    return 0;
}
// NOLINTEND(readability-identifier-naming)
