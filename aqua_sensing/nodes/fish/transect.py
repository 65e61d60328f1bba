"""The live map of fish density, as markers and, given a folder, as files."""

from __future__ import annotations

import time
from typing import Any

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from aqua_sensing.core.tracks import Tracks
from aqua_sensing.counting.transect.density import Transect
from aqua_sensing.counting.transect.report import add_transect, transect_notes, write_transect
from aqua_sensing.nodes.fish.vehicle import live_motion
from aqua_sensing.nodes.runtime import messages, topics
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.linked_node import OK, WARN
from aqua_sensing.nodes.runtime.process import Process
from aqua_sensing.nodes.runtime.reporting import announce
from aqua_sensing.nodes.runtime.topics import Topic
from aqua_sensing.report.page import Page
from aqua_sensing.report.results import JobResults
from aqua_sensing.report.summary import Summary
from aqua_sensing.settings import Settings

DENSITY: Topic[Any] = Topic("fish_density", MarkerArray, depth=1)
MARKERS_EVERY_S, FILES_EVERY_S = 2.0, 10.0
# A large map takes a while, and pings wait meanwhile, so it gets at most this share of the time.
TIME_SHARE = 0.01


class TransectNode(AquaNode):
    def __init__(self, process: Process) -> None:
        super().__init__("transect", process)
        motion, self._navigation = live_motion(self)
        self._transect = Transect(motion)
        self._markers = self.outlet(DENSITY)
        self._tracks = self.inlet(topics.TRACKS, self._add)
        self._due_at = {self._show: 0.0, self._save: time.monotonic() + FILES_EVERY_S}
        self._results: JobResults | None = None
        options = self.declare_options("record", "overwrite", "sonar_topic")
        if self.run.arguments.out or options.record:
            settings = self.settings(*Settings.model_fields)
            self._results = JobResults(
                "transect",
                self.run.out,
                settings,
                inputs=[options.sonar_topic or topics.PINGS.name],
                model=self.run.detector(settings).describe(),
                overwrite=options.overwrite,
                live=True,
            )

    def close(self) -> None:
        if not self._results:
            return
        with self._results:
            if self._tracks.received:
                with self._results.folder as folder:
                    summary = self._write(self._results, running=False)
                    self._page(summary).write(folder)
                announce(self, [_headline(summary)])

    def _add(self, tracks: Tracks) -> None:
        self._navigation.catch_up()
        self._transect.add(tracks)
        fault = self._transect.motion.navigator.fault
        self.report_health(WARN if fault else OK, fault or "running", **self._transect.pings)
        for task, period_s in ((self._show, MARKERS_EVERY_S), (self._save, FILES_EVERY_S)):
            if (began := time.monotonic()) >= self._due_at[task]:
                task()
                self._due_at[task] = began + max(period_s, (time.monotonic() - began) / TIME_SHARE)

    def _save(self) -> None:
        if self._results:
            self._write(self._results, running=True)

    def _write(self, results: JobResults, *, running: bool) -> Summary:
        entry = write_transect(self._transect, results.folder)
        notes = [*transect_notes(self._transect), *self._transect.motion.navigator.notes]
        return results.write_summary(
            self._tracks.received, transect=entry, running=running, notes=notes, site=self.run.site
        )

    def _page(self, summary: Summary) -> Page:
        page = Page(self.run.site.name or "Fish transect")
        page.answer(_headline(summary))
        for note in summary["notes"]:
            page.note(note)
        add_transect(page, self._transect, summary["transect"])
        page.provenance(summary)
        return page

    def _show(self) -> None:
        transect = self._transect
        if not (self._markers.wanted and (densities := transect.densities())):
            return
        cell_m, densest = transect.cell_m, max(densities.values()) or 1.0
        head = messages.header(self.now_s(), transect.frame or self.scoped("transect_map"))
        tiles = Marker(header=head, ns="density", type=Marker.CUBE_LIST)
        tiles.scale, tiles.color.a = Vector3(x=cell_m, y=cell_m, z=0.01), 0.5
        height_m = float(transect.path.positions[-1][2])
        for (column, row), density in densities.items():
            tiles.points.append(
                Point(x=(column + 0.5) * cell_m, y=(row + 0.5) * cell_m, z=height_m)
            )
            share = density / densest
            tiles.colors.append(ColorRGBA(r=share, g=0.2 + 0.7 * share, b=0.5 - 0.4 * share, a=0.5))
        self._markers.send(MarkerArray(markers=[tiles]))


def _headline(summary: Summary) -> str:
    entry = summary["transect"]
    if not entry or entry["fish_per_m2"] is None:
        return "No fish density could be measured."
    return (
        f"{'At least ' * entry['at_least']}{100 * entry['fish_per_m2']:.3g} fish per 100 m², "
        f"over {entry['area_m2']:,.0f} m²."
    )
