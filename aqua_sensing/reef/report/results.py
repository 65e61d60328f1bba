"""The results folder of a reef survey, filled ping by ping."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2

from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.reef.changes import compare
from aqua_sensing.reef.inventory import Inventory
from aqua_sensing.reef.numbering import renumbered
from aqua_sensing.reef.registration import NotComparable
from aqua_sensing.reef.report.files import StoredSurvey
from aqua_sensing.reef.report.findings import Findings, tally, unit_figures
from aqua_sensing.reef.report.geojson import write_survey
from aqua_sensing.reef.report.notes import inventory_notes
from aqua_sensing.reef.report.page import reef_page
from aqua_sensing.reef.report.pings import draw_reef_ping
from aqua_sensing.reef.report.tables import PingOutputs, write_tables
from aqua_sensing.reef.source import ReefInput
from aqua_sensing.reef.types import ReefPing
from aqua_sensing.reef.units import ReefUnit
from aqua_sensing.report.results import JobResults
from aqua_sensing.report.style import utc_time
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
        self.inventory = Inventory(settings.reef, source.site)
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
        self._pings.add(frame, ping, self.inventory.add(ping, fix_error_m), navigator.origin)
        self.inventory.follower.stack(frame, ping)

    def finish(self, notes: Iterable[str] = (), health: SonarHealth | None = None) -> Summary:
        inventory, navigator = self.inventory, self._source.navigator
        origin, health = navigator.origin, health or SonarHealth()
        inventory.follower.close()
        units = inventory.units(origin, fit_tilt=navigator.mounting.tilt_is_assumed)
        notes = [*notes, *health.notes(), *self._source.all_notes()]
        notes += inventory_notes(inventory, units, navigator)
        best = (
            self._pings.best
            and cv2.imencode(".jpg", draw_reef_ping(*self._pings.best))[1].tobytes()
        )
        found = Findings(units, origin, inventory.track.arrays(), inventory.swaths(), None, best)
        found, absent, comparison = self._compared(found, notes)
        frames = inventory.frames + health.left_out.total()
        start = utc_time(self._source.span_s[0])
        with self.folder as folder:
            write_survey(folder, found, absent)
            write_tables(folder, found.units, found.changes)
            summary = self.write_summary(
                frames,
                date=start.date() if start else self._source.site.date,
                reefs=_figures(found.units, inventory, frames),
                changes=comparison,
                compared=None if self._earlier is None else found.changes is not None,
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
            reef_page(summary, found).write(folder)
        return summary

    def _compared(
        self, found: Findings, notes: list[str]
    ) -> tuple[Findings, list[ReefUnit], dict[str, Any] | None]:
        """Also the earlier units that are absent, and the tally. Failures are added to `notes`."""
        if not self._earlier:
            return found, [], None
        try:
            if not (found.origin and (found.swaths or any(unit.located for unit in found.units))):
                raise NotComparable("this one has no positions")
            earlier = self._earlier.in_frame(found.origin)
            changes, tide_m = compare(earlier, found.units, found.swaths)
        except NotComparable as cause:
            notes.append(
                f"The earlier survey could not be compared: {cause}. Units are numbered afresh."
            )
            return found, [], None
        notes += self._earlier.notes
        units, changes, absent = renumbered(earlier, found.units, changes)
        then = next(filter(None, (utc_time(unit.time_s) for unit in earlier.units)), None)
        about = {"earlier_count": len(earlier.units), "earlier_date": then and then.date()}
        comparison = {**about, "tide_m": tide_m, **tally(changes)}
        return replace(found, units=units, changes=changes), absent, comparison


def _figures(units: list[ReefUnit], inventory: Inventory, frames: int) -> dict[str, Any]:
    figures = unit_figures(units)
    may_repeat = len(units) > max(figures["located"], 1) or bool(inventory.suspected_ahead_m)
    may_miss = inventory.with_seabed < (1 - MOST_BLIND_SHARE) * frames
    status = "upper_bound" if may_repeat else "ok"
    if may_miss:
        status = "uncertain" if may_repeat else "lower_bound"
    if not (units or inventory.with_seabed):
        status, figures["count"], figures["subsidence_m2"] = "insufficient", None, None
    left_out = {"fleeting": inventory.follower.fleeting, "doubtful": inventory.doubtful}
    left_out["boulders"] = inventory.boulders
    return {"status": status} | figures | left_out
