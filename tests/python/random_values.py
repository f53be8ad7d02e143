"""Seeded values for a C++ type, in the form that the package gives them, and comparing two."""

import datetime as dt
import math
import random
from pathlib import Path

import numpy as np
import pandas as pd
import stepbind

TEXTS = [
    "",
    "NA",
    "NaN",
    "null",
    "0.npy",
    "007",
    "1.10",
    "12",
    "'=",
    "# a;b",
    "text",
    "=1+1",
    ' a\n"b",\t',
    "é😀\0\\",
    "{{$}}",
    "--x",
]
REALS = [0.0, -0.0, 0.1, 1e-320, 1.7976931348623157e308, 2.0**63, math.inf, -math.inf, math.nan]
UNITS = {1: "s", 1000: "ms", 10**6: "us", 10**9: "ns"}


class Maker(random.Random):
    def number(self, dtype):
        if dtype == "bool":
            return self.random() < 0.5
        if dtype.startswith("complex"):
            part = "float32" if dtype == "complex64" else "float64"
            return complex(self.number(part), self.number(part))
        if dtype == "float32":
            return self.choice([self.randrange(-999, 999) / 8, math.inf, math.nan])
        if dtype == "float64":
            return self.choice([*REALS, *(self.gauss(0, 1e6) for _ in REALS)])
        limits = np.iinfo(dtype)
        return self.choice([limits.min, limits.max, self.randint(limits.min, limits.max)])

    def array(self, dtype, shape):
        return np.array([self.number(dtype) for _ in range(math.prod(shape))], dtype).reshape(shape)

    def time(self, declared):
        if declared.kind in ("date", "month"):
            day = dt.date.fromordinal(self.randint(1, dt.date.max.toordinal()))
            return day.replace(day=1) if declared.kind == "month" else day
        count = self.randint(-(2**32), 2**32) * declared.ticks + self.randrange(declared.ticks)
        time = (np.timedelta64 if declared.kind == "duration" else np.datetime64)(
            count, UNITS[declared.ticks]
        )
        if declared.ticks == 10**9:
            return time
        return time.item().replace(tzinfo=dt.UTC) if declared.kind == "utc_time" else time.item()

    def file(self, name):
        (folder := Path(f"made/{self.getrandbits(60)}")).mkdir(parents=True)
        (folder / name).write_bytes(self.randbytes(self.randrange(50)))
        return folder / name

    def frame(self, row, least=0):
        rows = [self.value(row) for _ in range(self.randint(least, 4))]
        columns = {}
        for name, field in row.members:
            inner, cells = field.inner, [one[name] for one in rows]
            if inner.kind in ("date", "month", "local_time", "utc_time", "duration"):
                naive = [c.replace(tzinfo=None) if isinstance(c, dt.datetime) else c for c in cells]
                dtype = f"{'m' if inner.kind == 'duration' else 'M'}8[{UNITS[inner.ticks]}]"
                column = pd.Series(np.array(naive, dtype))
                columns[name] = column.dt.tz_localize("UTC") if inner.kind == "utc_time" else column
            elif inner is not field and inner.dtype:
                columns[name] = pd.array(cells, {"bool": "boolean", "int64": "Int64"}[inner.dtype])
            else:
                columns[name] = pd.Series(cells, dtype=inner.dtype or None)
        return pd.DataFrame(columns)

    def parts(self, part):
        if part.kind != "tensor":
            return stepbind.Parts(self.frame(part.element) for _ in range(self.randint(0, 3)))
        sizes = [[self.randint(0, 3) for _ in range(self.randint(1, 3))] for _ in range(2)]
        indices = list(np.ndindex(*map(len, sizes)))
        self.shuffle(indices)
        arrays = [self.array(part.dtype, (sizes[0][i], sizes[1][j])) for i, j in indices]
        return stepbind.Parts(arrays, indices)

    def foreign(self, declared):
        if declared.format == "npy":
            return self.array("float64", (self.randint(1, 3), self.randint(1, 3)))
        if declared.format == "arrow":
            return pd.DataFrame({"id": self.array("int64", [3]), "text": self.sample(TEXTS, 3)})
        return self.file(f"note.{declared.format}")

    def value(self, declared, alone=False, depth=0):
        def nested(inner):
            return self.value(inner, depth=depth + 1)

        count = self.randint(0, 3) if depth < 5 else 0
        if declared.kind == "tensor":
            return self.array(declared.dtype, [self.randint(0, 3) for _ in range(count)])
        if alone and declared.is_array:
            return self.array(declared.dtype, [count])
        if alone and declared.table:
            return self.frame(declared.element)
        match declared.kind:
            case "nothing":
                return None
            case "boolean" | "number" | "complex":
                return self.number(declared.dtype)
            case "text":
                return self.choice(TEXTS)
            case "path":
                return Path(self.choice(["a b/é", "/"]))
            case "enum":
                return self.choice(declared.names)
            case "json":
                return self.choice([None, "NaN", 1.5, {"a": [1, True, {"": None}]}])
            case "optional":
                return self.value(declared.element, alone, depth) if count else None
            case "list":
                items = [nested(declared.element) for _ in range(declared.length or count)]
                return sorted(set(items)) if declared.name.startswith("set") else items
            case "tuple":
                return tuple(nested(one) for _, one in declared.members)
            case "map":
                return {nested(declared.key): nested(declared.element) for _ in range(count)}
            case "struct":
                return {name: nested(one) for name, one in declared.members}
            case "variant":
                tag, one = self.choice(declared.members)
                return {tag: nested(one)} if declared.tagged else nested(one)
            case "rows":
                return self.value(declared.element, True)
            case "partitioned":
                return self.parts(declared.element)
            case "file":
                return self.file(self.choice(["a.txt", "scan.nii.gz", "b c.json", "bare"]))
            case "directory":
                return self.file("inside").parent
            case "codec":
                return self.foreign(declared)
        return self.time(declared)


def assert_same(got, given):
    """Down to the types, the dtypes and the sign of a zero. Paths go by their content."""
    if isinstance(given, np.ndarray):
        assert (got.dtype, got.shape, repr(got.tolist())) == (
            given.dtype,
            given.shape,
            repr(given.tolist()),
        )
        return
    assert type(got) is type(given), (got, given)
    if isinstance(given, pd.DataFrame):
        pd.testing.assert_frame_equal(got, given, check_exact=True)
    elif isinstance(given, dict):
        assert got.keys() == given.keys()
        for key in given:
            assert_same(got[key], given[key])
    elif isinstance(given, list | tuple | stepbind.Parts):
        assert getattr(got, "indices", None) == getattr(given, "indices", None)
        for one, other in zip(got, given, strict=True):
            assert_same(one, other)
    elif isinstance(given, Path) and given.parts[0] == "made":
        if given.is_dir():
            got, given = got / "inside", given / "inside"
        assert (got.suffixes, got.read_bytes()) == (given.suffixes, given.read_bytes())
    else:
        assert repr(got) == repr(given)
