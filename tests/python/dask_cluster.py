"""A real Dask cluster on loopback. Test files load it as a plugin."""

import os

import pytest
import watchdog
from distributed import Client


def two_worker_processes(tmp_path_factory):
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    options |= {"local_directory": str(tmp_path_factory.mktemp("dask")), "preload": "watchdog"}
    return Client(host="127.0.0.1", set_as_default=False, **options)


@pytest.fixture(autouse=True)
def no_worker_freezes(tmp_path_factory):
    yield
    for folder in tmp_path_factory.getbasetemp().glob("dask*"):
        if stacks := watchdog.take_stacks(folder):
            pytest.fail(f"a worker froze:\n{stacks}", pytrace=False)


def taking_orders(client, orders):
    def use_orders(folder=str(orders.folder)):
        os.environ["TEST_ORDERS"] = folder

    client.wait_for_workers(2, timeout=120)
    client.register_worker_callbacks(use_orders)
    return client


@pytest.fixture(scope="module")
def cluster_client(tmp_path_factory):
    with two_worker_processes(tmp_path_factory) as made:
        yield made


@pytest.fixture
def client(cluster_client, orders):
    return taking_orders(cluster_client, orders)


@pytest.fixture
def own_client(tmp_path_factory, orders):
    """For a test that kills workers."""
    with two_worker_processes(tmp_path_factory) as made:
        yield taking_orders(made, orders)
