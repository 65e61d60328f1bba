"""The results folder of a reef survey, filled ping by ping."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.reef.changes import CHANGED, UNKNOWN, Change, compare
from aqua_sensing.reef.inventory import Inventory
from aqua_sensing.reef.registration import NotComparable
from aqua_sensing.reef.report.files import StoredSurvey, write_survey
from aqua_sensing.reef.report.notes import inventory_notes
from aqua_sensing.reef.report.page import reef_page
from aqua_sensing.reef.report.tables import PingOutputs, write_tables
from aqua_sensing.reef.source import ReefInput
from aqua_sensing.reef.types import ReefPing
from aqua_sensing.reef.units import ReefUnit
from aqua_sensing.report.results import JobResults
from aqua_sensing.report.summary import Summary
from aqua_sensing.settings import Settings
from aqua_sensing.survey.health import SonarHealth

# With more of the pings faulty or without a seabed, units may have gone by unseen.
MOST_BLIND_SHARE = 0.1


class ReefResults(JobResults):
    def __init__(
        self,
        out: str | Path,
        settings: Settings,
        source: ReefInput,
        model: Mapping[str, Any],
        *,
        earlier: str | Path | None = None,
        video: bool = False,
        overwrite: bool = False,
    ) -> None:
        self._source, self._gnss_error_m = source, settings.reef.gnss_error_m
        self._earlier = StoredSurvey(Path(earlier)) if earlier else None
        self._inventory = Inventory(settings.reef, source.site)
        inputs = [*source.inputs, *([self._earlier.path] if self._earlier else [])]
        super().__init__("reef", out, settings, inputs=inputs, model=model, overwrite=overwrite)
        try:
            self._pings = PingOutputs(self.folder, video=video)
        except BaseException:
            self.abort()
            raise

    def add(self, frame: SonarFrame, ping: ReefPing) -> None:
        navigator = self._source.navigator
        fix_error_m = navigator.fix_error_m(ping.info.time_s, self._gnss_error_m)
        self._pings.add(frame, ping, self._inventory.add(ping, fix_error_m), navigator.origin)

    def finish(self, notes: Iterable[str] = (), health: SonarHealth | None = None) -> Summary:
        inventory, navigator = self._inventory, self._source.navigator
        origin, health = navigator.origin, health or SonarHealth()
        inventory.follower.close()
        units = inventory.units(origin, fit_tilt=navigator.mounting.tilt_is_assumed)
        notes = [*notes, *health.notes(), *self._source.all_notes()]
        notes += inventory_notes(inventory, units, navigator)
        changes, comparison = self._compare(units, notes)
        frames = inventory.frames + health.left_out.total()
        with self.folder as folder:
            write_survey(folder, units, inventory, origin)
            write_tables(folder, units, changes)
            summary = self.write_summary(
                frames,
                reefs=_figures(units, inventory, frames),
                changes=comparison,
                compared=None if self._earlier is None else changes is not None,
                navigation={
                    "frames_positioned": inventory.with_pose,
                    "track_m": inventory.track.length_m,
                    "origin": origin,
                    "mounting": navigator.mounting.describe(),
                    "aperture_deg": inventory.aperture_deg,
                    "clock_offset_s": navigator.clock_offset_s,
                },
                frames_with_seabed=inventory.with_seabed,
                sonar_health=health.counts() | {"usable": inventory.frames},
                notes=notes,
                site=self._source.site,
            )
            reef_page(summary, units, inventory, origin, changes, self._pings.best).write(folder)
        return summary

    def _compare(
        self, units: list[ReefUnit], notes: list[str]
    ) -> tuple[list[Change], dict[str, Any]] | tuple[None, None]:
        """The changes and their tally. Why there are none is added to `notes`."""
        if not self._earlier:
            return None, None
        origin, swaths = self._source.navigator.origin, self._inventory.swaths()
        try:
            if not (origin and (swaths or any(unit.located for unit in units))):
                raise NotComparable("this one has no positions")
            earlier = self._earlier.in_frame(origin)
            changes, tide_m = compare(earlier, units, swaths)
        except NotComparable as cause:
            notes.append(f"The earlier survey could not be compared: {cause}.")
            return None, None
        notes += self._earlier.notes
        tally = {
            word.replace(" ", "_"): sum(word in each.change.split(", ") for each in changes)
            for word in ("unchanged", *CHANGED, *UNKNOWN)
        }
        return changes, {"earlier_count": len(earlier.units), "tide_m": tide_m} | tally


def _figures(units: list[ReefUnit], inventory: Inventory, frames: int) -> dict[str, Any]:
    tilts, pits = [unit.tilt_deg for unit in units], [unit.subsidence_m2 for unit in units]
    located = sum(unit.located for unit in units)
    steepest = max(units, key=lambda unit: unit.tilt_deg, default=None)
    may_repeat = len(units) > max(located, 1) or bool(inventory.suspected_ahead_m)
    may_miss = inventory.with_seabed < (1 - MOST_BLIND_SHARE) * frames
    status = "upper_bound" if may_repeat else "ok"
    if may_miss:
        status = "uncertain" if may_repeat else "lower_bound"
    known = bool(units) or inventory.with_seabed > 0
    return {
        "status": status if known else "insufficient",
        "count": len(units) if known else None,
        "located": located,
        "full_tilt": sum(not unit.tilt_is_lower_bound for unit in units),
        "median_tilt_deg": np.median(tilts) if units else None,
        "max_tilt_deg": max(tilts, default=None),
        "steepest_id": steepest and steepest.id,
        "max_tilt_is_lower_bound": steepest and steepest.tilt_is_lower_bound,
        "scoured": sum(pit > 0 for pit in pits),
        "subsidence_m2": None if (units or not known) and np.isnan(pits).all() else np.nansum(pits),
        "fleeting": inventory.follower.fleeting,
        "doubtful": inventory.doubtful,
    }
