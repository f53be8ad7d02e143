"""A Python step runs again when its interpreter changes, or a module that its call imported."""

import json
import os
import shutil
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from support import STALE, eventually, run, start, step, stored, why


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def script(*lines):
    """The lines are the function's body, and leave its result in WORD."""
    write("script.py", "\n    ".join(["def main(n):", *lines, "return WORD\n"]))


def environment(name):
    """A virtual environment with the tests' packages. Returns its own folder of packages."""
    run(sys.executable, "-m", "venv", "--without-pip", name)
    (packages,) = Path(name).glob("lib/*/site-packages")
    write(packages / "peers.pth", sysconfig.get_path("purelib"))
    return packages


BY_PATH = (
    "from importlib.util import module_from_spec, spec_from_file_location",
    "spec = spec_from_file_location('any', 'far/away.py')",
    "spec.loader.exec_module(module := module_from_spec(spec))",
    "WORD = module.WORD",
)


@pytest.mark.parametrize(
    ("file", "lines", "reason"),
    [
        ("helper.py", ["from helper import WORD"], "the module `helper`"),
        ("kit/inner/deep.py", ["from kit.inner.deep import WORD"], "the package `kit`"),
        ("lib/x.py", ["import sys", "sys.path.append('lib')", "from x import WORD"], "lib/x.py`"),
        ("far/away.py", BY_PATH, "far/away.py`"),
        ("h.py", ["import runpy", "WORD = runpy.run_path('h.py')['WORD']"], "h.py`"),
    ],
)
def test_an_edit_to_a_module_reruns_the_step(file, lines, reason):
    script(*lines)
    write(file, "WORD = 'a'")
    assert "warning" not in step(STALE, "python").stderr
    write("unused.py", "")
    assert why("python") is None
    write(file, "WORD = 'b'")
    assert why("python").endswith(f"{reason} changed")
    assert stored("loud") == "b!"
    new, old, _ = json.loads(run(STALE, "runs", "--store=s", "--json").stdout)
    differences = run(STALE, "runs", "diff", old["id"], new["id"], "--store=s").stdout
    assert any("code: changed" in line and reason in line for line in differences.splitlines())
    write(file, "WORD = 'a'")
    assert why("python") is None
    assert stored("loud") == "a!"


def test_resume_sees_it_too_and_show_has_only_the_ports():
    script("from helper import WORD")
    for word in "ab":
        write("helper.py", f"WORD = '{word}'")
        step(STALE, "python_unmarked", "--resume")
        assert stored("text") == word
    assert "_imports" not in run(STALE, "show", "--store", "s").stdout


def test_an_upgraded_package_reruns_the_step(monkeypatch):
    packages = environment("env")
    monkeypatch.setenv("STEPBIND_PYTHON", "env/bin/python")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    script("from kit import WORD")
    for word in "ab":
        write(packages / "kit/__init__.py", f"WORD = '{word}'")
        os.utime(packages / "kit/__init__.py", ns=(0, 4 * 10**18 + ord(word)))  # In one second.
        reason = why("python")
    assert (reason, stored("loud")) == ("the module `kit` changed", "b!")


def test_another_interpreter_reruns_the_step():
    script("import os, sys", "WORD = os.path.basename(sys.prefix)")
    why("python")
    for name in ("first", "second"):
        environment(name)
        reason = why("python", env={"STEPBIND_PYTHON": f"{name}/bin/python"})
        assert (reason, stored("loud")) == ("the Python interpreter changed", f"{name}!")


