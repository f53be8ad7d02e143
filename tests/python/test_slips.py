"""Ordinary slips that could give a wrong result with exit 0, and what stepbind says of them."""

from pathlib import Path

from support import SHAPES, step, stored, write_files


def write_table(path, rows, header="day,guests"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(header + "\n" + "1,2\n" * rows)


def test_a_list_of_tables_takes_a_pattern_several_files_or_one():
    for rows, name in enumerate(["a", "old/b", "c"], start=1):
        write_table(f"in/{name}.csv", rows)
    for flags, counts in [
        (["--tables", "in/*.csv"], [1, 3]),
        (["--tables", "in/**/*.csv"], [1, 3, 2]),
        (["--tables", "in/c.csv", "--tables", "in/a.csv"], [3, 1]),
        (["--tables", "in/c.csv"], [3]),
    ]:
        step(SHAPES, "tables", *flags)
        assert stored("counts") == counts


def test_a_pipeline_says_which_inputs_it_takes_from_the_store():
    write_table("in/a.csv", 1)
    assert "from the store" not in step(SHAPES, "tables", "--tables", "in").stderr
    Path("s/tables.json").write_text('[[{"day": 1}]]')
    said = step(SHAPES, "tables").stderr
    assert "tables: input `tables` is from the store, s/tables.json\n" in said
    assert "warning" not in said
    assert step(SHAPES, "tables", "--quiet").stderr == ""


def test_a_folder_from_the_store_keeps_its_name():
    write_files("s/folder/a")
    step(SHAPES, "name_folder")
    assert stored("name") == "folder"


def test_a_folder_from_the_store_loads_without_a_temporary_folder():
    write_files("s/folder/a", "file")
    step(SHAPES, "name_folder", env={"TMPDIR": Path("file").resolve()})
    assert stored("name").isdigit()
