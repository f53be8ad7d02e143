"""With stepbind::incremental, an edit reruns the steps that can reach it, and never too few."""

import functools
import os
import random
import re
import shutil
from pathlib import Path

import pytest
from incremental import HEADERS, LINKING, RUNTIME, SECTIONS, Project
from support import ROOT, penguins_csv, run

TRAPS = sorted((ROOT / "tests/incremental").iterdir())
PENGUINS = [ROOT / "examples/penguins/penguins.cpp"]
USUAL = "g++ -O2"


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """A project that has been built and run once, for the tests to copy."""

    @functools.cache
    def make(example, toolchain):
        sources, *words = {
            "traps": (TRAPS, "all"),
            "penguins": (PENGUINS, "tune", "--penguins", penguins_csv(), "--epochs", 20),
        }[example]
        project = Project(tmp_path_factory.mktemp(example), sources, toolchain, *words).build()
        assert project.explanation() == ""
        project.run()
        return project

    return lambda example, toolchain=USUAL: make(example, toolchain).copy("project")


# ---- The example

NEW_STEP = """
std::string longest(std::vector<std::string> names, const std::map<std::string, double>& weights) {
    std::sort(names.begin(), names.end());
    return names.at(0) + " weighs " + std::to_string(weights.at(names[0]) * 0.75);
}
constexpr auto extra = sb::step<"extra">(longest,
    sb::in<"names">, sb::in<"weights">, sb::out<"name">);
"""


@pytest.mark.parametrize("toolchain", ["g++ -O0", "g++ -O2", "clang++-19 -O0", "clang++-19 -O2"])
def test_an_edit_to_the_penguins_reruns_the_steps_that_it_reaches(first_run, toolchain):
    project = first_run("penguins", toolchain)
    edit = functools.partial(project.edit, "penguins.cpp")
    text = (project.folder / "penguins.cpp").read_text()
    deal = text[text.index("struct Split {") : text.index("Model fit(")]
    edit(deal, "")
    edit("constexpr auto clean =", f"// A comment.\n{deal}{NEW_STEP}constexpr auto clean =")
    edit("clean, split, train, choose, evaluate,", "evaluate, extra, choose, train, split, clean,")
    assert project.build().run() == {}

    edit('"true/said"', '"is/said"')
    assert project.build().run() == {"evaluate": "its code changed"}

    edit("score /= total", "score *= 1 / total")
    assert {*project.build().run()} == {"train-0", "train-1", "train-2", "choose", "evaluate"}
    assert project.outputs() == project.forced_outputs()


# ---- Each kind of edit

START_UP = "every task"

EDITS = {
    "a comment": ("arithmetic.cpp", "int plain(", "// A comment.\n\nint plain(", set()),
    "a body": ("arithmetic.cpp", "x + 119", "x - 119", {"plain"}),
    "a helper": ("arithmetic.cpp", "x * 101", "x * 999", {"first_user", "second_user"}),
    "a string": ("arithmetic.cpp", "ends in 122", "ends in 123", {"text"}),
    "a double": ("arithmetic.cpp", "123.25", "123.75", {"real"}),
    "a table": ("arithmetic.cpp", " 102,", " 11,", {"table"}),
    "a table with a bias": ("arithmetic.cpp", " 107,", " 999,", {"biased"}),
    "the table beside it": ("arithmetic.cpp", " 115,", " 999,", {"neighbour"}),
    "a jump table": (
        "arithmetic.cpp",
        "case 3: return x ^ 127;\n    case 4:",
        "case 4: return x ^ 127;\n    case 3:",
        {"jump"},
    ),
    "a virtual function": ("objects.cpp", "return 201", "return 999", {"virtual_call"}),
    "a base class": ("objects.cpp", "Fault : Mild", "Fault : Grave", {"inherited"}),
    "a catch type": (
        "objects.cpp",
        "const std::range_error&",
        "const std::logic_error&",
        {"caught"},
    ),
    "a pointer in a global": ("objects.cpp", "= twice;", "= thrice;", {"pointer"}),
    "a thread_local": ("objects.cpp", "counter = 206", "counter = 999", {"thread_data"}),
    "its initialiser": ("objects.cpp", "setting + 207", "setting + 999", {"thread_start"}),
    "a static library": ("archive.cpp", "x * 501", "x * 999", {"archived"}),
    "a registry": ("plugin.cpp", "x + 401", "x + 999", START_UP),
}
RUN_CLI = "return sb::run_cli("
EDITS_OF_STEPS = {
    "a .doc": ("main.cpp", '"Warms up"', '"Gets ready"', set()),
    "a lambda": ("main.cpp", "x + 601", "x + 999", {"lambda"}),
    "a function object's data": ("main.cpp", "Scaled{602}", "Scaled{999}", {"scaled"}),
    "a new step": (
        "main.cpp",
        'constexpr auto all = sb::pipeline<"all">([](sb::graph& g) {',
        'constexpr auto fresh = sb::step<"fresh">([](int x) { return x * 0.5; }, x_in, y_out);\n'
        'constexpr auto all = sb::pipeline<"all">([](sb::graph& g) {\n'
        'g.output("fresh", g.add("fresh", fresh)[y_out]);',
        {"fresh"},
    ),
    "steps reordered": ("main.cpp", "warming, lambda, all", "all, lambda, warming", set()),
    "a new field": ("main.cpp", "int high = 2;", "int high = 2, more = 3;", {"pair", "pinned"}),
    "main setting a global": ("main.cpp", RUN_CLI, f"setting = 7; {RUN_CLI}", START_UP),
    "main calling setlocale": (
        "main.cpp",
        RUN_CLI,
        f'std::setlocale(LC_ALL, "C.UTF-8"); {RUN_CLI}',
        START_UP,
    ),
    "main setting the rounding": (
        "main.cpp",
        RUN_CLI,
        f"__builtin_ia32_ldmxcsr(0x7F80); {RUN_CLI}",
        START_UP,
    ),
    "main calling a step": ("main.cpp", RUN_CLI, f"warming(1); {RUN_CLI}", START_UP),
}


