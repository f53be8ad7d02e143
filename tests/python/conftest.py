import pytest

pytest.register_assert_rewrite("support")
from support import Orders  # noqa: E402


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s").mkdir()


@pytest.fixture
def orders(tmp_path, monkeypatch):
    (tmp_path / "orders").mkdir()
    monkeypatch.setenv("TEST_ORDERS", str(tmp_path / "orders"))
    return Orders(tmp_path / "orders")
