// The libFuzzer entry for every target. tests/fuzz/run chooses one with STEPBIND_FUZZ_TARGET.
#include "opt_in_targets.hpp"

namespace {

fuzz::target chosen() {
    for (const std::vector<fuzz::target>& group : {fuzz::targets(), fuzz::opt_in_targets()})
        for (const fuzz::target& one : group)
            if (one.name == stepbind::detail::environment("STEPBIND_FUZZ_TARGET")) return one;
    throw std::invalid_argument("STEPBIND_FUZZ_TARGET names no target");
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
    const std::string corpus = stepbind::detail::environment("STEPBIND_FUZZ_CORPUS");
    const fuzz::target target = chosen();
    for (int count = 0; const std::string& seed : target.seeds)
        if (!corpus.empty())
            stepbind::detail::write_file(corpus + "/seed-" + std::to_string(count++), seed);
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    static const fuzz::target target = chosen();
    fuzz::allow_refusal([&] { target.run({data, size}); });
    return 0;
}
// NOLINTEND(readability-identifier-naming)
