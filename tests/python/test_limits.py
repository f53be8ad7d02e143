"""Input past a limit is refused in little memory. tests/benchmarks measures how quickly."""

from pathlib import Path

import pytest
from oversized import CASES, make
from support import SANITIZED, STEPS, peak_mib, step, stored


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_under_100_mib(name):
    words, message = make(name)
    code, error, peak = peak_mib(STEPS, "run", "--store", "s", *words)
    assert code == 3
    assert message in error
    assert SANITIZED or peak < 100


def test_the_deepest_nesting_allowed_round_trips():
    Path("s/x.json").write_text("[" * 256 + "]" * 256)
    step(STEPS, "any")
    assert str(stored("y")) == Path("s/x.json").read_text()
