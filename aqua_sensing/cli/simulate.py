"""`aqua simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from aqua_sensing.cli import options
from aqua_sensing.cli.console import progress_bar
from aqua_sensing.core.errors import AquaError

Seed = Annotated[
    int, typer.Option(min=0, metavar="N", help="The same seed gives the same recording.")
]


def simulate(
    scene: Annotated[
        str, typer.Argument(help="pond, cage, sector, reef, shrimp, or a scene's YAML file.")
    ],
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
    pictures: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="For shrimp: labelled pictures instead of videos."),
    ] = None,
    overrides: options.Set = None,
) -> None:
    """Write a simulated survey as real sonar logs or videos, with the truth beside them."""
    if scene == "shrimp":
        if (fish, sweeps, tiers, dwell) != (None,) * 4:
            raise AquaError("shrimp trays take --set, such as --set in_view=12 --set duration_s=60")
        _simulate_shrimp(out, overwrite, seed, pictures, overrides)
        return
    if pictures:
        raise AquaError("--pictures is for the scene shrimp")
    if scene == "reef":
        if (fish, sweeps, tiers, dwell) != (None,) * 4:
            raise AquaError("a reef takes --set, such as --set sailing.lines=3 --set visit=1")
        _simulate_reef(out, overwrite, seed, overrides)
        return
    from aqua_sensing.simulation.pond import job
    from aqua_sensing.simulation.presets import load_scene

    given = {"fish.count": fish, "plan.sweeps": sweeps, "plan.tiers": tiers, "plan.dwell_s": dwell}
    changes = [f"{key}={value}" for key, value in given.items() if value is not None]
    chosen = load_scene(scene, [*(overrides or []), *changes])
    out = options.out_folder(out, "survey", scene)
    with progress_bar("Simulating") as progress:
        truth = job.simulate(chosen, out, seed=seed, overwrite=overwrite, progress=progress)
    typer.echo(f"Simulated {truth['fish']:,} fish in {truth['frames']:,} pings.")
    typer.echo(f"Survey: {out}")


def _simulate_reef(
    out: Path | None, overwrite: bool, seed: int, overrides: list[str] | None
) -> None:
    from aqua_sensing.core.settings import load
    from aqua_sensing.simulation.reef.job import simulate_reef
    from aqua_sensing.simulation.reef.scene import ReefScene

    scene, out = load(ReefScene, None, overrides), options.out_folder(out, "survey", "reef")
    with progress_bar("Simulating") as progress:
        truth = simulate_reef(scene, out, seed=seed, overwrite=overwrite, progress=progress)
    typer.echo(f"Simulated {len(truth['reefs']):,} reef units in {truth['frames']:,} pings.")
    typer.echo(f"Survey: {out}")


def _simulate_shrimp(
    out: Path | None, overwrite: bool, seed: int, pictures: int | None, overrides: list[str] | None
) -> None:
    from aqua_sensing.core.settings import load
    from aqua_sensing.simulation.shrimp.job import simulate_pictures, simulate_shrimp
    from aqua_sensing.simulation.shrimp.scene import ShrimpScene

    scene = load(ShrimpScene, None, overrides)
    out = options.out_folder(out, "dataset" if pictures else "survey", "shrimp")
    with progress_bar("Simulating") as progress:
        if pictures:
            simulate_pictures(
                scene, out, pictures, seed=seed, overwrite=overwrite, progress=progress
            )
            typer.echo(f"Simulated {pictures:,} labelled pictures.\nDataset: {out}")
            return
        truth = simulate_shrimp(scene, out, seed=seed, overwrite=overwrite, progress=progress)
    typer.echo(f"Simulated {truth['count']:,} shrimp in {truth['frames']:,} frames.\nSurvey: {out}")
