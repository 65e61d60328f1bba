"""Writes a replay's results, as `aqua count` or `aqua stock` would."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from aqua_sensing.abundance.jobs.stock import StockResults
from aqua_sensing.abundance.report import stock_page
from aqua_sensing.core.errors import AquaError
from aqua_sensing.counting.job import CountResults
from aqua_sensing.counting.report import page as count_page
from aqua_sensing.imaging.quality import QualityMeter
from aqua_sensing.inputs.sonar import assumptions, damage
from aqua_sensing.nodes.runtime import topics
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.report.folder import REPORT
from aqua_sensing.report.summary import Summary
from aqua_sensing.settings import Settings

if TYPE_CHECKING:
    from aqua_sensing.nodes.process import Process

VIDEO = "Also write an annotated MP4."
OVERWRITE = "Replace earlier results in that folder."


class ReportNode(AquaNode):
    """Keep it in the source's process, which alone knows what could not be read."""

    def __init__(self, process: Process) -> None:
        super().__init__("report", process)
        run, settings = self.run, self.settings(*Settings.model_fields)
        if not self.lossless:
            raise AquaError("the report node needs lockstep; a live run reports from its bag")
        if run.arguments.calibration and not run.survey:
            raise AquaError(f"calibration:= needs a survey, and {run.input} is a plain recording")
        common: dict[str, Any] = {
            "inputs": [*run.source.inputs, *filter(None, [run.arguments.calibration])],
            "model": run.describe_detector(settings),
            "video": self.option("video", False, VIDEO),
            "overwrite": self.option("overwrite", False, OVERWRITE),
        }
        self._quality = QualityMeter(settings.imaging, run.site)
        if settings.imaging.quality_figures:
            self.inlet(topics.FRAMES, self._quality.add)
        self._results = (
            StockResults(run.out, settings, run.site, calibration=run.calibration, **common)
            if run.survey
            else CountResults(run.out, settings, run.site, **common)
        )
        self.inlet(topics.FAN_IMAGES, self._results.add_image)
        self.inlet(topics.TRACKS, self._results.add_tracks)

    def start(self) -> None:
        at_the_end(self, self._write)

    def close(self) -> None:
        self._results.abort()

    def _write(self) -> None:
        recordings, results = self.run.source.recordings, self._results
        notes = assumptions(recordings) + damage(recordings)
        if isinstance(results, StockResults):
            summary = results.finish(notes)
            announce(self, stock_page.headline(summary), summary)
        else:
            summary = results.finish(notes, self._quality.summary())
            announce(self, count_page.headline(summary), summary)


def at_the_end(node: AquaNode, write: Callable[[], None]) -> None:
    """Once every node of a replay has finished, call `write` and end the process."""
    lockstep = node.process.lockstep
    assert lockstep

    def watch() -> None:
        if lockstep.finished:
            lockstep.watchers.remove(watch)
            with node.process.long_work():
                write()
            node.process.end()

    lockstep.watchers.append(watch)


def announce(node: AquaNode, headline: Iterable[str], summary: Summary) -> None:
    notes = (f"Note: {note}" for note in summary["notes"])
    for line in (" ".join(headline), *notes, f"Report: {node.run.out / REPORT}"):
        node.get_logger().info(line)
