"""Training on a real dask scheduler, with workers in processes of their own."""

import subprocess
import sys
import threading
import time

import pytest
from distributed import Client, LocalCluster

import sonorant
from sonorant_cluster import cluster
from support import LEXICON, refusal

LOCAL = {"host": "127.0.0.1", "dashboard_address": None}


@pytest.fixture
def scheduler():
    """Yield a client, and two workers without nannies that would restart them."""
    with LocalCluster(n_workers=0, **LOCAL) as own, Client(own, set_as_default=False) as client:
        flags = "--no-nanny", "--no-dashboard", "--nthreads=1", "--host=127.0.0.1"
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            own.scheduler_address,
            *flags,
        ]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=60)
            yield client, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_the_model_equals_the_local_one_although_a_worker_dies(scheduler, model, speech, tmp_path):
    (client, workers), killed = scheduler, threading.Event()

    def kill_one():
        while len(list(tmp_path.glob("*/*.npz"))) < 16 or not all(client.processing().values()):
            time.sleep(0.005)
        workers[0].kill()
        killed.set()

    threading.Thread(target=kill_one, daemon=True).start()
    choices = {"lexicon": LEXICON, "system": "sat+svm", "scheduler": client.scheduler.address}
    sonorant.train(speech / "train", tmp_path, **choices)
    assert killed.is_set() and len(client.nthreads()) == 1
    assert (tmp_path / "model.json").read_bytes() == (model / "model.json").read_bytes()


def test_a_scheduler_that_has_stopped_is_named(speech, tmp_path, capsys, monkeypatch):
    with LocalCluster(n_workers=0, **LOCAL) as own:
        address = own.scheduler_address
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.5)
    flags = "--lexicon", LEXICON, "--out", tmp_path, "--scheduler", address
    assert f"answers at {address}" in refusal(capsys, "train", speech / "train", *flags)
