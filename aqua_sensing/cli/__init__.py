"""The `aqua` command. Each subcommand is the function NAME in the file `cli/NAME.py`."""

from __future__ import annotations

import importlib
import logging
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from aqua_sensing import __version__
from aqua_sensing.cli.console import interrupt_on_sigterm, say, show_warnings
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.failures import describe

# In the order of `aqua --help`, which imports them all: keep heavy imports inside the function.
COMMANDS = [
    "demo",
    "simulate",
    "info",
    "init",
    "count",
    "track",
    "camera",
    "stock",
    "calibrate",
    "review",
    "audit",
    "trend",
    "study",
    "reef",
    "shrimp",
    "dataset",
    "train",
    "evaluate",
    "export",
    "launch",
    "batch",
    "settings",
    "doctor",
]


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"aqua {__version__}")
        raise typer.Exit


def _aqua(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Fish stocks, reefs and shrimp from sonar and cameras. New here? Try: aqua demo"""


def build_app(names: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_aqua)
    for name in names:
        app.command(name)(getattr(importlib.import_module(f"{__name__}.{name}"), name))
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command line and return its exit status."""
    # Its threads spin from the moment that NumPy is imported, and no matrix here is large.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    words = list(sys.argv[1:] if arguments is None else arguments)
    # Only the named command is imported, unless the help must list them all.
    names = words[:1] if words and words[0] in COMMANDS else COMMANDS
    try:
        with show_warnings(logging.getLogger("aqua_sensing")), interrupt_on_sigterm():
            build_app(names)(words, prog_name="aqua")
    except (AquaError, OSError) as error:
        say(f"error: {describe(error)}")
        return 1
    except KeyboardInterrupt:
        return 130
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0
