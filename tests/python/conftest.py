import sys

import pytest

pytest.register_assert_rewrite("support", "conformance")
from support import RESULTS, Orders, run  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left to the suite `slow`")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STEPBIND_PYTHON", sys.executable)
    (tmp_path / "s").mkdir()


@pytest.fixture
def orders(tmp_path, monkeypatch):
    (tmp_path / "orders").mkdir()
    monkeypatch.setenv("TEST_ORDERS", str(tmp_path / "orders"))
    return Orders(tmp_path / "orders")


@pytest.fixture
def ran(orders):
    """Resumes a pipeline of `results`, and returns the steps that called their function."""

    def go(name, *flags, store="s", **options):
        flags += () if "--force" in flags else ("--resume",)
        go.done = run(RESULTS, "run", "--store", store, "--no-sync", name, *flags, **options)
        return orders.take_ran()

    return go