def rerun_after(project, file, old, new):
    """Returns why each task ran, once the results have been seen to be right."""
    project.edit(file, old, new)
    reasons = project.build().run()
    assert project.outputs() == project.forced_outputs()
    return reasons


def check_edit(project, file, old, new, expected, changes_results=True):
    before = project.outputs()
    ran = {*rerun_after(project, file, old, new)}
    assert ran == ({*before} - {"pinned"} if expected == START_UP else expected)
    assert (project.outputs() != before) == (bool(expected) and changes_results)


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("toolchain", [USUAL, "g++ -O2 -fno-pie -no-pie", "clang++-19 -O0"])
def test_an_edit_to_a_function_reruns_exactly_its_steps(first_run, toolchain, edit):
    *change, expected = EDITS[edit]
    if edit == "a catch type" and "clang" in toolchain:
        expected = {"caught", "inherited"}  # It has one table of such types for each file.
    check_edit(first_run("traps", toolchain), *change, expected)


@pytest.mark.parametrize("edit", EDITS_OF_STEPS)
def test_an_edit_to_the_declarations_reruns_exactly_their_steps(first_run, edit):
    check_edit(first_run("traps", "clang++-19 -O0"), *EDITS_OF_STEPS[edit], "rounding" not in edit)


def test_the_reason_names_the_start_up_code_and_a_type(first_run):
    project = first_run("traps", "clang++-19 -O0")
    assert {*rerun_after(project, *EDITS["a registry"][:3]).values()} == {
        "the start-up code changed"
    }
    reasons = rerun_after(project, *EDITS_OF_STEPS["a new field"][:3])
    assert reasons == dict.fromkeys(["pair", "pinned"], "the type of output `y` changed")


def test_a_main_that_does_more_still_leaves_each_step_its_own_code(first_run):
    project = first_run("traps", "clang++-19 -O0")
    rerun_after(project, *EDITS_OF_STEPS["main setting a global"][:3])
    check_edit(project, *EDITS["a body"])


def test_an_edit_to_a_step_that_main_calls_reruns_all(first_run):
    project = first_run("traps", "clang++-19 -O0")
    rerun_after(project, *EDITS_OF_STEPS["main calling a step"][:3])
    assert "as the start-up code calls a step" in project.explanation()
    check_edit(project, "state.cpp", "x + 302", "x + 999", START_UP)


def test_a_step_that_main_hands_to_another_is_part_of_that(first_run):
    project = first_run("traps", "clang++-19 -O0")
    rerun_after(project, "main.cpp", RUN_CLI, f"delegate = &warming; {RUN_CLI}")
    check_edit(project, "state.cpp", "x + 302", "x + 999", {"delegating"})


# ---- Random edits


