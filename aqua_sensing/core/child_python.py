"""A second Python that answers pickled questions through its pipes.

Unlike `multiprocessing`, it does not run the user's script again, and it ends with its parent.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread
from typing import Any

_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


def start_child(
    main: Callable[[], None], threads: int, stderr: int | None = None
) -> subprocess.Popen[bytes]:
    """`main` is a module's function that calls `serve`."""
    # Ctrl-C reaches the parent too, which then ends its children.
    script = (
        "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "
        f"sys.path[:] = sys.argv[1:]; from {main.__module__} import {main.__name__} as main; main()"
    )
    return subprocess.Popen(
        [sys.executable, "-c", script, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=os.environ | dict.fromkeys(_THREAD_COUNTS, str(threads)),
    )


def serve(answer: Callable[[Any], Any]) -> None:
    # What a library prints must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    questions: SimpleQueue[object] = SimpleQueue()

    def listen(pipe: Any) -> None:
        try:
            while True:
                questions.put(pickle.load(pipe))
        finally:  # The pipe closes when the parent ends, however it ends.
            os._exit(1)

    Thread(target=listen, args=[os.fdopen(os.dup(0), "rb")], daemon=True).start()
    while True:
        answers.write(pickle.dumps(answer(questions.get())))
        answers.flush()
