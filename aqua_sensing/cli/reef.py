"""`aqua reef`."""

import datetime
from pathlib import Path
from typing import Annotated

import typer

from aqua_sensing.cli import options
from aqua_sensing.cli.console import progress_bar

_TIME_FORMATS = [
    f"%Y-%m-%d{between}%H:%M:%S{fraction}{zone}"
    for between in "T "
    for fraction in ("", ".%f")
    for zone in ("", "%z")
]


def reef(
    recording: Annotated[
        list[Path],
        typer.Argument(help="A survey folder or a bag; or sonar logs, videos and NMEA logs."),
    ],
    model: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Your reef model's file, or reef-simulated."),
    ] = None,
    nav: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="An NMEA 0183 log, or a bag. May be repeated."),
    ] = None,
    earlier: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="An earlier survey's results, to list what changed."),
    ] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    site: options.SiteFile = None,
    start: Annotated[
        datetime.datetime | None,
        typer.Option(
            metavar="TIME",
            formats=_TIME_FORMATS,
            help="When a video began, in UTC: 2027-01-31T09:30:00.",
        ),
    ] = None,
    range_m: options.RangeM = None,
    fov_deg: options.FovDeg = None,
    near_m: options.NearM = None,
    apex_px: options.ApexPx = None,
    px_per_m: options.PxPerM = None,
    polar: options.Polar = None,
    beam_spacing: options.BeamSpacing = None,
    fps: options.Fps = None,
    topic: options.Topic = None,
    settings: options.SettingsFile = None,
    overrides: options.Set = None,
    video: options.Video = False,
) -> None:
    """Map artificial reef units, with their tilt and subsidence."""
    from aqua_sensing.reef import job
    from aqua_sensing.reef.report.page import headline

    out = options.out_folder(out, "reef", recording[0])
    with progress_bar("Surveying") as progress:
        summary = job.reef(
            recording,
            out,
            model=model,
            nav=nav or (),
            earlier=earlier,
            site=site,
            settings=options.settings_from(settings, overrides),
            start=start,
            range_m=range_m,
            fov_deg=fov_deg,
            near_m=near_m,
            apex_px=apex_px,
            px_per_m=px_per_m,
            polar=polar,
            beam_spacing=beam_spacing,
            fps=fps,
            topic=topic,
            video=video,
            overwrite=overwrite,
            progress=progress,
        )
    typer.echo(" ".join(headline(summary)))
    options.show_report(out)
