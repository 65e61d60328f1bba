"""Simulate a survey and analyse it as a real one, so that the answer can be checked."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from aqua_sensing.abundance.jobs.calibrate import calibrate
from aqua_sensing.abundance.jobs.stock import stock
from aqua_sensing.core.progress import Progress
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.summary import Summary
from aqua_sensing.simulation.pond.job import simulate
from aqua_sensing.simulation.presets import load_scene

# Between the cage's census and its survey, a fifth of the fish are harvested.
LEFT_AFTER_HARVEST = 0.8
CAGE_SWEEPS = 3

Steps = Callable[[str], AbstractContextManager[Progress | None]]
"""Called with the name of each step, to give the `Progress` for it."""


@dataclass(frozen=True)
class Demonstration:
    summary: Summary
    true_fish: int
    census_fish: int | None
    """The stock that was calibrated on, if any."""


def demo(
    name: str,
    out: str | Path,
    *,
    seed: int = 0,
    overrides: list[str] | None = None,
    overwrite: bool = False,
    steps: Steps = lambda _: nullcontext(),
) -> Demonstration:
    """Write the results to `out`, and the simulated survey to `out/survey`.

    The `cage` is first calibrated on another stock, whose survey is in `out/census`.
    """
    out, overrides = Path(out), overrides or []
    # Refuses a folder that holds results before the long work, not after it.
    ResultsFolder(out, overwrite=overwrite).abort()
    calibration = census_fish = None
    if name == "cage":
        overrides = [f"plan.sweeps={CAGE_SWEEPS}", *overrides]
        census = load_scene(name, overrides)
        census_fish, calibration = census.fish.count, out / "calibration.yaml"
        with steps("Simulating a known stock") as progress:
            simulate(census, out / "census", seed=seed + 1, overwrite=overwrite, progress=progress)
        with steps("Calibrating") as progress:
            calibrate(
                out / "census", census_fish, calibration, overwrite=overwrite, progress=progress
            )
        overrides.append(f"fish.count={round(census_fish * LEFT_AFTER_HARVEST)}")

    scene = load_scene(name, overrides)
    with steps("Simulating") as progress:
        simulate(scene, out / "survey", seed=seed, overwrite=overwrite, progress=progress)
    with steps("Estimating") as progress:
        summary = stock(
            out / "survey",
            out,
            calibration=calibration,
            notes=[f"This survey is simulated. The true stock is {scene.fish.count:,} fish."],
            overwrite=overwrite,
            progress=progress,
        )
    return Demonstration(summary, scene.fish.count, census_fish)
