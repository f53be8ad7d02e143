"""Tensors, against NumPy."""

import os
from pathlib import Path

import numpy as np
import pytest
from support import DATA, STEPS, needs_data, peak_mib, run, step, stored, unsanitized

STEP_FOR = {
    "bool": "bools",
    "int32": "ints",
    "int64": "longs",
    "float32": "floats",
    "float64": "doubles",
    "complex128": "complexes",
}


def through(name, array, version=None, **options):
    with open("x", "wb") as file:
        np.lib.format.write_array(file, array, version)
    done = step(STEPS, name, "--x", "x", **options)
    return np.load("s/y.npy") if done.returncode == 0 else done.stderr


@pytest.mark.parametrize("dtype", STEP_FOR)
@pytest.mark.parametrize("shape", [(), (0, 2), (5,), (2, 3, 4), (100, 200)])
def test_every_layout_gives_the_values_that_numpy_sees(dtype, shape):
    array = np.random.default_rng(1).integers(-99, 99, shape).astype(dtype)
    array = np.asarray(array * (1 + 2j) if dtype == "complex128" else array)
    for order, byte_order, version in [("C", "<", 1), ("F", ">", 2), ("F", "<", 3), ("C", ">", 1)]:
        saved = array.astype(array.dtype.newbyteorder(byte_order), order=order)
        np.testing.assert_array_equal(
            through(STEP_FOR[dtype], saved, (version, 0)), array, strict=True
        )


def test_every_float16_converts():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(through("floats", halves), halves.astype("f4"), strict=True)


def test_another_dtype_converts_only_if_every_value_survives():
    assert through("doubles", np.array([1, -2], "i4")).tolist() == [1, -2]
    assert through("ints", np.array([3.0, -0.0])).tolist() == [3, 0]
    assert through("doubles", np.array([2 + 0j], "c8")).tolist() == [2]
    for name, array, types in [
        ("ints", np.array([1, 2.5]), "float64, and int32"),
        ("ints", np.array([np.nan]), "float64, and int32"),
        ("floats", np.array([0.1]), "float64, and float32"),
        ("doubles", np.array([2**53 + 1]), "int64, and float64"),
        ("longs", np.array([2**63], "u8"), "uint64, and int64"),
        ("doubles", np.array([1j]), "complex128, and float64"),
    ]:
        assert f"{name}: input `x`: x: it holds {types} is wanted" in through(name, array, code=3)


def test_what_is_no_array_of_numbers_is_refused_with_the_way_out():
    assert "np.save" in through("doubles", np.array([{}], object), code=3)
    assert "as a table" in through("doubles", np.array(["a"]), code=3)
    assert "a vector of structs" in through("doubles", np.zeros(1, [("a", "f8")]), code=3)
    np.savez("a.npz", a=[1])
    os.link("a.npz", "archive")
    for path in ("a.npz", "archive"):
        assert "each array by itself" in step(STEPS, "doubles", "--x", path, code=3).stderr


def test_a_short_file_is_an_error():
    np.save("s/x.npy", np.zeros(100_000))
    os.truncate("s/x.npy", 400_000)
    assert "cut short" in step(STEPS, "doubles", code=3).stderr


def test_a_numpy_scalar_loads_as_a_number():
    np.save("s/x.npy", np.float32(0.5))
    assert step(STEPS, "number").stdout == "y: 0.5\n"


def test_large_outputs_are_saved_side_by_side():
    array = np.arange(2_000_000.0)
    np.save("s/x.npy", array)
    step(STEPS, "both")
    assert np.array_equal(np.load("s/y.npy"), array)
    assert np.array_equal(np.load("s/z.npy"), array)


def test_a_file_past_4_gib_saves_and_loads():
    size = (1 << 32) + 5
    try:
        step(STEPS, "fill", "--size", size)
        assert np.load("s/x.npy", mmap_mode="r")[-2:].tolist() == [0, 7]
        step(STEPS, "peek", "--at", size - 1)
        assert stored("element") == 7
    finally:
        Path("s/x.npy").unlink(missing_ok=True)


@unsanitized
def test_reading_one_element_of_2_gib_stays_under_20_mib():
    np.lib.format.open_memmap("s/x.npy", "w+", np.uint8, (2 << 30,))[1 << 30] = 5
    code, _, peak = peak_mib(STEPS, "run", "peek", "--store", "s", "--at", 1 << 30)
    Path("s/x.npy").unlink()
    assert (code, stored("element")) == (0, 5)
    assert peak < 20


def test_a_full_disk_is_exit_4_and_the_old_value_stays():
    np.save("large.npy", np.zeros(500_000))
    script = """mount -t tmpfs -o size=1m none s && "$0" run fill --store s --size 9 &&
        { "$0" run fill --store s --size 4000000; echo "allocate $?"
          "$0" run doubles --store s --x large.npy; echo "write $?"
          "$0" run peek --store s --at 8; ls -A s/.stepbind/staging; }"""
    done = run("unshare", "--map-root-user", "--mount", "sh", "-c", script, STEPS)
    assert done.stdout.splitlines()[1:] == ["allocate 4", "write 4", "element: 7"]
    assert done.stderr.count("No space left on device") == 2


@needs_data
def test_every_public_array_matches_numpy_or_is_refused_for_its_reason():
    files = [*DATA.glob("npyio/*.np[yz]"), *DATA.glob("numpy/*.np[yz]")]
    assert len(files) > 80
    for file in files:
        if file.suffix == ".npz" or "objarr" in file.name or "ragged" in file.name:
            reason = ".npz archive" if file.suffix == ".npz" else "Python objects"
            assert reason in step(STEPS, "doubles", "--x", file, code=3).stderr
        else:
            step(STEPS, "doubles", "--x", file)
            expected = np.load(file).astype("f8")
            np.testing.assert_array_equal(np.load("s/y.npy"), expected, strict=True)


def test_show_lists_an_array_of_structs_or_text():
    np.save("s/a.npy", np.zeros(2, [("x", "f8")]))
    np.save("s/b.npy", np.array(["text"]))
    assert "unreadable" not in run(STEPS, "show", "--store", "s").stdout
    assert "bytes" in run(STEPS, "show", "--store", "s", "a").stdout
