"""`aqua study`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from aqua_sensing.cli import options
from aqua_sensing.cli.console import progress_bar


class Subject(str, Enum):
    accuracy = "accuracy"
    overlap = "overlap"


def study(
    subject: Annotated[
        Subject, typer.Argument(help="The stock estimate's accuracy, or the overlap model.")
    ] = Subject.accuracy,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    seed: Annotated[int, typer.Option(min=0, help="The first site's seed.")] = 9000,
    rendered: Annotated[int, typer.Option(min=0, help="Ponds seen through rendered pings.")] = 6,
    unrendered: Annotated[int, typer.Option(min=0, help="Ponds with a modelled detector.")] = 24,
    cages: Annotated[int, typer.Option(min=0, help="Sector cages, and as many sea cages.")] = 1,
    sweeps: Annotated[int, typer.Option(min=1, help="Sweeps in each pond survey.")] = 20,
    rendered_sweeps: Annotated[int, typer.Option(min=1, help="At most, in a rendered one.")] = 8,
    stations: Annotated[int, typer.Option(min=1, max=4, help="Stations in each pond.")] = 4,
    workers: Annotated[int, typer.Option(min=1, help="Processes.")] = 2,
    scenes: Annotated[int, typer.Option(min=10, help="Overlap: scenes for each density.")] = 1000,
    observed: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Overlap: a CSV of covered_m2 to test.")
    ] = None,
) -> None:
    """Measure the stock estimate on simulated surveys. The defaults take most of an hour."""
    from aqua_sensing.simulation.study.accuracy import accuracy_study
    from aqua_sensing.simulation.study.overlap import overlap_study

    out = options.out_folder(out, "study", subject.value)
    with progress_bar("Simulating") as progress:
        if subject is Subject.overlap:
            overlap_study(
                out,
                seed=seed,
                scenes=scenes,
                observed=observed,
                overwrite=overwrite,
                progress=progress,
            )
            scores = {}
        else:
            scores = accuracy_study(
                out,
                seed=seed,
                rendered_ponds=rendered,
                unrendered_ponds=unrendered,
                cages=cages,
                sweeps=sweeps,
                rendered_sweeps=rendered_sweeps,
                stations=stations,
                workers=workers,
                overwrite=overwrite,
                progress=progress,
            )["scores"]
    for name, ways in scores.items():
        typer.echo(f"{name} (simulated)")
        for way, score in ways.items():
            typer.echo(
                f"  {way}: mean error {score['mean_absolute_error']:.1%}, "
                f"interval holds in {score['holds_truth']:.0%} of {score['surveys']}"
            )
    options.show_report(out)
