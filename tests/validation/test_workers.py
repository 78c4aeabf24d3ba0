"""A seed gives one result on any number of workers, and on a cluster that loses one."""

import socket
from dataclasses import replace

import pytest

from schur.errors import SchurError
from schur.language import parse
from schur.montecarlo.simulation import SPAN
from schur.validation import QUICK, pool, validate

PROGRAMS = {"a.schur": parse("random x ~ Normal(0, 4)\nclaim x ~ Normal(0, 4)\nclaim E[x x] = 4")}
SETTINGS = replace(QUICK, draws=5 * SPAN + 7, hypotheses=True)


@pytest.fixture(scope="module")
def alone():
    return validate(PROGRAMS, SETTINGS, workers=1)


def test_any_number_of_workers(alone):
    assert alone[0].claims[0].outcomes[1].draws == SETTINGS.draws
    assert validate(PROGRAMS, SETTINGS, workers=3) == alone
    assert validate(PROGRAMS, replace(SETTINGS, seed=1)) != alone


def test_a_cluster_that_loses_a_worker_midway(alone):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
    )
    with cluster:
        victim = cluster.workers[0].process.process

        def progress(task, done, total):
            if (task, done) == ("Drawing", 1):
                victim.kill()

        assert validate(PROGRAMS, SETTINGS, progress, scheduler=cluster.scheduler_address) == alone
        assert victim.exitcode == -9


def test_a_scheduler_that_is_not_there(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(pool, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(SchurError, match="cannot use the Dask scheduler"):
            validate(PROGRAMS, scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")
