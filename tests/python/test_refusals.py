"""One mistake gives one short error, with its sentence and the user's line."""

import functools
import os
import re
import shlex
from pathlib import Path

import pytest
from refusals import CASES, COMMAND_CASES, DISCARDED, GRAPH, PRELUDE, REFLECTION_CASES
from support import ROOT, run

# .ci/other_compilers sets this to a C++26 compiler with its flags.
NEWEST = os.environ.get("STEPBIND_CXX26")
COMPILERS = [NEWEST] if NEWEST else ["g++ -std=c++20", "clang++-19 -std=c++20"]
WAYS = [
    pytest.param(
        f"{words} {mode}",
        id=f"{Path(words.split()[0]).name}-{'compiled' if mode else 'header-only'}",
        marks=[] if mode else [pytest.mark.slow],
    )
    for words in COMPILERS
    for mode in ("-DSTEPBIND_COMPILED", "")
]
ALL_CASES = CASES + (REFLECTION_CASES if NEWEST else [])
MISTAKE = re.compile("«(.*?)[|](.*?)»")


@pytest.fixture(scope="module")
def prepare(tmp_path_factory):
    @functools.cache
    def words_for(way):
        """The words that check a file, after a precompiled prelude."""
        words = [*shlex.split(way), f"-I{ROOT}/include"]
        prelude = tmp_path_factory.mktemp("prelude") / "prelude.hpp"
        prelude.write_text(PRELUDE + ("#include <stepbind/reflect.hpp>\n" if NEWEST else ""))
        is_clang = "clang" in words[0]
        extra = ["-fpch-instantiate-templates"] if is_clang else []
        precompiled = f"{prelude}.{'pch' if is_clang else 'gch'}"
        run(*words, *extra, "-x", "c++-header", prelude, "-o", precompiled)
        return [*words, "-include", prelude, "-fsyntax-only"]

    return words_for


@pytest.fixture(params=WAYS)
def compiler(request, prepare):
    return prepare(request.param)


def groups_of(cases):
    """Starting the compiler takes most of the time. It reports one sentence only once in a file."""
    groups = []
    for case in cases:
        fitting = (
            group
            for group in groups
            if len(group) < 8
            and not any(case[0] in other or other in case[0] for other, _ in group)
        )
        if (group := next(fitting, None)) is None:
            groups.append(group := [])
        group.append(case)
    return groups


def mistakes():
    for way in WAYS:
        for number, group in enumerate(groups_of(ALL_CASES)):
            # The mode changes no check, and g++ takes long over the runtime. clang tries them all.
            if not (way.id == "g++-header-only" and number % 4):
                yield pytest.param(*way.values, group, id=f"{way.id}-{number}", marks=way.marks)


@pytest.mark.parametrize(("way", "group"), list(mistakes()))
def test_each_mistake_is_one_error(prepare, way, group):
    lines = [MISTAKE.sub(r"\1", code).replace("\n", " ") for _, code in group]
    Path("mistakes.cpp").write_text(
        "".join(f"namespace case{i} {{ {line} }}\n" for i, line in enumerate(lines))
    )
    short = ["-fno-caret-diagnostics" if "clang" in way else "-fno-diagnostics-show-caret"]
    output = run(*prepare(way), *short, "mistakes.cpp", code=1).stderr
    for line, (sentence, _) in enumerate(group, start=1):
        assert f"stepbind: {sentence}" in output.replace('\\"', '"').replace("\\'", "'")
        assert f"mistakes.cpp:{line}:" in output, sentence
    assert output.count("error:") == len(group), output
    # With the source and a caret under each, that is about 30 lines for one mistake.
    starts = [i for i, line in enumerate(output.splitlines()) if "error:" in line]
    gaps = [b - a for a, b in zip([0, *starts], [*starts, len(output.splitlines())], strict=True)]
    assert max(gaps) <= 15, output


@pytest.mark.parametrize("way", [way for way in WAYS if not way.marks])
def test_a_mistake_in_a_commands_words_has_its_sentence(prepare, way):
    """It is in a value, so clang gives the sentence in pieces. It and g++ 16 may add an error."""
    lines = [MISTAKE.sub(r"\1", code) for _, code in COMMAND_CASES]
    Path("words.cpp").write_text(
        "".join(f"namespace case{i} {{ {line} }}\n" for i, line in enumerate(lines))
    )
    output = run(*prepare(way), "words.cpp", code=1).stderr
    joined = re.sub(r'"}, fixed_string<\d+>{"', "", output).replace('\\"', '"').replace("\\'", "'")
    for line, (sentence, _) in enumerate(COMMAND_CASES, start=1):
        assert f"stepbind: {sentence}" in joined
        assert f"words.cpp:{line}:" in output, sentence
    assert output.count("error:") <= len(lines) * (2 if NEWEST or "clang" in way else 1), output


def test_every_twin_compiles(compiler):
    twins = [MISTAKE.sub(r"\2", code) for _, code in ALL_CASES + COMMAND_CASES]
    Path("twins.cpp").write_text(
        "".join(f"namespace twin{i} {{\n{code}\n}}\n" for i, code in enumerate(twins))
    )
    run(*compiler, "twins.cpp")


def test_discarding_a_changed_copy_is_a_warning(compiler):
    lines = [f"void discard{i}() {{ {code}; }}" for i, code in enumerate(DISCARDED)]
    Path("unused.cpp").write_text("\n".join(lines).join([GRAPH.replace("\n", " "), "\n"]))
    output = run(*compiler, "unused.cpp").stderr
    warned = re.findall(r"unused\.cpp:(\d+):\d+: warning: ignoring return", output)
    assert [int(line) for line in warned] == list(range(1, len(DISCARDED) + 1)), output


@pytest.mark.parametrize("words", COMPILERS, ids=lambda words: Path(words.split()[0]).name)
def test_types_are_told_apart_under_ubsan(words):
    """There g++ cannot compare most addresses at compile time."""
    words = [*shlex.split(words), "-DSTEPBIND_COMPILED", f"-I{ROOT}/include", "-fsyntax-only"]
    sentence, code = next(case for case in CASES if "another type of that name" in case[0])
    for side, exit_code in ((r"\1", 1), (r"\2", 0)):
        Path("ubsan.cpp").write_text(PRELUDE + MISTAKE.sub(side, code))
        output = run(*words, "-fsanitize=undefined", "ubsan.cpp", code=exit_code).stderr
        assert (output.count("error:"), sentence in output) == (exit_code, exit_code == 1), output
