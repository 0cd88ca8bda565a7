"""Builds on a real Dask cluster, on this machine's loopback address."""

import json
import os
import signal
import subprocess
import time

import distributed
import pytest

import ocdgen
from ocdgen.build import cluster
from tests.generator.helpers import COMMAND, contents

LOCAL = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
SETTINGS = {"classes": "apple", "sets": 2, "splits": "test", "apartments": 0, "resolution": "100x80", "scales": []}


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(tmp_path):
    (tmp_path / "c.toml").write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in SETTINGS.items()))
    local = ocdgen.build_dataset(tmp_path / "local", tmp_path / "c.toml", workers=1)
    with distributed.LocalCluster(n_workers=2, **LOCAL) as workers, distributed.Client(workers) as client:
        arguments = ["--config", tmp_path / "c.toml", "--out", tmp_path / "remote"]
        with subprocess.Popen(
            [*COMMAND, "build-dataset", *arguments, "--scheduler", workers.scheduler_address]
        ) as build:
            while not (busy := [address for address, tasks in client.processing().items() if tasks]):
                assert build.poll() is None
                time.sleep(0.05)
            (victim,) = (nanny for nanny in workers.workers.values() if nanny.worker_address == busy[0])
            os.kill(victim.pid, signal.SIGKILL)
    assert build.returncode == 0
    assert contents(tmp_path / "remote") == contents(local.folder)


def test_a_cluster_with_no_workers_is_named_and_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "IDLE_NOTICE_S", 0)
    monkeypatch.setattr(cluster, "POLL_S", 0.02)
    monkeypatch.setenv("OCDGEN_CLUSTER_TIMEOUT", "0.2")
    with (
        distributed.LocalCluster(n_workers=0, **LOCAL) as empty,
        pytest.warns(UserWarning, match="has no workers.*Waiting up to 0.2 s"),
        pytest.raises(ocdgen.OcdError, match=r"has no workers.*start workers and run the command again"),
    ):
        ocdgen.build_dataset(tmp_path, scheduler=empty.scheduler_address, **SETTINGS)
