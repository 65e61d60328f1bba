"""From sonar pings and navigation to an inventory of reef units."""

from __future__ import annotations

import datetime
import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.progress import Progress, reported
from aqua_sensing.detection.runtime import Model
from aqua_sensing.navigation.stage import NavigationStage
from aqua_sensing.reef.changes import CHANGED, UNKNOWN, Change, compare
from aqua_sensing.reef.inventory import Inventory
from aqua_sensing.reef.ping.marking import ReefMarker
from aqua_sensing.reef.ping.measuring import ReefMeasurer
from aqua_sensing.reef.report import files as reef_files
from aqua_sensing.reef.report.page import reef_page
from aqua_sensing.reef.report.tables import PingOutputs, write_tables
from aqua_sensing.reef.source import Paths, ReefInput
from aqua_sensing.reef.types import ReefPing
from aqua_sensing.reef.units import ReefUnit
from aqua_sensing.report.results import JobResults
from aqua_sensing.report.summary import Summary
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site
from aqua_sensing.survey.context import ContextStage


def reef(
    recording: Paths,
    out: str | Path,
    *,
    model: str | Path | None = None,
    nav: Paths = (),
    earlier: str | Path | None = None,
    site: Site | str | Path | None = None,
    settings: Settings | None = None,
    start: datetime.datetime | None = None,
    range_m: float | None = None,
    fov_deg: float | None = None,
    near_m: float | None = None,
    fps: float | None = None,
    topic: str | None = None,
    video: bool = False,
    notes: Iterable[str] = (),
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Summary:
    """Write the inventory and the report to `out`, and return the content of `summary.json`.

    `recording` is a survey folder, a bag, or one or more sonar logs or videos. `nav` names NMEA
    logs or a bag, in place of any that `recording` holds. `earlier` is another survey's results.
    """
    source = ReefInput(
        recording, nav, site, topic, start, range_m=range_m, fov_deg=fov_deg, near_m=near_m, fps=fps
    )
    settings = settings or source.settings or Settings()
    if model:
        detection = settings.detection.model_copy(update={"model": str(model)})
        settings = settings.model_copy(update={"detection": detection})
    network = reef_model(settings)
    context, marker, measurer = reef_stages(network, settings)
    results = ReefResults(
        out, settings, source, network.describe(), earlier=earlier, video=video, overwrite=overwrite
    )
    try:
        frames = reported(source.frames(), source.frame_count, progress)
        posed = NavigationStage(source.navigator).run(frames)
        for marked in marker.run_in_thread(context.run(posed)):
            for ping in measurer.step(marked):
                results.add(marked.frame, ping)
        summary = results.finish(notes)
    finally:
        results.abort()
    for note in summary["notes"]:
        logging.getLogger(__name__).warning("%s", note)
    return summary


# The package's own name `reef` is its subpackage's.
map_reef = reef


def reef_stages(model: Model, settings: Settings) -> tuple[ContextStage, ReefMarker, ReefMeasurer]:
    """No ping is mirrored, since the seabed shows which way up the sonar is."""
    return ContextStage(), ReefMarker(model, settings.detection.min_score), ReefMeasurer()


def reef_model(settings: Settings) -> Model:
    if settings.detection.model == Settings().detection.model:
        raise AquaError(
            "name the reef model with --model FILE. To try the bundled one, which has seen "
            "simulated reefs only, give --model reef-simulated"
        )
    return Model(settings.detection.model, threads=1)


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
        self._source = source
        self._earlier = reef_files.StoredSurvey(Path(earlier)) if earlier else None
        self._inventory = Inventory(settings.reef, source.site)
        inputs = [*source.inputs, *filter(None, [earlier])]
        super().__init__("reef", out, settings, inputs=inputs, model=model, overwrite=overwrite)
        try:
            self._pings = PingOutputs(self.folder, video=video)
        except BaseException:
            self.abort()
            raise

    def add(self, frame: SonarFrame, ping: ReefPing) -> None:
        self._pings.add(frame, ping, self._inventory.add(ping), self._source.navigator.origin)

    def finish(self, notes: Iterable[str] = ()) -> Summary:
        inventory, navigator = self._inventory, self._source.navigator
        origin, mounting = navigator.origin, navigator.mounting
        inventory.follower.close()
        units = inventory.units(origin, fit_tilt=mounting.tilt_is_assumed)
        notes = [*notes, *self._source.all_notes(), *inventory.cautions(units, origin, mounting)]
        changes: list[Change] | None = None
        comparison = None
        if self._earlier and origin and inventory.locator.located:
            earlier = self._earlier.in_frame(origin)
            changes, tide_m = compare(earlier, units, inventory.swath.arrays())
            comparison = {"earlier_count": len(earlier.units), "tide_m": tide_m} | _tally(changes)
            notes += self._earlier.notes
        elif self._earlier:
            notes.append("Without positions, the earlier survey could not be compared.")
        left_out = {"fleeting": inventory.follower.fleeting, "doubtful": inventory.doubtful}
        with self.folder as folder:
            reef_files.write_survey(folder, units, inventory, origin)
            write_tables(folder, units, changes)
            summary = self.write_summary(
                inventory.frames,
                reefs=_figures(units) | left_out,
                changes=comparison,
                navigation={
                    "frames_positioned": inventory.with_pose,
                    "track_m": inventory.track.length_m,
                    "origin": origin,
                    "mounting": mounting.describe(),
                    "aperture_deg": inventory.errors.aperture_deg,
                },
                frames_with_seabed=inventory.with_seabed,
                notes=notes,
                site=self._source.site,
            )
            reef_page(summary, units, inventory, origin, changes, self._pings.best).write(folder)
        return summary


def _figures(units: list[ReefUnit]) -> dict[str, Any]:
    tilts, pits = [unit.tilt_deg for unit in units], [unit.subsidence_m2 for unit in units]
    return {
        "count": len(units),
        "located": sum(unit.located for unit in units),
        "full_tilt": sum(not unit.tilt_is_lower_bound for unit in units),
        "median_tilt_deg": np.median(tilts) if units else None,
        "max_tilt_deg": max(tilts, default=None),
        "scoured": sum(pit > 0 for pit in pits),
        "subsidence_m2": None if units and np.isnan(pits).all() else np.nansum(pits),
    }


def _tally(changes: list[Change]) -> dict[str, int]:
    return {
        word.replace(" ", "_"): sum(word in each.change.split(", ") for each in changes)
        for word in ("unchanged", *CHANGED, *UNKNOWN)
    }
