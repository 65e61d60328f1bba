"""`aqua stock`."""

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aqua_sensing.cli import options
from aqua_sensing.cli.console import progress_bar

if TYPE_CHECKING:
    from aqua_sensing.settings import Settings


class Method(str, Enum):
    stratified = "stratified"
    factors = "factors"


Survey = Annotated[Path, typer.Argument(help="A survey folder, or the bag of a live survey.")]
CalibrationFile = Annotated[
    Path | None,
    typer.Option("--calibration", metavar="FILE", help="A file written by aqua calibrate."),
]


def stock(
    survey: Survey,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    calibration: CalibrationFile = None,
    method: Annotated[
        Method, typer.Option(help="Ours, or the published method with its fitted factors.")
    ] = Method.stratified,
    audit: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The sheet from aqua audit, with your counts by eye."),
    ] = None,
    site: options.SiteFile = None,
    model: options.Model = None,
    settings: options.SettingsFile = None,
    overrides: options.Set = None,
    video: options.Video = False,
    mot: options.Mot = False,
) -> None:
    """Estimate the fish in a whole pond or cage, with a 95% interval."""
    from aqua_sensing.jobs import stock as job
    from aqua_sensing.reports.stock_page import headline

    out = options.out_folder(out, "stock", survey)
    with progress_bar("Estimating") as progress:
        summary = job.stock(
            survey,
            out,
            site=site,
            settings=chosen_settings(settings, overrides, model),
            calibration=calibration,
            method=method.value,
            audit=audit,
            video=video,
            mot=mot,
            overwrite=overwrite,
            progress=progress,
        )
    typer.echo(" ".join(headline(summary)))
    if summary["audit"]:
        typer.echo(f"Your counts by eye are {summary['audit']['ratio']:.0%} of ours.")
    for note in summary["notes"]:
        typer.echo(f"Note: {note}")
    options.show_report(out)


def chosen_settings(
    file: Path | None, overrides: list[str] | None, model: str | None
) -> "Settings | None":
    """None where the user chose nothing, so that a bag's own settings apply."""
    return options.settings_from(file, overrides, model) if file or overrides or model else None
