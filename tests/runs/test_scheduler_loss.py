"""What `detect --scheduler` says when the cluster goes away under it."""

import json
import subprocess
import sys
import time

import pytest

pytest.importorskip("distributed")


@pytest.fixture
def scheduler(tmp_path):
    """A real scheduler on loopback, without workers, and its address."""
    details = tmp_path / "scheduler.json"
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--scheduler-file", details]
    command += ["--host", "127.0.0.1", "--port", "0", "--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen([*command, "--no-dashboard"], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (details.exists() and details.stat().st_size):
            time.sleep(0.05)
        yield process, json.loads(details.read_text())["address"]
        process.kill()


@pytest.mark.slow
def test_no_workers_and_then_no_scheduler_get_one_line_each(scheduler, record, tmp_path):
    process, address = scheduler
    command = [sys.executable, "-m", "orca_plugin", "detect", record("a.wav")]
    command += ["--out", tmp_path / "out", "--scheduler", address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as detect:
        first = detect.stderr.readline()
        process.kill()
        [last] = detect.stderr.readlines()
    assert "has no workers" in first
    assert f"Lost the Dask scheduler at {address}" in last
    assert detect.returncode == 1
