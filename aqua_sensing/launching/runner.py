"""Starts a plan's processes, relays what they say, and leaves none behind."""

from __future__ import annotations

import math
import os
import queue
import re
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from aqua_sensing.core.errors import AquaError
from aqua_sensing.launching.environment import LAUNCH_FOLDER, SUPERVISOR
from aqua_sensing.launching.launch_file import NodeProcess

Show = Callable[[str, str], None]
"""Takes a line's severity (INFO, WARN, ERROR, or empty for foreign output) and its text."""

STOP_WITHIN_S = 10.0
# Processes that open the same file give the same warnings.
REPEAT_AFTER_S = 10.0
_LOG_LINE = re.compile(r"\[(DEBUG|INFO|WARN|ERROR|FATAL)\] (.*)")
_LOGGING = {
    "RCUTILS_CONSOLE_OUTPUT_FORMAT": "[{severity}] {message}",
    "RCUTILS_COLORIZED_OUTPUT": "0",
    "PYTHONUNBUFFERED": "1",
}


@dataclass(eq=False)
class _Child:
    plan: NodeProcess
    popen: subprocess.Popen[str]
    fatal: list[str] = field(default_factory=list)


class Runner:
    def __init__(self, environment: dict[str, str], show: Show) -> None:
        self._environment = environment | _LOGGING | {SUPERVISOR: str(os.getpid())}
        self._show = show
        self._children: set[_Child] = set()
        # A line of output, or None once the process has ended.
        self._events: queue.SimpleQueue[tuple[_Child, str | None]] = queue.SimpleQueue()
        self._shown_at: dict[str, float] = {}
        self._interrupted_at = -math.inf

    def run(self, processes: list[NodeProcess]) -> None:
        """Return when every process has ended well; raise AquaError with the cause if not.

        A failure stops the processes of the same launch file. Those of others carry on.
        """
        failure = ""
        earlier_handler = signal.signal(signal.SIGINT, self._interrupt)
        try:
            for process in processes:
                self._start(process)
            while self._children:
                if not (child := self._next_exit()):
                    continue
                if child.plan.ends_launch:
                    self._stop(self._children)
                if cause := _failure(child):
                    failure = failure or cause
                    self._stop({each for each in self._children if _are_siblings(each, child)})
                    if self._children:
                        self._show("ERROR", cause)
        finally:
            self._stop(self._children)
            signal.signal(signal.SIGINT, earlier_handler)
        if failure:
            raise AquaError(failure)

    def _interrupt(self, *_: object) -> None:
        """A wrapper such as `timeout` passes one Ctrl-C on twice."""
        if time.monotonic() - self._interrupted_at > 0.5:
            self._interrupted_at = time.monotonic()
            raise KeyboardInterrupt

    def _start(self, process: NodeProcess) -> None:
        popen = subprocess.Popen(
            # Without the last option every process leaves a file in ~/.ros/log.
            [*process.command, "--disable-external-lib-logs"],
            env=self._environment | process.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            # Ctrl-C then reaches the runner alone, which passes it on once.
            start_new_session=True,
        )
        child = _Child(process, popen)
        self._children.add(child)
        threading.Thread(target=self._follow, args=(child,), daemon=True).start()

    def _follow(self, child: _Child) -> None:
        def relay() -> None:
            assert child.popen.stdout
            with child.popen.stdout as output:
                for line in output:
                    self._events.put((child, line.rstrip("\n")))

        reader = threading.Thread(target=relay, daemon=True)
        reader.start()
        child.popen.wait()
        _signal_group(child, signal.SIGKILL)  # Whatever it started, which also holds its output.
        reader.join(2)
        self._events.put((child, None))

    def _next_exit(self) -> _Child | None:
        try:
            child, line = self._events.get(timeout=0.1)
        except queue.Empty:
            return None
        if line is None:
            running = child in self._children
            self._children.discard(child)
            return child if running else None
        logged = _LOG_LINE.fullmatch(line)
        severity, text = logged.groups() if logged else ("", line)
        if severity == "FATAL" or (child.fatal and not severity):
            child.fatal.append(text)
        elif not severity or self._is_news(text):
            self._show(severity, text)
        return None

    def _is_news(self, text: str) -> bool:
        now = time.monotonic()
        recent = {line: at for line, at in self._shown_at.items() if now - at < REPEAT_AFTER_S}
        self._shown_at = {text: now} | recent
        return text not in recent

    def _stop(self, children: set[_Child]) -> None:
        """Ask first, since nodes have a rig to stop and a bag to close. A second Ctrl-C kills."""
        try:
            for child in children:
                child.popen.send_signal(signal.SIGINT)
            began = time.monotonic()
            while children & self._children and time.monotonic() - began < STOP_WITHIN_S:
                self._next_exit()
        finally:
            for child in children & self._children:
                _signal_group(child, signal.SIGKILL)
                child.popen.wait()
                self._children.discard(child)


def _failure(child: _Child) -> str:
    status = child.popen.returncode
    if child.fatal or not status:
        return "\n".join(child.fatal)
    how = f"was killed ({signal.strsignal(-status)})" if status < 0 else f"ended ({status})"
    return f"the process of {child.plan.label} {how}, so the graph was stopped"


def _are_siblings(one: _Child, other: _Child) -> bool:
    return one.plan.environment.get(LAUNCH_FOLDER) == other.plan.environment.get(LAUNCH_FOLDER)


def _signal_group(child: _Child, number: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(child.popen.pid, number)
