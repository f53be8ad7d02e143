"""A delimited file with one reading loads. One with two is refused, with a flag for each."""

import json
from pathlib import Path

import pytest
from reading import READERS, check_question, flag, loaded, plain, refused, write
from support import step, stored

NAN = "NaN"
STREAMED = {"notes": "note_rows", "mixed": "mixed_rows", "prices": "price_rows"}


def cases(*rows):
    """Each case once for a whole table, and again row by row if the program can."""
    again = [(STREAMED[name], *rest) for name, *rest in rows if name in STREAMED]
    return pytest.mark.parametrize(("name", "text", "expected"), [*rows, *again])


@cases(
    # Short rows
    ("named", "name,v,note\na,1,x\nb,2\nc,3,y", [["a", 1], ["b", 2], ["c", 3]]),
    # Row names
    ("points", '"x"\t"y"\n"1"\t5\t6\n"2"\t7\t8\n', [[5, 6], [7, 8]]),
    ("points", '"x" "y"\n"Mazda RX4" 5 NA\n', [[5, None]]),
    ("points", '"x"\n"1"\t5\n', [[5, None]]),
    ("points", ",x,y\n0,5,6\n", [[5, 6]]),
    ("points", " x  y\n10  6\n", [[10, 6]]),
    ("points", " x y\n 1 6\n10 7\n", [[1, 6], [10, 7]]),
    ("matrix", "1 2\n3 \t 4\n5 6\n", [[1, 2], [3, 4], [5, 6]]),
    ("points", "x y\n1 2\n3 \t 4\n", [[1, 2], [3, 4]]),
    # A separator after every row
    ("notes", "name,v,note\na,2,x,\nb,1,,\n", [["a", 2, "x"], ["b", 1, None]]),
    ("named", "name\tv\n1\t2\t\n", [["1", 2]]),
    # Lines that cannot be data
    ("named", "Title,\n,\nname,v\n\na,1\n,\nname,v\nb,2\n", [["a", 1], ["b", 2]]),
    ("countries", "# made, today\nTitle,\n\nname,code\n\nb,y\n\n", [["b", "y"]]),
    ("list", "x\n1.5\n3.5\n\n\n", [1.5, 3.5]),
    ("list", "# a b\n#comment\n1\n#2\n3\n", [1, 3]),
    ("matrix", "#####\n1,2\n\n3,4\n", [[1, 2], [3, 4]]),
    ("countries", "name,code\n#ff0000,red\n", [["#ff0000", "red"]]),
    # NA, where the file shows what it means
    ("countries", "name,code,area\nA,NA,1\nB,b,NA\n", [["A", None], ["B", "b"]]),
    ("countries", '"name","code"\n"A",NA\n"Namibia","NA"\n', [["A", None], ["Namibia", "NA"]]),
    ("countries", '"name","code"\n"A",NA\n', [["A", None]]),
    ("named", "name,v\nNA,1\n", [["NA", 1]]),
    # Apostrophes
    ("countries", "name,code\n'-x','=1\n", [["'-x'", "=1"]]),
    ("countries", '"name","code"\n"\'-x\'","\'=1"\n', [["'-x'", "'=1"]]),
    # Names
    ("quotes", "Change %,Change,Cote Sainte Catherine\n0.1,5,a\n", [[5, "a"]]),
    # Times
    ("times", "took\n25:00:00\n00:00\n0 days 00:01:30\n",
     [[None, f"PT{s}S"] for s in (90000, 0, 90)]),
    ("times", 'took\n"-1 day, 23:59:59"\n-1 days +23:59:59.5\n-0:00:02\n1:30.25\n',
     [[None, t] for t in ("-PT1S", "-PT0.500S", "-PT2S", "PT90.250S")]),
    # Tensors, as tables
    ("matrix", ",a,b\n0,1,2\n1,3,4\n", [[1, 2], [3, 4]]),
    ("matrix", ",0,1\n0,1,2\n1,3,4\n", [[1, 2], [3, 4]]),
    ("list", ",0\n0,5.5\n1,7.5\n", [5.5, 7.5]),
    ("matrix", '"a" "b"\n"x" 1 2\n"y" 3 4\n', [[1, 2], [3, 4]]),
    ("matrix", '"2019","2020"\n5.5,6\n', [[5.5, 6]]),
    ("matrix", '"","2019","2020"\n"x",5,6\n', [[5, 6]]),
    ("points", "x\ty\n1.250\t2\n3.500\t4\n", [[1.25, 2], [3.5, 4]]),
    ("matrix", "1,2,\n3,4,\n", [[1, 2], [3, 4]]),
    ("list", "Nd\n1.5\n", [1.5]),
    ("list", "#температура\n1.5\n", [1.5]),
    ("list", "Δt\n1.5\n", [1.5]),
    ("matrix", "day,PM 2.5\n1,2\n", [[1, 2]]),
    ("matrix", "1,2\n1.5,2.5\n", [[1, 2], [1.5, 2.5]]),
    ("matrix", "1,2\n3.0,4\n", [[1, 2], [3, 4]]),
    ("matrix", "found,missing\n1,2\n", [[1, 2]]),
    ("matrix", "a,b,\n1,2,\n3,4,\n", [[1, 2], [3, 4]]),
    ("matrix", "Run 5\n\na,b\n1,2\n3,4\n", [[1, 2], [3, 4]]),
    ("matrix", "Run 5,\n,\na,b\n1,2\n3,4\n", [[1, 2], [3, 4]]),
    ("matrix", "sep=;\n1;2\n3;4\n", [[1, 2], [3, 4]]),
    ("matrix", "1;2,5\n1.000;4\n", [[1, 2.5], [1000, 4]]),
    ("matrix", '"1,234.5"|2\n', [[1234.5, 2]]),
)  # fmt: skip
def test_a_file_with_one_reading_loads(name, text, expected):
    assert loaded(name, write("in.csv", text)) == expected


