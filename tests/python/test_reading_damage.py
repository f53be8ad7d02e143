"""A file that is damaged, changes while it is read, or is too large is refused."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from reading import READERS, check_question, flag, loaded, refused, write
from support import peak_mib, step, unsanitized


def test_one_changed_byte_in_a_large_array_fails_its_checksum():
    array = io.BytesIO()
    np.save(array, np.ones(20_000))
    with zipfile.ZipFile("x.npz", "w") as archive:
        member = zipfile.ZipInfo("a.npy")
        member.extra = b"\x20\xa2\x19\0" + bytes(25)  # So that the array can be mapped.
        archive.writestr(member, array.getvalue())
    assert loaded("sizes", "x.npz") == 20_000
    data = bytearray(Path("x.npz").read_bytes())
    data[100_000] ^= 1
    assert "checksum" in refused("sizes", write("x.npz", data))


@unsanitized
def test_an_array_whose_last_bytes_unpack_after_its_input_ends_loads():
    np.savez_compressed("x.npz", a=np.zeros(2**27))
    assert loaded("sizes", "x.npz", "unpacked_limit=2G") == 2**27


@pytest.mark.parametrize("name", ["sales", "sale_rows"])
def test_an_arrow_stream_needs_its_end_marker(name):
    out = io.BytesIO()
    batch = pa.record_batch({"id": [1]})
    with pa.ipc.new_stream(out, batch.schema) as writer:
        writer.write(batch)
        cut = out.getvalue()
        writer.write(batch)
    assert len(loaded(name, write("x.arrow", out.getvalue()))) == 2
    check_question(name, write("x.arrow", cut), {"end_marker=optional": [[1, None, None, None]]})


@pytest.mark.parametrize("name", ["sales", "table"])
@pytest.mark.parametrize("file", ["x.parquet", "x.arrow"])
def test_parquet_and_arrow_unpack_only_to_a_limit(name, file):
    table = pa.table({"id": [1] * 100, "city": ["x" * 100_000] * 100})
    (pq.write_table if file == "x.parquet" else pyarrow.feather.write_feather)(table, file)
    assert "limit of 1048576 bytes" in refused(name, file, "unpacked_limit=1M")
    assert loaded(name, file, "unpacked_limit=100M")


@unsanitized
@pytest.mark.parametrize("is_dictionary", [False, True])
def test_a_small_parquet_file_does_not_fill_the_memory(is_dictionary):
    city = pa.array(["x" * 2**20] * 64)
    table = pa.table({"id": [1] * 64, "city": city.dictionary_encode() if is_dictionary else city})
    with pq.ParquetWriter("x.parquet", table.schema, compression="zstd") as writer:
        for _ in range(40):
            writer.write(table)
    code, said, peak = peak_mib(READERS, "run", "sales", "--x", "x.parquet")
    assert (code, flag("unpacked_limit=SIZE") in said) == (3, True)
    assert peak < 1500


@unsanitized
def test_a_map_over_too_many_numbers_is_refused_before_it_makes_their_jobs():
    np.save("x.npy", np.zeros(10_000_000))
    numbers = write("x.json", "[" + "0," * 10_000_000 + "0]")
    write("p.json", '{"x": ' + Path(numbers).read_text() + "}")
    for words in ("each_number --x x.npy", "each_number --x x.json", "each_given --params p.json"):
        limited = ["prlimit", "--as=1200000000", READERS, "run", *words.split()]
        code, said, peak = peak_mib(*limited)
        assert (code, "limit of 1048576" in said) == (3, True)
        assert peak < 400


@unsanitized
def test_a_streamed_cell_that_is_over_the_limit_is_refused():
    write("x.csv", b'name,v,note\n"' + b"x" * 300_000_000 + b'",1,x\n')
    code, said, peak = peak_mib(READERS, "run", "note_rows", "--x", "x.csv")
    assert (code, "longer than the limit" in said) == (3, True)
    assert peak < 600


def test_an_array_that_is_overwritten_while_a_lone_step_runs_fails_it():
    np.save("x.npy", np.ones(100_000))
    np.save("other.npy", np.ones(100_000))
    step(READERS, "overwritten", "--x", "x.npy", "--path", "other.npy")
    said = step(READERS, "overwritten", "--x", "x.npy", "--path", "x.npy", code=3).stderr
    assert "input `x`: x.npy changed while" in said
    assert Path("s/y.json").read_text() == "1e+05\n"
