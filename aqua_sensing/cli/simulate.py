"""`aqua simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from aqua_sensing.cli import options
from aqua_sensing.cli.console import progress_bar

Seed = Annotated[
    int, typer.Option(min=0, metavar="N", help="The same seed gives the same recording.")
]


def simulate(
    scene: Annotated[str, typer.Argument(help="pond, cage, sector, or a scene's YAML file.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Folder for the survey. Default: a new one in results/."),
    ] = None,
    overwrite: options.Overwrite = False,
    seed: Seed = 0,
    fish: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Fish in the whole enclosure.")
    ] = None,
    sweeps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Passes through all tiers.")
    ] = None,
    tiers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Evenly spaced depths.")
    ] = None,
    dwell: Annotated[float | None, typer.Option(metavar="S", help="Seconds at each tier.")] = None,
    overrides: options.Set = None,
) -> None:
    """Write a simulated survey as real sonar logs, with the truth beside them."""
    from aqua_sensing.jobs import simulate as job
    from aqua_sensing.simulation.presets import load_scene

    given = {"fish.count": fish, "plan.sweeps": sweeps, "plan.tiers": tiers, "plan.dwell_s": dwell}
    changes = [f"{key}={value}" for key, value in given.items() if value is not None]
    chosen = load_scene(scene, [*(overrides or []), *changes])
    out = options.out_folder(out, "survey", scene)
    with progress_bar("Simulating") as progress:
        truth = job.simulate(chosen, out, seed=seed, overwrite=overwrite, progress=progress)
    typer.echo(f"Simulated {truth['fish']:,} fish in {truth['frames']:,} pings.")
    typer.echo(f"Survey: {out}")
