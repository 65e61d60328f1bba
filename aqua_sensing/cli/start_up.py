"""Takes a fifth off a short command's time. Only for a process that is ours alone."""

from __future__ import annotations

import atexit
import gc
import os
import sys
import threading

IMPORTING_S = 1.5


def hasten() -> None:
    """Imports make objects that live to the end, so searching them for garbage is wasted."""
    gc.disable()
    timer = threading.Timer(IMPORTING_S, _collect_again)
    timer.daemon = True
    timer.start()
    atexit.register(gc.freeze)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=_collect_again)
    # Looking for plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


def _collect_again() -> None:
    gc.freeze()
    gc.enable()
