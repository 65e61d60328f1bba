"""Restarts a process of nodes after a crash.

A launch file's own `respawn` would also restart it after a normal end, so the launch would
never finish.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import threading
from typing import NoReturn

from aqua_sensing.launching.siblings import a_sibling_has_ended, join_siblings

OPTION = "--respawn"
REFUSED = 2
"""The exit status for bad input, which a restart would not cure."""
_WATCHER = "AQUA_RESPAWN_PID"
DELAY_S = 1.0
_COMMAND = "AQUA_RESPAWN_COMMAND"


def become_watcher(argv: list[str]) -> NoReturn:
    """Replace this process with a small one that runs `argv` without the option."""
    command = json.dumps([sys.executable, *(word for word in argv if word != OPTION)])
    os.execve(sys.executable, [sys.executable, "-m", __name__], os.environ | {_COMMAND: command})


def is_watched() -> bool:
    return _WATCHER in os.environ


def watcher_has_died() -> bool:
    return is_watched() and os.environ[_WATCHER] != str(os.getppid())


def _watch(command: list[str]) -> int:
    join_siblings()
    stopping = threading.Event()
    child: subprocess.Popen[bytes] | None = None

    def pass_on(number: int, _: object) -> None:
        stopping.set()
        if child:
            child.send_signal(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, pass_on)
    while not (stopping.is_set() or a_sibling_has_ended()):
        child = subprocess.Popen(command, env=os.environ | {_WATCHER: str(os.getpid())})
        status = child.wait()
        if status in (0, REFUSED, 128 + signal.SIGINT) or stopping.is_set():
            return max(status, 0)
        print(f"[WARN] the analysis crashed (status {status}); restarting it", file=sys.stderr)
        stopping.wait(DELAY_S)
    return 0


if __name__ == "__main__":
    sys.exit(_watch(json.loads(os.environ.pop(_COMMAND))))
