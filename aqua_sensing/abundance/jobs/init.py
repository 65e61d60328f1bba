"""Turn recordings and the facts of a site into a survey folder."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aqua_sensing.abundance.report.plan import share_in_water, show_plan
from aqua_sensing.abundance.still_periods import Period
from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.formats.recording import Recording
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.report.page import Page
from aqua_sensing.report.style import number
from aqua_sensing.settings.site import Site
from aqua_sensing.survey.water import Water

SITE, TIERS, PLAN = FILES = "site.yaml", "tiers.csv", "plan.html"
WALL_SLACK_M = 0.05


@dataclass(frozen=True)
class Stay:
    """One stay at one depth: a whole recording, or a period of it."""

    recording: Recording
    depth_m: float
    station: str = ""
    period: Period | None = None


def survey_folder(out: Path, *, overwrite: bool = False) -> ResultsFolder:
    """Made before the first question, so that nobody answers them all and is then refused."""
    return ResultsFolder(out, overwrite=overwrite, kind="init", names=FILES)


def write_survey(folder: ResultsFolder, site: Site, tiers: Sequence[Stay]) -> None:
    """The recordings stay where they are; `tiers.csv` holds the way to them."""
    firsts = {tier.recording: next(tier.recording.frames()).info for tier in tiers}
    for info in firsts.values():
        site.sonar.aperture_deg(info.sonar.mode)
    for tier in tiers:
        _check_period(tier)
    fans = {tier.station: firsts[tier.recording].geometry for tier in tiers}
    notes = _cautions(site, tiers)
    for name, fan in fans.items():
        check_station(site, name)
        if (share := share_in_water(site, name, fan)) < 0.5:
            notes.append(
                f"Only {share:.0%} of the fan{f' of {name}' if name else ''} lies in the water. "
                "Check the size of the enclosure, and the sonar's place and heading."
            )
    for note in notes:
        logging.getLogger(__name__).warning("%s", note)

    folder.write_text(SITE, site.as_yaml())
    rows = tier_rows(tiers, folder.out)
    table = folder.table(TIERS, list(rows[0]))
    for row in rows:
        table.add_row(*row.values())

    page = Page("Survey plan", site.name)
    depths_m = [tier.depth_m for tier in tiers]
    page.answer(
        f"Depths from {min(depths_m):g} to {max(depths_m):g} m",
        "Check that the plan and the table match what was done, then run aqua stock on this "
        "folder. To put something right, edit site.yaml or tiers.csv.",
    )
    for note in notes:
        page.note(note)
    page.tiles(_key_facts(site))
    show_plan(page, site, fans)
    page.heading("Tiers")
    shown = [[Path(str(file)).name, *rest] for file, *rest in map(dict.values, rows)]
    page.table([_TITLES[column] for column in rows[0]], shown)
    page.write(folder, PLAN)


_TITLES = {
    "file": "Recording",
    "depth_m": "Depth (m)",
    "station": "Station",
    "start_s": "From (s)",
    "end_s": "To (s)",
}


def tier_rows(tiers: Sequence[Stay], out: Path) -> list[dict[str, str | float]]:
    """The rows of `tiers.csv` in `out`."""
    rows = []
    for tier in tiers:
        row: dict[str, str | float] = {"file": _way_to(tier.recording.path, out)}
        row["depth_m"] = tier.depth_m
        if tier.station:
            row["station"] = tier.station
        if tier.period:
            row["start_s"], row["end_s"] = tier.period
        rows.append(row)
    return rows


def check_station(site: Site, name: str) -> None:
    water = Water(site)
    at = water.station(name)
    if water.wall_distance(np.array(at.x_m), np.array(at.y_m)) < -WALL_SLACK_M:
        raise AquaError(
            f"station '{name}' at {at.x_m:g}, {at.y_m:g} is outside the water; "
            "its place is given in metres"
        )


def _check_period(tier: Stay) -> None:
    duration_s = tier.recording.info().duration_s
    if tier.period and tier.period[0] > duration_s:
        cause = f"lasts {duration_s:.1f} s, so no period can start at {tier.period[0]:g} s"
        raise FileError(tier.recording.path, cause)


def _cautions(site: Site, tiers: Sequence[Stay]) -> list[str]:
    notes = []
    if site.just_fed:
        notes.append(
            "The fish were fed less than an hour before, and may still crowd the feeder. "
            "That biases an estimate: next time, survey before feeding."
        )
    if len({tier.depth_m for tier in tiers}) < 3:
        notes.append("Fewer than three depths say little about the water between them.")
    return notes


def _key_facts(site: Site) -> dict[str, str]:
    aperture = site.sonar.vertical_aperture_deg
    apertures = aperture.values() if isinstance(aperture, dict) else [aperture]
    length_m = site.stock.length_m
    return {
        "Water depth": number(Water(site).depth_m, "m"),
        "Fish length": number(length_m and 100 * length_m, "cm"),
        "Vertical aperture": " or ".join(f"{value:g}\N{DEGREE SIGN}" for value in apertures),
        "Since feeding": number(site.hours_since_feeding, "h", 2),
    }


def _way_to(path: Path, folder: Path) -> str:
    target, start = path.resolve(), folder.resolve()
    # On Windows there is no relative path to another drive.
    way = os.path.relpath(target, start) if target.drive == start.drive else target
    return Path(way).as_posix()
