"""`aqua camera`."""

from typing import Annotated

import typer

from aqua_sensing.cli import options
from aqua_sensing.cli.console import progress_bar


def camera(
    sources: options.CameraSources = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    site: options.SiteFile = None,
    fps: options.Fps = None,
    topic: options.Topic = None,
    minutes: options.Minutes = None,
    model: options.Model = None,
    settings: options.SettingsFile = None,
    overrides: options.Set = None,
    video: options.Video = False,
    mot: options.Mot = False,
    detections: Annotated[
        bool, typer.Option("--detections", help="Also write every detection, unconfirmed ones too.")
    ] = False,
) -> None:
    """Detect, track and count fish on camera, and give their MaxN."""
    from aqua_sensing.cameras import job
    from aqua_sensing.cameras.report.page import headline

    out = options.camera_out_folder(out, "camera", sources)
    with progress_bar("Frames") as progress:
        summary = job.camera(
            sources or [],
            out,
            site=site,
            settings=options.settings_from(settings, overrides, model),
            fps=fps,
            topic=topic,
            minutes=minutes,
            video=video,
            mot=mot,
            detections=detections,
            overwrite=overwrite,
            progress=progress,
        )
    typer.echo(" ".join(headline(summary)))
    options.show_report(out)