@cases(
    # A spreadsheet's errors are no comments.
    ("list", "ratio\n0.5\n#DIV/0!\n0.25", {"missing=#DIV/0!": [0.5, NAN, 0.25]}),
    ("list", "#NV\n0.25\n", {"missing=#NV": [NAN, 0.25], "comment=#": [0.25]}),
    ("matrix", "1;2\n#HIÁNYZIK;3\n", {"missing=#HIÁNYZIK": [[1, 2], [NAN, 3]]}),
    ("list", "1\n#N/A Invalid Security\n", {"missing=#N/A Invalid Security": [1, NAN]}),
    ("matrix", "1,2\n#N/A,5\n", {"missing=#N/A": [[1, 2], [NAN, 5]]}),
    # Cells too many, or too few
    ("notes", "name,v,note\na,2,x\nb,1,250,\nc,3,",
     {"long_rows=trim": [["a", 2, "x"], ["b", 1, "250"], ["c", 3, None]]}),
    ("notes", "name,v,note\nb,1,250,\na,2,x\n",
     {"long_rows=trim": [["b", 1, "250"], ["a", 2, "x"]]}),
    ("notes", "name,v,note\na,1,x\nb,2\n", {"short_rows=pad": [["a", 1, "x"], ["b", 2, None]]}),
    ("named", "name,v,note\na,1,x\nb,2", {"short_rows=pad": [["a", 1], ["b", 2]]}),
    ("points", "x\ty\n1\t5\t\n2\t7\t",
     {"index=true": [[5, None], [7, None]], "index=false": [[1, 5], [2, 7]]}),
    ("points", "x\ty\n1\t5\t6\n", {"index=true": [[5, 6]]}),
    # Between spaces, an empty cell makes up for a row's name.
    ("points", " x y\n0  6\n1 7 \n", {"index=false": [[0, 6], [1, 7]]}),
    ("points", '"x" "y"\n"1"  6\n', {"index=false": [[1, 6]]}),
    ("matrix", " a b\n0 5 \n1 7 \n", {"index=false": [[0, 5], [1, 7]]}),
    ("points", " x\n0 \n", {"index=false": [[0, None]]}),
    ("words", " name\n0 a,b\n", {"index=true": [["a,b", None]], "index=false": [["0 a,b", None]]}),
    ("notes", "name v note\na 1 \n", {"short_rows=pad": [["a", 1, None]]}),
    # Blank rows
    ("points", "x\n1.5\n\n3.5",
     {"blank_rows=keep": [[1.5, None], [None, None], [3.5, None]],
      "blank_rows=skip": [[1.5, None], [3.5, None]]}),
    ("list", "x\n1.5\n\n3.5", {"blank_rows=keep": [1.5, NAN, 3.5], "blank_rows=skip": [1.5, 3.5]}),
    ("points", "x,y\n1,2\n,\n3,4",
     {"blank_rows=keep": [[1, 2], [None, None], [3, 4]], "blank_rows=skip": [[1, 2], [3, 4]]}),
    ("matrix", "1,2\n,\n", {"blank_rows=keep": [[1, 2], [NAN, NAN]], "blank_rows=skip": [[1, 2]]}),
    # NA
    ("countries", "name,code\nNamibia,NA",
     {"missing=": [["Namibia", "NA"]], "missing=NA": [["Namibia", None]]}),
    ("mixed", '"id","mass","text","ok"\n"1","","NA",""\n',
     {"missing=": [[1, None, "NA", None]], "missing=NA": [[1, None, None, None]]}),
    # Columns
    ("prices", "price,rebate,tax\n100,30,1",
     {"column.discount=rebate": [[100, 30, 1]], "absent=discount": [[100, None, 1]]}),
    ("prices", "price,rebate\n100,30", {"absent=discount,tax": [[100, None, None]]}),
    ("quotes", "Change,Berri,Côte-Sainte-Catherine\n1,a,b\n",
     {"column.cote_sainte_catherine=Côte-Sainte-Catherine": [[1, "b"]]}),
    ("named", ",v\nMazda,1\n", {"column.name=": [["Mazda", 1]]}),
    ("named", '"v"\t"w"\n"Mazda"\t1\t2\n', {"column.name=": [["Mazda", 1]]}),
    ("named", "Navn,v\na,1\n", {"column.name=Navn": [["a", 1]]}),
    # Lines above the header
    ("notes", "a,1,x\nb,2,\nname,v,note\nz,3,y\n", {"title=2": [["z", 3, "y"]]}),
    ("notes", "b,2,\nname,v,note\nz,3,y\n", {"title=1": [["z", 3, "y"]]}),
    ("notes", "b,2\nname,v,note\nz,3,y\n", {"title=1": [["z", 3, "y"]]}),
    ("countries", "Albania,\nname,code\nZambia,ZM\n", {"title=1": [["Zambia", "ZM"]]}),
    # Joined files
    ("countries", "name,code\na,b\ncode,name\n",
     {"repeated_headers=keep": [["a", "b"], ["code", "name"]]}),
    ("countries", "name,code\na,b\nName,Code\nc,d\n",
     {"repeated_headers=skip": [["a", "b"], ["c", "d"]],
      "repeated_headers=keep": [["a", "b"], ["Name", "Code"], ["c", "d"]]}),
    ("countries", 'name,code\n"name","code"\n"c","d"\n', {"repeated_headers=skip": [["c", "d"]]}),
    ("countries", "name\na\nname\n", {"repeated_headers=skip": [["a", None]]}),
    # Comments
    ("countries", "name,code\na,x\n# b,y\n",
     {"comment=#": [["a", "x"]], "comment=": [["a", "x"], ["# b", "y"]]}),
    ("notes", "# About\nname,v,note\n#b,1,y\n", {"comment=#": []}),
    # Times
    ("times", "at\n24/03/05\n24/12/31",
     {"years=1969 & dates=year_first": [["2024-03-05", None], ["2024-12-31", None]],
      "years=1969 & dates=day_first": [["2005-03-24", None], ["2031-12-24", None]]}),
    ("times", "took\n01:30\n",
     {"durations=hours_first": [[None, "PT5400S"]], "durations=minutes_first": [[None, "PT90S"]]}),
    # Tensors, as tables
    ("list", "0\n5.5\n7.5", {"header=true": [5.5, 7.5], "header=false": [0, 5.5, 7.5]}),
    ("matrix", ",2019,2021\nx,5,6\n", {"header=true": [[5, 6]]}),
    ("matrix", "2019,2020\n5,6\n",
     {"header=true": [[5, 6]], "header=false": [[2019, 2020], [5, 6]]}),
    ("matrix", "   a  b\n0  5  7\n1  6  8", {"index=true": [[5, 7], [6, 8]]}),
    ("list", "ND\n1\nND\n2\n", {"missing=ND": [NAN, 1, NAN, 2]}),
    ("list", "ND\n1\n2\n", {"missing=ND": [NAN, 1, 2], "header=true": [1, 2]}),
    ("list", '"n.d."\n1\n', {"missing=n.d.": [NAN, 1], "header=true": [1]}),
    ("matrix", "Missing,Missing\n1,2\n",
     {"missing=Missing": [[NAN, NAN], [1, 2]], "header=true": [[1, 2]]}),
    ("matrix", "ND,BDL\n1,2\n", {"missing=ND,BDL": [[NAN, NAN], [1, 2]]}),
    ("matrix", "1,2,\n" * 200 + "3,4,5\n",
     {"long_rows=keep & missing=": [[1, 2, NAN]] * 200 + [[3, 4, 5]]}),
    ("list", "—\n1\n", {"missing=—": [NAN, 1]}),
    ("list", "１．５\n1\n", {"missing=１．５": [NAN, 1]}),
    ("list", "about 1.5\n1\n", {"missing=about 1.5": [NAN, 1], "header=true": [1]}),
    ("matrix", "ND,ERR\n1,2\n", {"missing=ND,ERR": [[NAN, NAN], [1, 2]]}),
    ("matrix", "400,500\n1.5,2.0\n3.0,4.5\n",
     {"header=true": [[1.5, 2], [3, 4.5]], "header=false": [[400, 500], [1.5, 2], [3, 4.5]]}),
    ("list", "1,5\n2,25\n", {"decimal=,": [1.5, 2.25]}),
    ("matrix", "1,5 2,5\n", {"decimal=,": [[1.5, 2.5]]}),
    ("points", "x\ty\n950\t1\n1.200\t2\n",
     {"decimal=,": [[950, 1], [1200, 2]], "decimal=.": [[950, 1], [1.2, 2]]}),
    ("matrix", "a,b\n1,\n3,4\n", {"missing=": [[1, NAN], [3, 4]]}),
    ("matrix", "1,?\n3,4\n", {"missing=?": [[1, NAN], [3, 4]]}),
    ("matrix", "1;2.500\n", {"decimal=,": [[1, 2500]], "decimal=.": [[1, 2.5]]}),
    ("matrix", "1,50%\n", {"percent=fraction": [[1, 0.5]]}),
    ("matrix", "car,a,b\nMazda,1,2\nFiat,3,4\n", {"index=true": [[1, 2], [3, 4]]}),
    ("matrix", "a,b\nm,s\n1,2\n3,4\n", {"skip=1": [[1, 2], [3, 4]]}),
    ("matrix", "1,2\n3,4\nThe end\n", {"footer=1": [[1, 2], [3, 4]]}),
)  # fmt: skip
def test_a_file_with_two_readings_is_refused_with_the_flag_for_each(name, text, expected):
    check_question(name, write("in.csv", text), expected)


