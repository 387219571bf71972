"""A real scheduler and two worker processes on the loopback interface."""

import os
import signal
import subprocess
import sys
import time

import dask.array
import numpy as np
import pytest
from distributed import Client, LocalCluster

import wavelens as wl

COUNT = 24


@pytest.fixture(scope="module")
def client():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def start(client, folder):
    """The batch as a process of its own, once it is well under way."""
    words = [
        "batch",
        "identify",
        folder / "scans",
        "-o",
        folder / "out",
        "--axes",
        "tyx",
        "--scheduler",
        client.scheduler.address,
    ]
    process, deadline = subprocess.Popen([sys.executable, "-m", "wavelens", *words]), time.monotonic() + 120
    while len(list(folder.glob("out/scan*.nc"))) < 3:
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return process


def assert_all_right(speeds, folder):
    for path, speed in speeds.items():
        assert np.nanmedian(wl.load(folder / "out" / f"{path.stem}.nc").speed) == pytest.approx(
            speed, rel=0.02
        )


def test_a_worker_is_killed(client, scans, tmp_path):
    speeds, victim = scans(COUNT), min(client.run(os.getpid).values())
    process = start(client, tmp_path)
    os.kill(victim, signal.SIGKILL)
    assert len(list(tmp_path.glob("out/scan*.nc"))) < COUNT
    assert process.wait(120) == 0
    assert_all_right(speeds, tmp_path)


def test_the_client_is_killed(client, scans, tmp_path):
    speeds = scans(COUNT)
    process = start(client, tmp_path)
    process.kill()
    process.wait()
    report = wl.run_batch(
        "identify", tmp_path / "scans", tmp_path / "out", axes="tyx", scheduler=client.scheduler.address
    )
    assert {entry.status for entry in report.entries} == {"kept", "done"}
    assert_all_right(speeds, tmp_path)


@pytest.mark.parametrize("method", ["adaptive", "stencil", "weak"])
def test_tiles_run_on_the_workers(client, method, monkeypatch):
    monkeypatch.setattr("wavelens.pde.tiles.TILE_BYTES", 1_500_000)
    field = wl.gallery.plate_waves(shape=(200, 40, 40)).field
    lazy = wl.Wavefield(dask.array.from_array(field.u, (200, 10, 40)), "tyx", dt=field.dt, dx=field.dx)
    with dask.config.set(scheduler=client):
        found = wl.identify(lazy, method)
    np.testing.assert_allclose(found.coefficients["u_tt"], wl.identify(field, method).coefficients["u_tt"])
    np.testing.assert_allclose(found.speed, wl.identify(field, method).speed, rtol=1e-6)
