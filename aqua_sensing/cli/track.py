"""`aqua track`."""

from pathlib import Path
from typing import Annotated

import typer

from aqua_sensing.cli import options
from aqua_sensing.cli.console import progress_bar


def track(
    detections: Annotated[
        Path, typer.Argument(help="A MOT file: frame, id, left, top, width, height, score.")
    ],
    fps: Annotated[float, typer.Option("--fps", metavar="N", help="Frames a second.")],
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    settings: options.SettingsFile = None,
    overrides: options.Set = None,
) -> None:
    """Track the boxes of any detector into tracks.mot.txt."""
    from aqua_sensing.counting import track_job as job
    from aqua_sensing.report.box_tracks import headline

    out = options.out_folder(out, "track", detections)
    with progress_bar("Tracking") as progress:
        summary = job.track(
            detections,
            out,
            fps=fps,
            settings=options.settings_from(settings, overrides),
            overwrite=overwrite,
            progress=progress,
        )
    typer.echo(" ".join(headline(summary)))
    options.show_report(out)
