"""sb::rows and compressed files, against pandas, pyarrow and Python's gzip."""

import gzip
import json
import subprocess
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.feather as feather
import pytest
from support import DATA_STEPS, STEPS, built, peak_mib, step, stored, unsanitized

COUNT = 30_000
FRAME = pd.DataFrame(
    {"id": range(COUNT), "mass": [i / 8 for i in range(COUNT)], "name": ['é,"\n]'] * COUNT}
)
ODD = FRAME[FRAME.id % 2 == 1].reset_index(drop=True)
LINES = {"orient": "records", "lines": True}

FORMATS = {
    "csv": (lambda f, path: f.to_csv(path, index=False), pd.read_csv),
    "json": (lambda f, path: f.to_json(path, orient="records", indent=1), pd.read_json),
    "jsonl": (lambda f, path: f.to_json(path, **LINES), lambda path: pd.read_json(path, **LINES)),
    "parquet": (lambda f, path: f.to_parquet(path, row_group_size=7000), pd.read_parquet),
    "arrow": (lambda f, path: f.to_feather(path), pd.read_feather),
}


def assert_odd_rows(found):
    pd.testing.assert_frame_equal(found, ODD, check_dtype=False)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("kind", FORMATS)
def test_rows_pass_in_and_out_of_every_format(kind, packed):
    write, read = FORMATS[kind]
    write(FRAME, f"x.{kind}")
    end = f"{kind}.gz" if packed else kind
    if packed:
        Path(f"x.{end}").write_bytes(gzip.compress(Path(f"x.{kind}").read_bytes(), 1))
    step(DATA_STEPS, "odd", "--x", f"x.{end}", "--out", f"y=y.{end}")
    if packed:
        Path(f"y.{kind}").write_bytes(gzip.decompress(Path(f"y.{end}").read_bytes()))
    assert_odd_rows(read(f"y.{kind}"))
    step(DATA_STEPS, "table", "--x", f"y.{end}")
    assert_odd_rows(pd.read_feather("s/y.arrow"))


def test_a_folder_may_mix_formats_and_a_fault_names_its_part():
    Path("x").mkdir()
    FRAME[:10].to_csv("x/part2.csv.gz", index=False)
    FRAME[10:].to_parquet("x/part10.parquet")
    step(DATA_STEPS, "odd_only", "--x", "x", "--out", "y=y.csv.gz")
    assert_odd_rows(pd.read_csv("y.csv.gz"))
    Path("x/part11.csv").write_text("id\n1\nx\n")
    assert "part11.csv: line 3, column `id`" in step(DATA_STEPS, "odd", "--x", "x", code=3).stderr


def test_a_pipe_is_read_whole_though_its_end_settles_its_decimal_mark():
    text = "id;mass\n" + "1;1,250\n" * 100_000 + "3;0,5\n"
    step(DATA_STEPS, "odd", "--x", "/dev/stdin", input=text)
    assert pd.read_parquet("s/y.parquet").mass.tolist() == [1.25] * 100_000 + [0.5]


@pytest.mark.parametrize("name", ["odd", "table"])
def test_a_damaged_gzip_file_is_refused_and_joined_ones_load(name):
    first, second = gzip.compress(b"id\n1\n"), gzip.compress(b"3\n")
    for content, message in [
        (first[:-3], "cut short"),
        (first + second[:12], "cut short"),
        (first[:-8] + b"0000" + first[-4:], "damaged"),
        (first + b"rubbish", "damaged"),
        (gzip.compress(first), "compressed twice"),
    ]:
        Path("x.csv.gz").write_bytes(content)
        assert message in step(DATA_STEPS, name, "--x", "x.csv.gz", code=3).stderr
    Path("x").write_bytes(first + second + bytes(100))
    step(DATA_STEPS, name, "--x", "x", "--out", "y=s/y.json")
    assert [row["id"] for row in stored("y")] == [1, 3]


def test_only_a_program_that_opts_in_unpacks_and_a_file_stays_as_it_is():
    Path("x.csv.gz").write_bytes(gzip.compress(b"id\n1\n"))
    assert "sb::gzip{}" in step(STEPS, "table", "--x", "x.csv.gz", code=3).stderr
    assert "sb::gzip{}" in step(STEPS, "table", "--out", "y=y.csv.gz", code=2).stderr
    step(DATA_STEPS, "file", "--x", "x.csv.gz", "--out", "y=y.csv.gz")
    assert Path("y.csv.gz").read_bytes() == Path("x.csv.gz").read_bytes()


@unsanitized
def test_a_file_that_would_grow_past_the_limit_is_refused_in_little_memory():
    Path("x.csv.gz").write_bytes(gzip.compress(bytes(1 << 24)) * 65)
    code, error, peak = peak_mib(DATA_STEPS, "run", "--store", "s", "table", "--x", "x.csv.gz")
    assert (code, "limit of 1073741824 bytes" in error) == (3, True)
    assert peak < 100


@unsanitized
@pytest.mark.parametrize("kind", ["csv", "json", "csv.gz"])
def test_filtering_a_large_file_takes_little_memory(kind):
    """tests/benchmarks does the same with 2 GiB."""
    name = "n" * 200
    with open(f"x.{kind.removesuffix('.gz')}", "w") as file:
        row = json.dumps({"id": 1, "name": name})
        file.write("[" if kind == "json" else "id,name\n")
        for _ in range(200):
            file.write((f"{row}," if kind == "json" else f"1,{name}\n") * 5000)
        file.write(f"{row}]" if kind == "json" else f"1,{name}\n")
    if kind == "csv.gz":
        subprocess.run(["gzip", "-1", "x.csv"], check=True)
    code, error, peak = peak_mib(
        DATA_STEPS,
        "run",
        "--store",
        "s",
        "--no-sync",
        "odd",
        "--x",
        f"x.{kind}",
        "--out",
        "y=y.arrow",
    )
    assert code == 0, error
    assert peak < 100
    assert feather.read_table("y.arrow", memory_map=True).num_rows == 1_000_001
    for path in [Path("y.arrow"), *Path().glob("x.*")]:
        path.unlink()


def test_batches_of_wide_rows_are_cut_by_size():
    feather.write_feather(pa.table({"id": [1] * 200, "name": ["n" * 135_000] * 200}), "x.arrow")
    for name in ("table", "odd"):
        step(DATA_STEPS, name, "--x", "x.arrow", "--out", "y=y.arrow")
        batches = feather.read_table("y.arrow").to_batches()
        assert sum(map(len, batches)) == 200
        assert max(batch.nbytes for batch in batches) < 5 << 20


def test_fast_json_stands_down_where_arrows_own_simdjson_would_be_called():
    Path("s/x.json").write_text('[{"id": 1}]')
    assert "warning" not in step(DATA_STEPS, "table").stderr
    assert "link yours before Arrow" in step(built("tests/data_arrow_first"), "table").stderr
    assert pd.read_feather("s/y.arrow").id.tolist() == [1]