@pytest.mark.parametrize(
    ("name", "text", "options", "cause"),
    [
        ("times", "at\n24/03/05\n24/12/31", ["years=1969"], flag("dates=year_first")),
        ("countries", "name,code\ncode,name\n", ["repeated_headers=skip"], "another order"),
        ("named", "name,v\na,1\nv,name\n2,b\n", [], "another order"),
        ("named", "name,v\na,1,5\n", ["long_rows=trim"], "3 cells for 2 columns"),
        ("list", "1\n#DIV/0!\n", ["comment=#"], flag("missing=#DIV/0!")),
        ("matrix", "My data\n1 2\n3 4\n", ["skip=1"], flag("header=false")),
        ("matrix", "#NV\n1,5\n2,5\n", [], flag("decimal=,")),
        ("matrix", ",400,500\n0,1.5,2\n", ["missing="], flag("header=true")),
        ("points", "x y\n1 2\n 6\n", ["short_rows=pad"], "write NA"),
        ("matrix", "a b c\n1 2 3\n4  6\n7 8 9\n", ["short_rows=pad"], "write NA"),
        ("list", "Err:502\n1\n", [], "Err:502"),
        ("named", 'name,v\n"a \\"x\\"",1\n', [], "backslash"),
        ("matrix", "1,5 250,5\n", [], "5 250"),
        ("matrix", "1,2\nx,y\n3,4\n", [], '"x"'),
        ("prices", "price,discount\n1,2\n", ["column.discount=rebate"], '`discount` ("rebate")'),
    ],
)
def test_what_no_flag_has_settled_is_still_refused(name, text, options, cause):
    assert cause in refused(name, write("in.csv", text), *options)


