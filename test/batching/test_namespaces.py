"""A scheduler and two workers, each in a network namespace that has no route to this computer."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

import aqua_sensing as aqua

SCHEDULER = "tcp://10.0.1.1:8786"


@pytest.fixture
def hosts():
    """Three functions that start Python: at the hub, and at the far end of each of its cables."""
    if not shutil.which("ip"):
        pytest.skip("network namespaces need Linux's ip command")
    hub, *ends = names = [f"aqua-{os.getpid()}-{host}" for host in range(3)]

    def ip(words):
        done = subprocess.run(["ip", *words.split()], capture_output=True, text=True)
        if done.returncode:
            pytest.skip(f"`ip {words}` is refused here: {done.stderr.strip()}")

    def starter(name):
        def start(*words):
            process = subprocess.Popen(["ip", "netns", "exec", name, sys.executable, "-m", *words])
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        return start

    with ExitStack() as stack:
        for name in names:
            ip(f"netns add {name}")
            stack.callback(subprocess.run, ["ip", "netns", "delete", name], check=True)
            ip(f"-n {name} link set lo up")
        for cable, end in enumerate(ends, 1):
            ip(f"-n {hub} link add cable{cable} type veth peer name cable{cable} netns {end}")
            for host, name in enumerate((hub, end), 1):
                ip(f"-n {name} address add 10.0.{cable}.{host}/24 dev cable{cable}")
                ip(f"-n {name} link set cable{cable} up")
            ip(f"-n {end} route add default via 10.0.{cable}.1")
        yield [starter(name) for name in names]


def test_two_hosts_give_one_workers_results_though_one_is_killed(hosts, season, kill_one, tmp_path):
    (at_hub, *at_ends), out = hosts, tmp_path / "cluster"
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    at_hub("dask", "scheduler", "--host", SCHEDULER, *quiet)
    worker = ["dask", "worker", SCHEDULER, "--nthreads", "1", "--no-nanny", *quiet]
    workers = [
        psutil.Process(start(*worker, "--local-directory", tmp_path).pid) for start in at_ends
    ]
    batch = at_hub("aqua_sensing.cli", "batch", season, "--out", out, "--scheduler", SCHEDULER)
    kill_one(lambda: workers, lambda: batch.poll() is None)
    assert batch.wait(120) == 0

    aqua.batch(season, alone := tmp_path / "alone", workers=1)
    files = [*alone.rglob("*.csv"), *alone.glob("runs/**/summary.json")]
    assert len(list(alone.rglob("tracks.csv"))) == 3
    for file in files:
        assert (out / file.relative_to(alone)).read_text() == file.read_text(), file
    assert not list(out.rglob(".unfinished-*"))
