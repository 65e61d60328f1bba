"""`aqua export`."""

from pathlib import Path
from typing import Annotated

import typer

from aqua_sensing.cli import options
from aqua_sensing.cli.evaluate import MinScore

SensorName = Annotated[
    str | None,
    typer.Option(metavar="sonar|camera", help="What took the pictures. Other jobs refuse it."),
]
TrainedOn = Annotated[
    str | None, typer.Option(metavar="TEXT", help="What the model file says of its data.")
]


def export(
    model: Annotated[str, typer.Argument(help="A .pt or .onnx file, or a bundled name.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="An .onnx file, or a folder. Default: beside the model."),
    ] = None,
    overwrite: options.Overwrite = False,
    sensor: SensorName = None,
    trained_on: TrainedOn = None,
    min_score: MinScore = None,
) -> None:
    """Write a model as ONNX, which runs without torch."""
    from aqua_sensing.detection.model_card import TASK_OUTPUTS
    from aqua_sensing.training.jobs import export as job

    target = out or Path(model).parent
    if target.suffix.lower() != ".onnx":
        target /= f"{Path(model).stem}.onnx"
    card = job.export(
        model,
        target,
        overwrite=overwrite,
        sensor=sensor,
        trained_on=trained_on,
        min_score=min_score,
    )
    typer.echo(f"Wrote {target}, which gives {TASK_OUTPUTS[card.task]}.")
