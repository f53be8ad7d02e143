#!/usr/bin/env bash
# Runs clang-tidy on all the C++ code. .ci/run installs what it needs.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tests/tools/setup.sh
source tests/tools/setup.sh

arrow=$(echo "$(python_environment peers)"/lib/python*/site-packages/pyarrow/include)
mapfile -t flags < <(echo "-I$arrow $(pkg-config --cflags-only-I eigen3 opencv4 hdf5)" | xargs -n 1 | sed 's/^-I/-isystem/')
mkdir -p build
# Most of the time goes to the standard headers, so the unit tests are read as one file.
tracked 'tests/*_test.cpp' 'tests/support/*.cpp' ':!*/runtime.cpp' |
    sed "s|.*|#include \"$PWD/&\" // NOLINT(bugprone-suspicious-include)|" >build/unit_tests.cpp
# clang 19 cannot parse C++26 reflection, and a pinned program may not be edited to suit a linter.
{
    echo tests/support/runtime.cpp # It has both halves.
    echo build/unit_tests.cpp
    tracked '*.cpp' | grep -Ev 'reflect|^tests/.*_test.cpp|^include/|^tests/(support|released)/'
} | xargs -P 2 -I {} clang-tidy-19 --quiet {} -- -std=c++20 -Iinclude -DSTEPBIND_COMPILED \
    -DSTEPBIND_TESTS='""' "${flags[@]}"
