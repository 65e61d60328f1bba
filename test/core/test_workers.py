import gc
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from itertools import count, islice
from operator import methodcaller, neg

import cv2
import pytest

from aqua_sensing.core import workers
from aqua_sensing.core.child_python import start_child
from aqua_sensing.core.library_threads import without_library_threads
from aqua_sensing.core.workers import BATCH, SideBySide

call = methodcaller("__call__")


def worker_pid(stage):
    """Feeds the stage until a worker has answered."""
    for _ in range(3000):
        for _, pid in stage.step(os.getpid):
            if pid != os.getpid():
                stage.flush()
                return pid
        time.sleep(0.01)
    pytest.fail("no worker answered")


def test_results_keep_their_order_and_a_worker_is_used_again():
    stage = SideBySide(call, 2)
    pid = worker_pid(stage)
    items = [partial(neg, number) for number in range(50 * BATCH + 3)]
    assert list(stage.run(items)) == [(item, item()) for item in items]
    assert worker_pid(SideBySide(call, 2)) == pid


def test_a_killed_worker_loses_nothing():
    stage = SideBySide(call, 2)
    pid = worker_pid(stage)

    def items():
        for number in range(40 * BATCH):
            time.sleep(0.001)
            if number == 20 * BATCH:
                os.kill(pid, signal.SIGKILL)
            yield partial(neg, number)

    assert [result for _, result in stage.run(items())] == [-n for n in range(40 * BATCH)]


def slowly(items):
    for item in items:
        time.sleep(0.002)
        yield item


def test_a_fault_and_a_warning_in_a_worker_reach_the_caller(caplog):
    stage = SideBySide(call, 2)
    worker_pid(stage)
    warn = partial(logging.getLogger("aqua_sensing").warning, "counts are too low")
    list(stage.run(slowly([warn] * 10 * BATCH)))
    assert len(caplog.records) == 10 * BATCH
    assert {record.thread for record in caplog.records} == {threading.get_ident()}
    with pytest.raises(ValueError, match="fish"):
        list(stage.run(slowly([os.getpid] * 5 * BATCH + [partial(int, "fish")] * BATCH)))


def test_a_function_that_cannot_be_sent_runs_here_and_little_is_held_back():
    taken = count()
    pairs = SideBySide(lambda number: -number, 2).run(taken)
    assert list(islice(pairs, 100)) == [(number, -number) for number in range(100)]
    assert next(taken) <= 100 + 10 * BATCH


def test_a_script_needs_no_main_guard_and_leaves_no_process(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import operator, os, time\n"
        "from aqua_sensing.core.workers import SideBySide\n"
        "stage = SideBySide(operator.methodcaller('__call__'), 2)\n"
        "while not (pids := {pid for _, pid in stage.step(os.getpid)} - {os.getpid()}):\n"
        "    time.sleep(0.01)\n"
        "print(*pids)\n"
    )
    run = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stderr) == (0, "")
    with pytest.raises(ProcessLookupError):
        os.kill(int(run.stdout), 0)


def test_a_worker_that_cannot_start_changes_nothing(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    pairs = SideBySide(neg, 4).run(range(5 * BATCH))
    assert list(pairs) == [(number, -number) for number in range(5 * BATCH)]


def test_a_busy_child_ends_when_its_parent_does():
    child = start_child(workers._serve, threads=1)
    child.stdin.write(pickle.dumps(time.sleep) + pickle.dumps([600]))
    child.stdin.flush()
    assert pickle.load(child.stdout) == ([], [])
    child.stdin.close()
    assert child.wait(30)


def test_overlapping_jobs_give_the_libraries_their_threads_back():
    gc.collect()
    cv2.setNumThreads(2)
    first, second = without_library_threads(), without_library_threads()
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert cv2.getNumThreads() == 1
    second.__exit__(None, None, None)
    assert cv2.getNumThreads() == 2
    cv2.setNumThreads(-1)
