"""Options that several commands share, and what they turn into."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from aqua_sensing.settings import Settings

Survey = Annotated[Path, typer.Argument(help="A survey folder, or the bag of a live survey.")]
CalibrationFile = Annotated[
    Path | None,
    typer.Option("--calibration", metavar="FILE", help="A file written by aqua calibrate."),
]
Out = Annotated[
    Path | None,
    typer.Option(
        "--out", metavar="DIR", help="Folder for the results. Default: a new one in results/."
    ),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace earlier results in that folder.")
]
SiteFile = Annotated[
    Path | None,
    typer.Option("--site", metavar="FILE", help="A site.yaml: the pond, the stock and the sonar."),
]
SettingsFile = Annotated[
    Path | None, typer.Option("--settings", metavar="FILE", help="A YAML file of settings.")
]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="GROUP.KEY=VALUE", help="Change one setting. May be repeated."),
]
Model = Annotated[
    str | None,
    typer.Option("--model", metavar="MODEL", help="The detector: an ONNX file or a bundled name."),
]
Video = Annotated[bool, typer.Option("--video", help="Also write an annotated MP4.")]
Mot = Annotated[bool, typer.Option("--mot", help="Also write the tracks in MOT format.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
Topic = Annotated[
    str | None,
    typer.Option("--topic", metavar="NAME", help="The topic to read, if a bag has several."),
]
RangeM = Annotated[
    float | None,
    typer.Option("--range-m", metavar="M", help="Far range of a fan video or image folder."),
]
NearM = Annotated[
    float | None,
    typer.Option("--near-m", metavar="M", help="Near range of a fan video or image folder."),
]
FovDeg = Annotated[
    float | None,
    typer.Option("--fov-deg", metavar="DEG", help="Opening of a fan video or image folder."),
]
ApexPx = Annotated[
    tuple[float, float] | None,
    typer.Option(
        metavar="COLUMN ROW", help="Where the sonar is in the picture, if no fan is found."
    ),
]
PxPerM = Annotated[
    float | None,
    typer.Option(metavar="N", help="Pixels to a metre in the picture, with --apex-px."),
]
Polar = Annotated[
    str | None,
    typer.Option(
        metavar="near-top|near-bottom", help="The pictures show beams against range, not a fan."
    ),
]
BeamSpacing = Annotated[
    str | None,
    typer.Option(metavar="even|sine", help="How the beams of polar pictures are spaced."),
]
Fps = Annotated[
    float | None, typer.Option("--fps", metavar="N", help="Frame rate of an image folder.")
]
CameraSources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[NAME=]SOURCE...",
        help="Videos, image folders, bags, devices or RTSP addresses. Default: the site's cameras.",
    ),
]
Minutes = Annotated[
    float | None,
    typer.Option(min=0.001, metavar="N", help="How long to watch live. Default: until Ctrl-C."),
]


def out_folder(out: Path | None, job: str, source: Path | str) -> Path:
    """`--out` if given, else the first unused `results/SOURCE-JOB`, `results/SOURCE-JOB-2`..."""
    if out is not None:
        return out
    name = f"{Path(source).resolve().stem}-{job}"
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(path for name in names if not (path := Path("results", name)).exists())


def camera_out_folder(out: Path | None, job: str, sources: list[str] | None) -> Path:
    """As `out_folder`, but never named after an address, which may hold a password."""
    first = sources[0] if sources and ":" not in sources[0] else "live"
    return out_folder(out, job, first)


def settings_from(
    file: Path | None, overrides: list[str] | None, model: str | None = None
) -> Settings:
    """What the user chose: `--settings`, then `--set`, then `--model`."""
    from aqua_sensing.core.settings import load
    from aqua_sensing.settings import Settings

    return load(Settings, file, overrides).with_model(model)


def show_report(out: Path) -> None:
    """The last line of every job."""
    typer.echo(f"Report: {out / 'report.html'}")
