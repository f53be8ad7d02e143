"""Archives and structured arrays, against NumPy."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import DATA, DATA_STEPS, STEPS, needs_data, peak_mib, run, step, stored, unsanitized

MODEL = {"weights": np.arange(6.0).reshape(2, 3).T, "labels": np.array([3, 4]), "rate": 0.5}


def assert_holds(path, arrays):
    with np.load(path) as found:
        assert sorted(found) == sorted(arrays)
        for name, array in arrays.items():
            np.testing.assert_array_equal(found[name], array, strict=True)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_struct_passes_both_ways_and_other_members_are_not_opened(save):
    save("x.npz", **MODEL, notes=np.array([{}], object))
    step(DATA_STEPS, "model", "--x", "x.npz")
    assert_holds("s/y.npz", MODEL)
    run("unzip", "-t", "s/y.npz")
    step(DATA_STEPS, "model", "--x", "s/y.npz", "--out", "y=y.npz")
    assert Path("y.npz").read_bytes() == Path("s/y.npz").read_bytes()


@pytest.mark.parametrize("count", [0, 3, 66_000])
def test_a_map_passes_both_ways(count):
    arrays = {f"é/{i}": np.full(i % 3, 1.5) for i in range(count)}
    with zipfile.ZipFile("x", "w") as archive:  # Past 65,535 members, it writes ZIP64's directory.
        for name, array in arrays.items():
            np.save(content := io.BytesIO(), array)
            archive.writestr(f"{name}.npy", content.getvalue())
    step(DATA_STEPS, "arrays", "--x", "x")
    with np.load("s/y.npz") as found:
        assert sorted(found.files) == sorted(arrays)
        assert all(np.array_equal(found[name], arrays[name]) for name in list(arrays)[-3:])


@unsanitized
def test_an_archive_of_ours_is_mapped():
    np.savez("x.npz", **{**MODEL, "weights": np.ones(1 << 24)})
    step(DATA_STEPS, "model", "--x", "x.npz", "--out", "y=y.npz")
    code, _, peak = peak_mib(DATA_STEPS, "run", "--store", "s", "first_weight", "--x", "y.npz")
    assert (code, stored("y")) == (0, 1)
    assert peak < 200  # Its checksum reads the 128 MiB, and a copy would double them.


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_or_unfitting_archive_is_refused(save):
    def refusal():
        return step(DATA_STEPS, "model", "--x", "x.npz", code=3).stderr

    save("x.npz", **{**MODEL, "weights": np.random.default_rng(1).random(500)})
    whole = Path("x.npz").read_bytes()
    Path("x.npz").write_bytes(whole[:999] + bytes([whole[999] ^ 1]) + whole[1000:])
    assert "damaged" in refusal()
    Path("x.npz").write_bytes(whole[:-30])
    assert "cut short" in refusal()
    save("x.npz", **{**MODEL, "labels": [0.5]})
    assert "at .labels: it holds float64" in refusal()
    save("x.npz", weights=[1.0])
    assert "the field `labels` is missing" in refusal()


def test_a_member_that_would_grow_past_the_limit_is_refused_unread():
    with zipfile.ZipFile("x.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("weights.npy", b"")
        archive.filelist[0].file_size = 1 << 40
    assert "limit of 1073741824" in step(DATA_STEPS, "model", "--x", "x.npz", code=3).stderr


def test_a_compressed_archive_names_the_opt_in():
    np.savez_compressed("x.npz", names=["a"])
    assert "sb::gzip{}" in step(STEPS, "rich", "--x", "x.npz", code=3).stderr


@pytest.mark.parametrize("order", "<>")
def test_a_structured_array_loads_into_a_table(order):
    fields = [("shape", "i1"), ("name", "U3"), ("at", "M8[s]"), ("place", "f4", (2,))]
    kind = np.dtype(fields, align=True).newbyteorder(order)
    np.save(
        "x.npy", np.array([(1, "é😀", "2024-03-05T01:02", (1, 2)), (2, "", "NaT", (3, 4))], kind)
    )
    step(DATA_STEPS, "visits", "--x", "x.npy", "--out", "y=s/y.json")
    assert stored("y") == [
        {"name": "é😀", "at": "2024-03-05T01:02:00Z", "place": [1, 2]},
        {"name": "", "at": None, "place": [3, 4]},
    ]


@needs_data
def test_the_public_archives_give_what_numpy_sees():
    for name in ("data_float64_corder.npz", "data_float64_forder.npz"):
        step(DATA_STEPS, "arrays", "--x", DATA / "npyio" / name)
        assert_holds("s/y.npz", dict(np.load(DATA / "npyio" / name)))
