"""`aqua evaluate`."""

import json
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from aqua_sensing.cli import options
from aqua_sensing.cli.console import progress_bar

DatasetFolder = Annotated[
    Path, typer.Argument(help="A folder with YOLO, LabelMe or COCO labels, or its data.yaml.")
]
MinScore = Annotated[
    float | None,
    typer.Option(min=0, max=1, metavar="S", help="The lowest score kept. Default: the model's."),
]


def evaluate(
    model: Annotated[str, typer.Argument(help="An .onnx or .pt file, or a bundled name.")],
    dataset: DatasetFolder,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    split: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="train, val, test or all. Default: the held-out one."),
    ] = None,
    min_score: MinScore = None,
    stills: Annotated[
        bool, typer.Option("--stills", help="Show a model that sees motion each picture alone.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Measure a model's precision, recall, mAP and count error on labelled pictures."""
    from aqua_sensing.training.jobs import evaluate as job
    from aqua_sensing.training.report.evaluation_page import score_lines

    report = out is not None or not as_json
    out = options.out_folder(out, "evaluate", dataset)
    with tempfile.TemporaryDirectory() as scratch, progress_bar("Evaluating") as progress:
        summary = job.evaluate(
            model,
            dataset,
            out if report else scratch,
            split=split,
            min_score=min_score,
            stills=stills,
            report=report,
            overwrite=overwrite,
            progress=progress,
        )
    if as_json:
        typer.echo(json.dumps(summary, indent=2))
    else:
        typer.echo("\n".join(score_lines(summary)))
        options.show_report(out)