def test_an_empty_last_column_is_a_question_once_numbers_may_be_missing():
    path = write("in.csv", "1,,\n3,4,\n")
    said = refused("matrix", path, "missing=")
    assert flag("long_rows=keep") in said and flag("long_rows=trim") in said
    assert loaded("matrix", path, "missing=", "long_rows=keep") == [[1, NAN, NAN], [3, 4, NAN]]
    assert loaded("matrix", path, "missing=", "long_rows=trim") == [[1, NAN], [3, 4]]
    assert loaded("matrix", write("in.csv", "a,b,\n1,,\n"), "missing=") == [[1, NAN]]


def test_a_column_with_an_empty_name_is_not_taken_for_a_sign_of_row_names():
    assert "index" not in refused("matrix", write("in.csv", "a,b,\n1,2,3\n4,5,6\n"))


def test_a_first_row_with_one_bad_number_is_not_offered_for_skipping():
    assert "skip" not in refused("named", write("in.csv", "name,v\na,(5.00)\nb,2\n"))


@pytest.mark.parametrize("file", ["in.dat", "in.csv", "in"])
def test_numbers_under_a_title_load_with_the_flag_that_the_message_names(file):
    write(file, "Run 5 of the day\n1 2\n3 4\n")
    check_question("matrix", file, {"skip=1": [[1, 2], [3, 4]]})


