"""The published Monte Carlo study: how well the Poisson model describes overlapping fish."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from scipy.stats import norm

from aqua_sensing.abundance import occlusion
from aqua_sensing.abundance.monte_carlo import Scatter, same_distribution
from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.errors import FileError
from aqua_sensing.core.progress import Progress, reported
from aqua_sensing.formats.tables import read_table
from aqua_sensing.report import style
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.page import Page
from aqua_sensing.report.summary import Summary, write_summary

BASS = occlusion.Ellipse(0.15, 0.05)
FISH = (10, 20, 40, 60, 80, 100, 120)
EXAMPLE_FISH = 60
PROCESSES = {
    "Independent": Scatter(BASS),
    "Loose schools": Scatter(BASS, school_spread_m=0.35),
    "Tight schools": Scatter(BASS, school_spread_m=0.15),
}
FAN_M2 = PROCESSES["Independent"].fan_area_m2


def overlap_study(
    out: str | Path,
    *,
    seed: int = 0,
    scenes: int = 1000,
    observed: Path | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Summary:
    """`observed` is a table of `covered_m2` by frame, to test against independent fish."""
    cases = [(name, fish) for name in PROCESSES for fish in FISH]
    measured = None if observed is None else _read_areas(observed)
    with ResultsFolder(out, overwrite=overwrite) as folder:
        areas = {
            (name, fish): PROCESSES[name].covered_areas(fish, scenes, seed + number)
            for number, (name, fish) in enumerate(reported(cases, len(cases), progress))
        }
        expected = FAN_M2 * occlusion.expected_coverage(FISH, BASS.area_m2, FAN_M2)
        departures = {
            name: np.array([areas[name, fish].mean() for fish in FISH]) / expected - 1
            for name in PROCESSES
        }
        table = folder.table("coverage.csv", ["fish", "poisson_model_m2", *PROCESSES])
        table.add_columns(
            np.array(FISH), expected, *(expected * (1 + d) for d in departures.values())
        )

        example = areas["Independent", EXAMPLE_FISH]
        tests = {
            name: same_distribution(areas[name, EXAMPLE_FISH], example)
            for name in list(PROCESSES)[1:]
        }
        if measured is not None:
            fish = round(
                float(occlusion.fish_from_coverage(measured.mean() / FAN_M2, BASS.area_m2, FAN_M2))
            )
            alike = PROCESSES["Independent"].covered_areas(max(fish, 1), scenes, seed)
            tests[f"Observed frames, against {fish} fish"] = same_distribution(measured, alike)
        _page(departures, example, tests, seed).write(folder)
        return write_summary(
            folder,
            "study",
            frames=scenes * len(cases),
            inputs=filter(None, [observed]),
            model=None,
            settings={"seed": seed, "scenes": scenes},
            data="simulated",
            mean_departure={name: values.mean() for name, values in departures.items()},
            kolmogorov_smirnov={name: {"d": d, "p": p} for name, (d, p) in tests.items()},
        )


def _read_areas(path: Path) -> Floats:
    areas = np.array([row["covered_m2"] for row in read_table(path, {"covered_m2": float})])
    if len(areas) < 2 or areas.min() < 0 or areas.max() > FAN_M2:
        raise FileError(path, f"needs two or more areas from 0 to the fan's {FAN_M2:.2f} m2")
    return areas


def _page(
    departures: dict[str, Floats], example: Floats, tests: dict[str, tuple[float, float]], seed: int
) -> Page:
    page = Page("Overlap study", "Simulated 15 x 5 cm ellipses in a 2 m, 80 degree fan")
    means = ", ".join(f"{name.lower()} {values.mean():+.1%}" for name, values in departures.items())
    page.answer("Covered area against the Poisson model", f"On average: {means}.")
    with page.plot(f"{EXAMPLE_FISH} fish, independent and in tight schools.", ncols=2) as panels:
        for axes, name in zip(panels, ("Independent", "Tight schools"), strict=True):
            picture = PROCESSES[name].picture(EXAMPLE_FISH, np.random.default_rng(seed)) > 0
            axes.imshow(picture[:, picture.shape[1] // 2 :].T, cmap="Blues", origin="lower")
            axes.set_axis_off()
    with page.plot("How far the covered area departs from the Poisson model.") as axes:
        for name, values in departures.items():
            axes.plot(FISH, 100 * values, "o-", label=name)
        axes.set(xlabel="Fish in the fan", ylabel="Departure (%)")
        axes.legend()
    counts = example / BASS.area_m2
    for values, label in ((example, "Covered area (m²)"), (counts, "Fish that can be told apart")):
        with page.plot(f"Scenes of {EXAMPLE_FISH} independent fish, with a normal fit.") as axes:
            edges = axes.hist(values, 25, density=True)[1]
            axes.plot(edges, norm.pdf(edges, values.mean(), values.std()), color=style.ORANGE)
            axes.set(xlabel=label, ylabel="Density")
    _plot_saturation(page)
    page.heading("Kolmogorov-Smirnov tests against independent fish")
    page.table(
        ["SampledVolume", "D", "p"], [(n, f"{d:.3f}", f"{p:.3g}") for n, (d, p) in tests.items()]
    )
    return page


def _plot_saturation(page: Page) -> None:
    models = {"Poisson": occlusion.fish_from_coverage, "Linear": occlusion.fish_without_overlap}
    coverage = np.linspace(0, occlusion.MAX_SATURATION, 100)
    with page.plot("The fish that it takes to cover the fan, with and without overlap.") as axes:
        for name, fish_for in models.items():
            label = f"{name}: 90% at {float(fish_for(0.9, BASS.area_m2, FAN_M2)):,.0f} fish"
            axes.plot(fish_for(coverage, BASS.area_m2, FAN_M2), 100 * coverage, label=label)
        axes.set(xlabel="Fish in the fan", ylabel="Coverage (%)")
        axes.legend()
