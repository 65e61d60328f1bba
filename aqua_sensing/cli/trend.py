"""`aqua trend`."""

from pathlib import Path
from typing import Annotated

import typer

from aqua_sensing.cli import options


def trend(
    results: Annotated[
        list[Path], typer.Argument(help="Folders written by aqua stock, for one site.")
    ],
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Show stock, growth and loss across surveys."""
    from aqua_sensing.abundance.jobs import trend as job
    from aqua_sensing.abundance.report.trend_page import trend_headline
    from aqua_sensing.abundance.trend import Figure

    out = options.out_folder(out, "trend", results[-1])
    summary = job.trend(results, out, overwrite=overwrite)
    typer.echo(" ".join(trend_headline(Figure(**summary["loss"]), summary["days"])))
    options.show_report(out)
