"""Lists of files as inputs and outputs."""

import json
import os
import resource
from pathlib import Path

import pytest
from support import SHAPES, run, step, stored, write_files


def listed(*words, name="list", flag="--files"):
    step(SHAPES, name, *(part for word in words for part in (flag, word)))
    return [os.path.relpath(path) for path in stored("paths")]


def test_a_folder_gives_its_own_files_in_natural_order():
    write_files("in/f10.png", "in/f2.png", "in/f02b.png", "in/.hidden", "in/deeper/f1.png")
    Path("in/link").symlink_to("f2.png")
    assert listed("in") == ["in/f2.png", "in/f02b.png", "in/f10.png", "in/link"]
    Path("empty").mkdir()
    assert listed("empty") == []


def test_patterns_and_repeated_flags():
    write_files("a[1]/10/x.png", "a[1]/9/x.png", "a[1]/9/y.txt", "a[1]/top.png", "a[1]/.git/x.png")
    Path("a[1]/9/loop").symlink_to("..")
    assert listed("a[1]/**/*.png") == ["a[1]/9/x.png", "a[1]/10/x.png", "a[1]/top.png"]
    assert listed("a*/9/**") == ["a[1]/9/x.png", "a[1]/9/y.txt"]
    assert listed("a[1]/top.png", "a[1]/1?/*", "a[1]/top.png") == [
        "a[1]/top.png",
        "a[1]/10/x.png",
        "a[1]/top.png",
    ]
    assert listed("a[1]", name="list_folders", flag="--folders") == ["a[1]/9", "a[1]/10"]
    assert listed("a[1]/10", "a[1]", name="list_folders", flag="--folders") == ["a[1]/10", "a[1]"]
    Path("a[1]/trial.json").write_text('{"files": ["top.png", "9/*.txt"]}')
    step(SHAPES, "list", "--params", "a[1]/trial.json")
    assert [Path(path).name for path in stored("paths")] == ["top.png", "y.txt"]


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["in/*.jpg"], 3, 'the pattern "in/*.jpg" matches no file'),
        (["in"], 3, "holds no file; for those in its folders, give 'in/**'"),
        (["missing.png"], 3, "missing.png"),
        (["in/a/1.png", "in/a/2.png"], 2, "put a pattern in quotes"),
    ],
)
@pytest.mark.parametrize("name", ["list", "sizes"])
def test_what_gives_no_files_is_an_error(name, words, code, message):
    write_files("in/a/1.png", "in/a/2.png")
    assert message in step(SHAPES, name, "--files", *words, code=code).stderr


def test_a_type_with_a_codec_takes_more_files_than_there_are_descriptors():
    Path("in").mkdir()
    for i in range(100):
        Path(f"in/{i}.note").write_text(f"{i},")

    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))

    step(SHAPES, "read", "--notes", "in", preexec_fn=few_descriptors)
    assert stored("text") == "".join(f"{i}," for i in range(100))
    step(SHAPES, "copies", "--files", "in", preexec_fn=few_descriptors)
    assert len(stored("paths")) == 100


def test_a_steps_files_keep_their_names_and_none_is_lost():
    names = [
        "a/Cat.JPG",
        "b/cat.jpg",
        "c/Cat.JPG",
        "c/_value.json",
        "c/scan.nii.gz",
        "d/scan.nii.gz",
    ]
    write_files(*names)
    step(SHAPES, "keep", "--files", "[a-d]/*")
    kept = json.loads(Path("s/kept.bundle/_value.json").read_text())
    assert kept == [
        "Cat.JPG",
        "cat-2.jpg",
        "Cat-3.JPG",
        "_value-2.json",
        "scan.nii.gz",
        "scan-2.nii.gz",
    ]
    assert [Path("s/kept.bundle", name).stat().st_size for name in kept] == [1, 2, 3, 4, 5, 6]
    assert [Path(path).name for path in listed("s/kept.bundle")] == kept


def test_a_stored_list_never_hides_a_file_or_passes_for_a_plain_folder():
    write_files("in/a", "in/b")
    step(SHAPES, "keep", "--files", "in", "--out", "kept=kept")
    assert (
        "give it alone" in step(SHAPES, "list", "--files", "kept", "--files", "in", code=3).stderr
    )
    assert listed("kept") == ["kept/a", "kept/b"]
    write_files("kept/new")
    assert '"new" is not in the list' in step(SHAPES, "list", "--files", "kept", code=3).stderr


def test_a_pipeline_asks_for_a_name_in_utf8():
    write_files(os.fsdecode(b"in/\xff"))
    assert "rename it" in step(SHAPES, "sizes", "--files", "in", code=3).stderr


def test_a_maps_files_keep_their_names_through_later_tasks_and_a_restore(orders):
    write_files("in/b.txt", "in/c.txt")
    step(SHAPES, "copies", "--files", "in")
    names = ["Copy of b.txt", "Copy of c.txt"]
    assert orders.take_ran() == [Path(f"{name}.ran").stem for name in names]
    assert [Path(path).name for path in stored("paths")] == names
    assert sorted(os.listdir("s/copies.parts")) == [*names, "_manifest.json"]
    assert Path("s/notes.parts/c.note").read_text() == "c.txt"

    write_files("in/a.txt")
    step(SHAPES, "copies", "--files", "in")
    assert orders.take_ran() == ["Copy of a.txt"]
    first = json.loads(run(SHAPES, "runs", "--json", "--store", "s").stdout)[1]["id"]
    run(SHAPES, "runs", "restore", first, "--store", "s")
    assert sorted(os.listdir("s/copies.parts")) == [*names, "_manifest.json"]
    assert sorted(os.listdir("s/notes.parts")) == ["_manifest.json", "b.note", "c.note"]


def test_an_element_goes_by_its_files_name_and_its_folders(orders):
    write_files("in/cats/1.png", "in/dogs/1.png")
    step(SHAPES, "sizes", "--files", "in/**")
    shown = run(SHAPES, "show", "--store", "s", "sizes/measure/size").stdout
    assert shown == "cats/1.png: 1\ndogs/1.png: 2\n"
    assert "dogs/1.png, json" in run(SHAPES, "show", "--store", "s").stdout
    assert (
        Path("s/.stepbind/logs/sizes/measure.dogs%1.png.log").read_text() == "a line from 1.png\n"
    )
    orders.take_ran()
    Path("in/dogs").rename("in/bats")
    step(SHAPES, "sizes", "--files", "in/**", "--resume")
    assert (orders.take_ran(), stored("sizes")) == (["1.png", "sum"], [2, 1])
    shown = run(SHAPES, "show", "--store", "s", "sizes/measure/size").stdout
    assert shown == "bats/1.png: 2\ncats/1.png: 1\n"


def test_a_file_in_a_list_is_not_read_because_of_its_extension():
    write_files("in/not-an-array.npy")
    assert listed("in") == ["in/not-an-array.npy"]
    step(SHAPES, "copies", "--files", "in")
    assert [path.read_text() for path in Path("s/copies.parts").glob("*.npy")] == ["x"]
