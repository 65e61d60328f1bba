"""`aqua count`."""

from pathlib import Path
from typing import Annotated

import typer

from aqua_sensing.cli import options
from aqua_sensing.cli.console import progress_bar


def count(
    recordings: Annotated[
        list[Path],
        typer.Argument(
            help="Sonar logs, bags, fan videos or folders of fan images, counted as one."
        ),
    ],
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    site: options.SiteFile = None,
    range_m: options.RangeM = None,
    fov_deg: options.FovDeg = None,
    near_m: options.NearM = None,
    fps: options.Fps = None,
    apex_px: options.ApexPx = None,
    px_per_m: options.PxPerM = None,
    polar: options.Polar = None,
    beam_spacing: options.BeamSpacing = None,
    topic: options.Topic = None,
    model: options.Model = None,
    settings: options.SettingsFile = None,
    overrides: options.Set = None,
    video: options.Video = False,
    mot: options.Mot = False,
    detections: Annotated[
        bool, typer.Option("--detections", help="Also write every detection, clutter included.")
    ] = False,
    quality: Annotated[
        bool, typer.Option("--quality", help="Also measure what denoising does to the picture.")
    ] = False,
) -> None:
    """Detect, track and count fish in sonar recordings."""
    from aqua_sensing.counting import job
    from aqua_sensing.counting.report.page import headline

    out = options.out_folder(out, "count", recordings[0])
    if quality:
        overrides = [*(overrides or []), "imaging.quality_figures=true"]
    with progress_bar("Counting") as progress:
        summary = job.count(
            recordings,
            out,
            site=site,
            settings=options.settings_from(settings, overrides, model),
            range_m=range_m,
            fov_deg=fov_deg,
            near_m=near_m,
            fps=fps,
            apex_px=apex_px,
            px_per_m=px_per_m,
            polar=polar,
            beam_spacing=beam_spacing,
            topic=topic,
            video=video,
            mot=mot,
            detections=detections,
            overwrite=overwrite,
            progress=progress,
        )
    typer.echo(" ".join(headline(summary)))
    options.show_report(out)
