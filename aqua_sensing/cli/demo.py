"""`aqua demo`."""

from enum import Enum
from typing import Annotated

import typer

from aqua_sensing.cli import options
from aqua_sensing.cli.console import progress_bar
from aqua_sensing.cli.simulate import Seed


class Demo(str, Enum):
    pond = "pond"
    cage = "cage"


def demo(
    scene: Annotated[
        Demo, typer.Argument(help="The cage is calibrated first, and takes a few minutes.")
    ] = Demo.pond,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    seed: Seed = 0,
    overrides: options.Set = None,
) -> None:
    """Simulate a survey, analyse it, and show the result beside the truth."""
    from aqua_sensing.jobs import demo as job
    from aqua_sensing.reports.stock_page import headline

    out = options.out_folder(out, "demo", scene.value)
    typer.echo(f"Simulating a sonar survey of a {scene.value}, then estimating its stock.")
    shown = job.demo(
        scene.value, out, seed=seed, overrides=overrides, overwrite=overwrite, steps=progress_bar
    )
    if shown.census_fish is not None:
        typer.echo(f"Census:   {shown.census_fish:,} fish, calibrated on before a harvest.")
    typer.echo(f"Estimate: {' '.join(headline(shown.summary))}")
    found, truth = shown.summary["abundance"], shown.true_fish
    verdict = ""
    if found["status"] == "ok":
        verdict = (
            f", {'inside' if found['low'] <= truth <= found['high'] else 'outside'} the interval"
        )
        verdict += f"; the estimate is off by {found['estimate'] / truth - 1:+.1%}" if truth else ""
    typer.echo(f"Truth:    {truth:,} fish{verdict}.")
    options.show_report(out)