def test_a_module_that_appears_or_shadows_another_reruns_the_step(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{os.environ['PYTHONPATH']}:{Path.cwd()}/more.zip")
    script("try:", "    from extra import WORD", "except ImportError:", "    WORD = 'none'")
    why("python")
    for word in ("zipped", "zipped again"):
        with zipfile.ZipFile("more.zip", "w") as archive:
            archive.writestr("extra.py", f"WORD = '{word}'")
        assert (why("python"), stored("loud")) == ("the module `extra` changed", f"{word}!")
    write("extra.py", "WORD = 'near'")
    assert (why("python"), stored("loud")) == ("the module `extra` changed", "near!")


OPTIONAL = ("try:", "    from kit.part import WORD", "except ImportError:", "    WORD = 'old'")
ON_PATH = ("import sys", "sys.path[:0] = ['my lib', 'more']")
PLUG_INS = (
    "import importlib, kit, pkgutil",
    "last = max(one.name for one in pkgutil.iter_modules(kit.__path__))",
    "WORD = importlib.import_module(f'kit.{last}').WORD",
)


@pytest.mark.parametrize(
    ("lines", "old", "new"),
    [
        ((*ON_PATH, "from h import WORD"), "h.py", "my lib/h.py"),
        ((*ON_PATH, "from h import WORD"), "more/h.py", "my lib/h.py"),
        ((*ON_PATH, "from h import WORD"), "more/h.py", "more/h/__init__.py"),
        ((*ON_PATH, *OPTIONAL), "more/kit/other.py", "more/kit/part.py"),
        ((*ON_PATH, *OPTIONAL), "unused.py", "more/kit/part.py"),
        (OPTIONAL, "unused.py", "kit/part.py"),
        (PLUG_INS, "kit/a.py", "kit/b.py"),
    ],
)
def test_a_new_module_in_a_folder_that_python_searched_reruns_the_step(lines, old, new):
    script(*lines)
    write(old, "WORD = 'old'")
    why("python")
    write("more/unrelated.py", "")
    assert why("python") is None
    write(new, "WORD = 'new'")
    why("python")
    assert stored("loud") == "new!"


def test_a_second_checkout_searches_its_own_folders(monkeypatch):
    write("bob/more/kit/part.py", "WORD = 'new'")
    for name, word in {"ann": "old", "bob": "new"}.items():
        Path(name).mkdir(exist_ok=True)
        with monkeypatch.context() as patch:
            patch.chdir(name)
            script(*ON_PATH, *OPTIONAL)
            why("python", "--cache", "../cache")
            assert stored("loud") == f"{word}!"


def test_only_the_element_that_imported_a_module_runs_again():
    script("import importlib", "WORD = importlib.import_module(f'm{n}').WORD")
    for n in (1, 2, 3):
        write(f"m{n}.py", f"WORD = '{n}'")
    step(STALE, "scripts")
    write("m2.py", "WORD = 'new'")
    assert "ran 1 of 3 elements" in step(STALE, "scripts").stderr
    assert stored("texts") == ["1", "new", "3"]


def test_a_module_that_is_edited_during_the_call_leaves_no_result():
    script(
        "import os, time",
        "from helper import WORD",
        "open('waiting', 'w')",
        "while os.path.exists('waiting'): time.sleep(0.01)",
    )
    write("helper.py", "WORD = 'a'")
    running = start(STALE, "run", "python", "--store", "s")
    eventually(Path("waiting").exists)
    write("helper.py", "WORD = 'bb'")
    os.remove("waiting")
    assert "helper.py changed while the pipeline ran" in running.communicate()[1]
    assert running.returncode == 3


def test_a_module_that_the_call_writes_for_itself_does_not_count():
    script(
        "import stepbind, sys",
        "sys.path.append(str(folder := stepbind.scratch()))",
        "(folder / 'made.py').write_text('WORD = \"made\"')",
        "from made import WORD",
    )
    why("python")
    assert why("python") is None


def test_importing_from_a_declared_folder_works_after_each_edit(monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    script(
        "import subprocess, sys",
        "words = [sys.executable, '-c', 'from lib.x import WORD; print(WORD, end=\"\")']",
        "WORD = subprocess.check_output(words, text=True)",
    )
    for word in ("a", "bb"):
        write("lib/x.py", f"WORD = '{word}'")
        step(STALE, "python_folder")
        assert stored("text") == word


@pytest.mark.parametrize("is_by_path", [False, True])
def test_a_second_checkout_takes_the_result_only_for_its_own_modules(monkeypatch, is_by_path):
    monkeypatch.setenv("STEPBIND_PYTHON", ".venv/bin/python")
    ran = []
    for name, word in {"ann": "a", "bob": "a", "cy": "b"}.items():
        os.mkdir(name)
        with monkeypatch.context() as patch:
            patch.chdir(name)
            write(environment(".venv") / "kit.py", "")
            script("import kit", *(BY_PATH if is_by_path else ["from far.away import WORD"]))
            write("far/away.py", f"WORD = '{word}'")
            program = shutil.copy(STALE, "./stale")
            ran.append(bool(why("python", "--cache", "../cache", program=program)))
            assert stored("loud") == f"{word}!"
    assert ran == [True, is_by_path, True]
