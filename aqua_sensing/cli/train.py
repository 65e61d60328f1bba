"""`aqua train`."""

from typing import Annotated, Any

import typer

from aqua_sensing.cli import options
from aqua_sensing.cli.console import progress_bar
from aqua_sensing.cli.evaluate import DatasetFolder
from aqua_sensing.cli.export import SensorName, TrainedOn
from aqua_sensing.core.errors import AquaError


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


def train(
    dataset: DatasetFolder,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    model: Annotated[
        str | None,
        _option(
            "MODEL", "A model to fine-tune, or a new network's name. Default: yolo11n.", "--model"
        ),
    ] = None,
    backbone: Annotated[
        str | None, _option("FILE", "timm's ImageNet weights for a new mobilenetv3 or mobilenetv4.")
    ] = None,
    preset: Annotated[
        str | None,
        _option(
            "NAME", "Such as general, polar, underwater, tray or reef. Default: the network's own."
        ),
    ] = None,
    epochs: Annotated[int | None, _option("N", "Passes over the pictures.")] = None,
    minutes: Annotated[float | None, _option("N", "Train for this long instead.")] = None,
    size: Annotated[int | None, _option("PX", "The longer side, a multiple of 32.")] = None,
    width: Annotated[float, _option("X", "Multiplies a new network's channels.")] = 1.0,
    level: Annotated[
        bool | None,
        typer.Option(
            "--level/--no-level",
            help="Even out each picture's light, here and whenever the model is used.",
        ),
    ] = None,
    batch: Annotated[int | None, _option("N", "Pictures in a step.")] = None,
    seed: Annotated[int, _option("N", "For the first weights and the augmentations.")] = 0,
    sensor: SensorName = None,
    trained_on: TrainedOn = None,
    arguments: Annotated[
        list[str] | None,
        _option("KEY=VALUE", "An Ultralytics training argument. May be repeated.", "--set"),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the interrupted run in --out.")
    ] = False,
) -> None:
    """Train or fine-tune a detector on labelled pictures, offline."""
    from aqua_sensing.core.settings import load, validate
    from aqua_sensing.training.jobs import train as job
    from aqua_sensing.training.plan import TrainingPlan
    from aqua_sensing.training.report.evaluation_page import UNSCORED, score_lines

    if resume and out is None:
        raise AquaError("--resume needs the --out folder of the interrupted run")
    overrides = [f"arguments.{argument}" for argument in arguments or []]
    given = {
        "model": model,
        "backbone": backbone,
        "preset": preset,
        "epochs": epochs,
        "minutes": minutes,
        "size": size,
        "width": width,
        "level": level,
        "batch": batch,
        "seed": seed,
        "sensor": sensor,
        "trained_on": trained_on,
        "arguments": load(TrainingPlan, None, overrides).arguments,
    }
    plan = validate(TrainingPlan, given, "command line")
    out = options.out_folder(out, "train", dataset)
    with progress_bar("Epoch") as progress:
        summary = job.train(
            dataset, out, plan=plan, resume=resume, overwrite=overwrite, progress=progress
        )
    typer.echo("\n".join(score_lines(summary["held_out"])) if summary["held_out"] else UNSCORED)
    typer.echo(f"Model: {out / job.MODEL}")
    options.show_report(out)
