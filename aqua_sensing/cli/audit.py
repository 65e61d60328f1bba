"""`aqua audit`."""

from pathlib import Path
from typing import Annotated

import typer

from aqua_sensing.cli import options
from aqua_sensing.cli.console import progress_bar
from aqua_sensing.cli.stock import stock


def audit(
    survey: options.Survey,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    frames: Annotated[int, typer.Option(min=5, max=200, help="How many to pick.")] = 20,
    counts: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The filled-in sheet: estimate the stock with it."),
    ] = None,
    calibration: options.CalibrationFile = None,
    site: options.SiteFile = None,
) -> None:
    """Pick frames to count by eye; with --counts, carry your counts into the estimate."""
    if counts:
        stock(survey, out, overwrite, calibration, audit=counts, site=site)
        return

    from aqua_sensing.abundance.jobs import audit as job

    out = options.out_folder(out, "audit", survey)
    with progress_bar("Picking frames") as progress:
        summary = job.audit(
            survey,
            out,
            frames=frames,
            site=site,
            calibration=calibration,
            overwrite=overwrite,
            progress=progress,
        )
    typer.echo(
        f"Count the {summary['frames']} frames in the report, fill in {out / job.SHEET}, "
        "and run this again with --counts and that file."
    )
    options.show_report(out)