def edit_at_random(project, chance):
    name = chance.choice([path.name for path in TRAPS if path.stem not in ("main", "functions")])
    text = (project.folder / name).read_text()
    kind = chance.random()
    if kind < 0.6:
        at = chance.choice([*re.finditer(r"\b\d{3}\b", text)])
        text = f"{text[: at.start()]}{chance.randrange(100, 1000)}{text[at.end() :]}"
    elif kind < 0.8 and (signs := [*re.finditer(r"(?<=x )[-+*](?= )", text)]):
        at = chance.choice(signs)
        text = text[: at.start()] + chance.choice("+-*") + text[at.end() :]
    else:  # Moves all that follows, and adds to the pools of constants.
        number = chance.randrange(10**6)
        added = f'double unused_{number}(int x) {{ return "{number}"[x] * {number}.5; }}\n'
        text = text.replace('.hpp"\n', f'.hpp"\n{added}', 1)
    (project.folder / name).write_text(text)


@pytest.mark.parametrize("toolchain", [USUAL, "clang++-19 -O0", "g++ -O2 -static", "g++ -O1 -flto"])
def test_after_random_edits_a_cached_run_gives_what_a_forced_one_does(first_run, toolchain):
    project = first_run("traps", toolchain)
    chance = random.Random(f"{toolchain} {os.environ.get('STEPBIND_SEED', 1)}")
    is_slow_to_link = "-static" in toolchain or "-flto" in toolchain
    rounds = int(os.environ.get("STEPBIND_EDITS", 3 if is_slow_to_link else 15))
    ran = 0
    for _ in range(rounds):
        edit_at_random(project, chance)
        ran += len(project.build().run())
        assert project.outputs() == project.forced_outputs()
    assert 0 < ran < rounds * (len(project.outputs()) - 1)


# ---- What cannot be proved


@pytest.mark.parametrize(
    ("linking", "then", "why"),
    [
        ([], [], "was not linked with stepbind::incremental, by GNU ld"),
        (["-fuse-ld=gold", "-Wl,--emit-relocs"], [], "by GNU ld"),
        (LINKING, ["strip"], "is stripped"),
        (LINKING[:2], [], "is stripped"),
        ([*LINKING, "-rdynamic"], [], "link it without -rdynamic"),
        ([*LINKING[:2], "-Wl,--emit-relocs"], [], "has no section of its own"),
        (LINKING, ["objcopy", "--remove-relocations=.data.rel*"], "left out a relocation"),
        (
            [*LINKING, "-Wl,-z,pack-relative-relocs"],
            ["objcopy", "--remove-relocations=.data.rel*.chosen"],
            "left out a relocation",
        ),
    ],
)
def test_the_whole_executable_counts_and_dry_run_says_why(first_run, linking, then, why):
    project = first_run("traps")
    for edit in (None, EDITS["a body"]):
        if edit:
            project.edit(*edit[:3])
        project.build(linking)
        if then:
            run(*then, project.folder / "prog")
        assert len(project.run()) == len(project.outputs()) - 1
    assert re.fullmatch(f"all: any change to the executable .*{why}.*\n", project.explanation())
    assert project.run() == {}


def test_stripping_debug_information_or_packing_relocations_does_no_harm(first_run):
    project = first_run("traps")
    run("strip", "-g", project.folder / "prog")
    assert project.run() == {}
    project.build([*LINKING, "-Wl,-z,pack-relative-relocs,-z,now"]).run()
    assert project.explanation() == ""


def test_a_step_with_data_that_is_made_at_run_time_falls_back_alone(first_run):
    project = first_run("traps", "clang++-19 -O0")
    edit = ('add("scaled", scaled)', 'add("scaled", scaled.doc("a copy"))')
    assert {*rerun_after(project, "main.cpp", *edit)} == {"scaled"}
    assert "reruns the step `scaled`, as its step holds data" in project.explanation()
    check_edit(project, *EDITS["a body"][:3], {"plain", "scaled"})


# ---- Two checkouts


@pytest.mark.parametrize("linking", [LINKING, []], ids=["incremental", "compiled"])
def test_two_checkouts_share_every_result(linking):
    """Each has its own copy of stepbind, and is compiled by absolute paths, as CMake does it."""
    ran = []
    for name in ("ann", "bartholomew"):
        folder = Path(name).absolute()
        shutil.copytree(HEADERS, folder / "include/stepbind")
        shutil.copy(penguins_csv(), folder)
        project = Project(folder, PENGUINS, "g++", "tune", "--penguins", "penguins.csv")
        project.edit("penguins.cpp", "Model model;", "Model model; sb::tensor<int>({1})(0) = 1;")
        flags = ["-std=c++20", "-g1", "-DSTEPBIND_COMPILED", *SECTIONS, f"-I{folder}/include"]
        run("ccache", "g++", *flags, "-c", folder / "penguins.cpp", cwd=folder)
        run("g++", "penguins.o", *linking, RUNTIME, "-o", "prog", cwd=folder)
        ran.append(len(project.run("--cache", "../cache", "--epochs", 5)))
    assert ran == [7, 0]
