"""One mistake gives one short error, with its sentence and the user's line."""

import os
import re
import shlex
from pathlib import Path

import pytest
from refusals import CASES, PRELUDE, REFLECTION_CASES
from support import ROOT, run

# .ci/run sets this to a C++26 compiler with its flags.
NEWEST = os.environ.get("STEPBIND_CXX26")
COMPILERS = [NEWEST] if NEWEST else ["g++ -std=c++20", "clang++-19 -std=c++20"]
ALL_CASES = CASES + (REFLECTION_CASES if NEWEST else [])
MISTAKE = re.compile("«(.*?)[|](.*?)»")


@pytest.fixture(scope="module", params=COMPILERS, ids=lambda words: Path(words.split()[0]).name)
def compiler(request, tmp_path_factory):
    """The words that check a file, after a precompiled prelude."""
    words = [*shlex.split(request.param), f"-I{ROOT}/include"]
    prelude = tmp_path_factory.mktemp("prelude") / "prelude.hpp"
    prelude.write_text(PRELUDE + ("#include <stepbind/reflect.hpp>\n" if NEWEST else ""))
    is_clang = "clang" in words[0]
    extra = ["-fpch-instantiate-templates"] if is_clang else []
    run(
        *words,
        *extra,
        "-x",
        "c++-header",
        prelude,
        "-o",
        f"{prelude}.{'pch' if is_clang else 'gch'}",
    )
    return [*words, "-include", prelude, "-fsyntax-only"]


@pytest.mark.parametrize(("sentence", "code"), ALL_CASES, ids=[case[0][:70] for case in ALL_CASES])
def test_a_mistake_is_one_error(compiler, sentence, code):
    Path("mistake.cpp").write_text(MISTAKE.sub(r"\1", code))
    output = run(*compiler, "mistake.cpp", code=1).stderr
    assert f"stepbind: {sentence}" in output.replace('\\"', '"').replace("\\'", "'")
    assert output.count("error:") == 1, output
    assert len(output.splitlines()) <= 30, output
    assert re.search(r"mistake\.cpp:\d+:", output)


def test_every_twin_compiles(compiler):
    twins = [MISTAKE.sub(r"\2", code) for _, code in ALL_CASES]
    Path("twins.cpp").write_text(
        "".join(f"namespace twin{i} {{\n{code}\n}}\n" for i, code in enumerate(twins))
    )
    run(*compiler, "twins.cpp")