@pytest.mark.parametrize("name", ["notes", "note_rows"])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Москва"),
        ("cp1250", "Łódź"),
        ("cp1252", "Zoë €"),
        ("shift_jis", "東京表"),
        ("gbk", "北京"),
        ("utf-16le", "Zoë"),
    ],
)
def test_text_is_utf8_unless_the_flag_says_otherwise(name, encoding, text):
    count = 40_000  # So that a window ends inside a character.
    write("in.csv", ("name,v,note\n" + f"{text},1,x\n" * count).encode(encoding))
    assert flag("encoding=NAME") in refused(name, "in.csv")
    assert loaded(name, "in.csv", f"encoding={encoding}") == [[text, 1, "x"]] * count


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be"])
def test_a_byte_order_mark_gives_the_encoding(encoding):
    for name in ("notes", "note_rows"):
        write("in.csv", "\ufeffname,v,note\n東京🗼,1,x\n".encode(encoding))
        assert loaded(name, "in.csv") == [["東京🗼", 1, "x"]]


@pytest.mark.parametrize(
    ("name", "file", "text", "value"),
    [
        ("text", "in.txt", "Москва", "Москва"),
        ("countries", "in.json", '[{"name": "Москва"}]', [["Москва", None]]),
        ("note_rows", "in.jsonl", '{"name": "Москва", "v": 1}', [["Москва", 1, None]]),
        ("list", "in.csv", "цена\n1\n", [1]),
    ],
)
def test_every_kind_of_text_takes_an_encoding(name, file, text, value):
    write(file, text.encode("cp1251"))
    assert flag("encoding=NAME") in refused(name, file)
    assert loaded(name, file, "encoding=cp1251") == value
    assert "is not ascii" in refused(name, file, "encoding=ascii")


def test_a_command_gets_and_gives_text_without_the_guard_for_spreadsheets():
    write(
        "in.json", json.dumps([{"name": "+47 555", "code": "@ann"}, {"name": "'=1", "code": "-"}])
    )
    assert loaded("seen_by_cat", "in.json") == "name,code\n+47 555,@ann\n'=1,-\n"
    assert loaded("through_cat", "in.json") == [["+47 555", "@ann"], ["'=1", "-"]]
    step(READERS, "countries", "--x", "in.json", "--out", "y=out.csv")
    assert Path("out.csv").read_text() == "name,code\n'+47 555,'@ann\n''=1,'-\n"


def test_a_table_that_an_earlier_release_stored_is_read_as_it_was_written():
    write("s/x.csv", "name,code\nA,NA\n# b,'-x'\ncode,name\n")
    assert "NA" in step(READERS, "countries", code=3).stderr
    write("s/.stepbind/version", "1\n")
    write("s/.stepbind/names/x.txt", "x.csv")
    step(READERS, "countries")
    assert plain(stored("y")) == [["A", None], ["# b", "-x'"], ["code", "name"]]


@pytest.mark.parametrize("cell", ["-$1,200", " $1,200 ", "- $1,200", "1,200 $ "])
def test_a_currency_sign_never_decides_the_decimal_mark(cell):
    value = -1200 if "-" in cell else 1200
    path = write("x.csv", f'x,y\n"{cell}","$2,500"\n')
    assert flag("decimal=.") in refused("points", path, "currency=$")
    path = write("x.csv", f'x,y\n"{cell}","$2,500.50"\n')
    assert loaded("points", path, "currency=$") == [[value, 2500.5]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("x.;y.\n1,200;2,500\nx.;y.\n3,125;4,750\n", []),
        ("x;y\n1,200;.\n2,500;3,125\n", ["missing=."]),
        ("x;y\n1,200;-9.9\n2,500;3,125\n", ["missing=-9.9"]),
    ],
)
def test_a_cell_that_is_no_number_never_decides_the_decimal_mark(text, options):
    path = write("x.csv", text)
    assert flag("decimal=,") in refused("points", path, *options)
    assert loaded("points", write("x.csv", text + "1,5;2\n"), *options)[0][0] == 1.2


def test_a_lone_row_of_numbers_may_be_indented():
    assert loaded("matrix", write("x.dat", "    1 2")) == [[1, 2]]
