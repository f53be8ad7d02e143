#!/usr/bin/env python3
"""g++ with little optimisation, for the tests that build as a user would.

They compile the same code from many folders, in commands that also link or that read standard
input. ccache can share none of that, so it is given the preprocessed text, which has no paths.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# The first one on the path may be a link to this file.
FOUND = filter(None, (shutil.which("g++", path=folder) for folder in os.get_exec_path()))
GXX = next(path for path in FOUND if not Path(path).samefile(__file__))
# So that CMake's and Meson's builds of every type share one runtime.
ONE_BUILD_TYPE = ["-UNDEBUG", "-U_GLIBCXX_ASSERTIONS", "-D_FILE_OFFSET_BITS=64"]
FOR_CODE = ("-std", "-fPI", "-ffunction-sections", "-fdata-sections", "-fmerge-constants")


def call(*words, **options):
    if code := subprocess.run(words, check=False, **options).returncode:
        sys.exit(code)


def compile_to(target, source, flags):
    """Every flag reaches the preprocessor, so a wrong path or macro fails as it would for g++."""
    # A user's runtime is always optimised. Otherwise its sections alone come near GNU ld's limit.
    is_runtime = source.endswith("_runtime.cpp")
    level = "-O1" if is_runtime else "-O0"
    if is_runtime:
        flags = [flag.replace("gnu++", "c++") for flag in flags] + ONE_BUILD_TYPE
    with tempfile.TemporaryDirectory() as folder:
        call(GXX, *flags, level, "-g0", "-E", "-P", source, "-o", f"{folder}/source.ii")
        for_code = sorted(flag for flag in flags if flag.startswith(FOR_CODE))
        call("ccache", GXX, *for_code, level, "-w", "-c", "source.ii", "-o", target, cwd=folder)


def main(words):
    sources = [word for word in words if word == "-" or word.endswith(".cpp")]
    if len(sources) != 1 or {"-E", "-v", "-fsyntax-only"} & {*words}:
        return call(GXX, *words)
    (source,) = sources
    if "-o" not in words:
        words += ["-o", f"{Path(source).stem}.o" if "-c" in words else "a.out"]
    at = words.index("-o")
    output = words[at + 1]
    flags = [word for word in words[:at] + words[at + 2 :] if word not in (source, "-c")]
    if "-c" in words:
        return compile_to(Path(output).absolute(), source, flags)
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/program.o"
        compile_to(program, source, [flag for flag in flags if not flag.endswith(".o")])
        return call(GXX, *(program if word == source else word for word in words))


main(sys.argv[1:])
