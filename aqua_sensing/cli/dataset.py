"""`aqua dataset`."""

from pathlib import Path
from typing import Annotated

import typer

from aqua_sensing.cli import options
from aqua_sensing.cli.console import progress_bar


def dataset(
    sources: Annotated[
        list[Path],
        typer.Argument(
            help="Recordings to pick from, and folders with YOLO, LabelMe or COCO labels."
        ),
    ],
    out: options.Out = None,
    frames: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="Most frames from each recording.")
    ] = 50,
    model: options.Model = None,
    camera: Annotated[
        bool, typer.Option("--camera", help="The recordings are a camera's, not a sonar's.")
    ] = False,
    hold_out: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A recording for the final score. May be repeated."),
    ] = None,
    group_by: Annotated[
        str | None,
        typer.Option(metavar="REGEX", help="The part of a picture's name that is its recording."),
    ] = None,
    axis: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="HEAD TAIL", help="Make oriented boxes between these two keypoints."),
    ] = None,
    site: options.SiteFile = None,
    range_m: options.RangeM = None,
    fov_deg: options.FovDeg = None,
    near_m: options.NearM = None,
    fps: options.Fps = None,
    topic: options.Topic = None,
    settings: options.SettingsFile = None,
    overrides: options.Set = None,
) -> None:
    """Pick and pre-label frames for LabelMe, and split labels by recording."""
    from aqua_sensing.training.jobs.dataset import make_dataset
    from aqua_sensing.training.report.dataset_page import headline

    out = options.out_folder(out, "dataset", sources[0])
    with progress_bar("Picking frames") as progress:
        summary = make_dataset(
            sources,
            out,
            frames=frames,
            model=model,
            camera=camera,
            settings=options.settings_from(settings, overrides),
            group_by=group_by,
            hold_out=hold_out or (),
            axis=axis,
            progress=progress,
            site=site,
            topic=topic,
            range_m=range_m,
            fov_deg=fov_deg,
            near_m=near_m,
            fps=fps,
        )
    typer.echo(" ".join(headline(summary)))
    options.show_report(out)
