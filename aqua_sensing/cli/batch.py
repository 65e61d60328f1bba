"""`aqua batch`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from aqua_sensing.cli import options
from aqua_sensing.cli.console import progress_bar, say


def batch(
    folder: Annotated[Path, typer.Argument(help="Searched with all its subfolders.")],
    job: Annotated[
        str, typer.Option(metavar="NAME", help="Such as count, stock or track.")
    ] = "count",
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Folder for the results. Default: one in results/."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Redo results whose input or options have changed.")
    ] = False,
    pattern: Annotated[
        str, typer.Option(metavar="GLOB", help="Take only names that match, such as '*.aris'.")
    ] = "*",
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Local processes. Default: one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this Dask cluster instead.")
    ] = None,
    site: options.SiteFile = None,
    calibration: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For the stock job.")
    ] = None,
    method: Annotated[str | None, typer.Option(metavar="NAME", help="For the stock job.")] = None,
    range_m: options.RangeM = None,
    fov_deg: options.FovDeg = None,
    near_m: options.NearM = None,
    apex_px: options.ApexPx = None,
    px_per_m: options.PxPerM = None,
    polar: options.Polar = None,
    beam_spacing: options.BeamSpacing = None,
    fps: options.Fps = None,
    mm_per_px: Annotated[
        float | None, typer.Option(metavar="MM", help="For the shrimp job.")
    ] = None,
    topic: options.Topic = None,
    model: options.Model = None,
    settings: options.SettingsFile = None,
    overrides: options.Set = None,
    video: options.Video = False,
    mot: options.Mot = False,
) -> None:
    """Run a job over every recording in a folder.

    Run it again to go on after an interruption, or when recordings have been added.
    """
    from aqua_sensing.batching import job as jobs
    from aqua_sensing.batching.page import headline

    given: dict[str, Any] = {
        "site": site,
        "calibration": calibration,
        "method": method,
        "range_m": range_m,
        "fov_deg": fov_deg,
        "near_m": near_m,
        "apex_px": apex_px,
        "px_per_m": px_per_m,
        "polar": polar,
        "beam_spacing": beam_spacing,
        "fps": fps,
        "mm_per_px": mm_per_px,
        "topic": topic,
        "video": video or None,
        "mot": mot or None,
    }
    if settings or overrides or model:
        given["settings"] = options.settings_from(settings, overrides, model)
    out = out or Path("results", f"{folder.resolve().name}-batch-{job}")
    with progress_bar("Recordings") as progress:
        summary = jobs.batch(
            folder,
            out,
            job=job,
            pattern=pattern,
            workers=workers,
            scheduler=scheduler,
            overwrite=overwrite,
            progress=progress,
            **{name: value for name, value in given.items() if value is not None},
        )
    for run in summary["runs"]:
        if run["message"]:
            kind = "error" if run["status"] == "failed" else "warning"
            say(f"{kind}: {run['input']}: {run['message']}")
    typer.echo(" ".join(headline(summary)).strip())
    options.show_report(out)
    if summary["failed"]:
        raise typer.Exit(1)
