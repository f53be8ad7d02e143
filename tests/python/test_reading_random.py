"""Seeded tables from other programs' writers load to the values written, or are refused."""

import csv
import io
import random

import pandas as pd
import pytest
from reading import attempt, plain, write
from support import stored

PIECES = [*"a,;\t|\"\n '#é1.-=", "NA", "# ", "text", "id", "sep=", "null", "1,5"]


def random_table(generator):
    def text():
        while True:
            made = "".join(generator.choices(PIECES, k=generator.randint(1, 3)))
            # That is how stepbind itself writes a formula, so it loses the apostrophe.
            if not (made.startswith("'") and made.lstrip("'")[:1] in tuple("=-\t")):
                return made

    def sometimes(value):
        return None if generator.random() < 0.3 else value

    numbers = [0.5, -1.234, 1234.0, 1e-7, 1e22, generator.random()]
    return [
        [
            generator.choice([i + 1, generator.randint(-9999, 9999)]),
            sometimes(generator.choice(numbers)),
            sometimes(text()),
            sometimes(generator.random() < 0.5),
        ]
        for i in range(generator.randint(0, 5))
    ]


def spaces_for(rows):
    """Between spaces, a tab aligns cells too, so it is no text."""
    return [] if any("\t" in str(cell) for row in rows for cell in row) else [" "]


def with_csv_module(generator, names, rows):
    out = io.StringIO()
    quoting = generator.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    separator = generator.choice([*",;\t|", *spaces_for(rows)])
    csv.writer(out, delimiter=separator, quoting=quoting).writerows([names, *rows])
    return out.getvalue()


def with_pandas(generator, names, rows):
    separator = generator.choice([*",;;\t\t", *spaces_for(rows)])
    decimal = generator.choice(".,") if separator in ";\t" else "."
    frame = pd.DataFrame(rows, columns=names)
    return frame.to_csv(sep=separator, decimal=decimal, index=generator.random() < 0.5)


def as_r_does(generator, names, rows):
    """write.csv, write.csv2 and write.table."""
    separator, decimal, corner = generator.choice([",.1", ";,1", " .0", "\t.0"])
    missing = generator.choice(["NA", "NA", ""])
    has_row_names = generator.random() < 0.6

    def cell(value):
        if isinstance(value, str):
            return '"' + value.replace('"', '""') + '"'
        return missing if value is None else str(value).upper().replace(".", decimal)

    header = [""] * (has_row_names and int(corner)) + names
    body = [[str(i + 1)] * has_row_names + row for i, row in enumerate(rows)]
    return "".join(separator.join(map(cell, line)) + "\n" for line in [header, *body])


@pytest.mark.parametrize("writer", [with_csv_module, with_pandas, as_r_does])
def test_a_random_table_loads_to_the_values_written_or_is_refused(writer):
    generator = random.Random(1)
    refusals = 0
    for turn in range(400):
        rows = random_table(generator)
        name, fields, order = generator.choice(
            [
                ("mixed", range(4), generator.sample(range(4), 4)),
                ("mixed_rows", range(4), generator.sample(range(4), 4)),
                ("words", [2, None], [2]),
                ("points", [1, None], [1]),
            ]
        )
        names = ["id", "x", "name", "ok"] if len(order) == 1 else ["id", "mass", "text", "ok"]
        text = writer(generator, [names[i] for i in order], [[r[i] for i in order] for r in rows])
        done = attempt(name, write("in.csv", text), [], None)
        refusals += done.returncode != 0
        if done.returncode != 0:
            has_way_out = "--read" in done.stderr or "write NA" in done.stderr
            assert (done.returncode, has_way_out) == (3, True), (text, done.stderr)
            continue
        written = [[None if i is None else row[i] for i in fields] for row in rows]
        # These writers spell a missing text and an empty one alike.
        found = [[None if cell == "" else cell for cell in row] for row in plain(stored("y"))]
        assert found == written, (turn, text)
    assert refusals < 80
