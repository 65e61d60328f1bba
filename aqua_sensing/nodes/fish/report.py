"""Writes a replay's results, as `aqua count` or `aqua stock` would."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from aqua_sensing.core.errors import AquaError
from aqua_sensing.counting.job import CountResults
from aqua_sensing.counting.report import page as count_page
from aqua_sensing.imaging.quality import QualityMeter
from aqua_sensing.inputs.sonar import assumptions, damage
from aqua_sensing.nodes.runtime import topics
from aqua_sensing.nodes.runtime.process import Process
from aqua_sensing.nodes.runtime.reporting import ReplayReportNode
from aqua_sensing.settings import Settings
from aqua_sensing.survey.health import SonarHealth

if TYPE_CHECKING:
    from aqua_sensing.abundance.jobs.stock import StockResults
    from aqua_sensing.survey.source import Survey


class FishReportNode(ReplayReportNode):
    def __init__(self, process: Process) -> None:
        super().__init__("report", process)
        run, settings = self.run, self.settings(*Settings.model_fields)
        calibration = run.arguments.calibration
        if calibration and not run.survey:
            raise AquaError(f"calibration:= needs a survey, and {run.input} is a plain recording")
        common: dict[str, Any] = {
            "inputs": [*run.source.inputs, *filter(None, [calibration])],
            "model": run.detector(settings).describe(),
            "video": self.options.video,
            "overwrite": self.options.overwrite,
        }
        self._results: StockResults | CountResults
        self._notes: list[str] = []
        if run.survey:
            self._results = self._stock_results(run.survey, settings, common)
        else:
            common |= {"file_of": run.series.file_of, "motion": run.recorded_motion}
            self._results = CountResults(run.out, settings, run.site, **common)
        self._quality = QualityMeter(settings.imaging)
        if settings.imaging.quality_figures:
            self.inlet(topics.FRAMES, self._quality.add)
        self.inlet(topics.FAN_IMAGES, self._results.add_image)
        self.inlet(topics.TRACKS, self._results.add_tracks)

    def close(self) -> None:
        self._results.abort()

    def write(self, health: SonarHealth) -> Iterable[str]:
        recordings, results = self.run.source.recordings, self._results
        # The readers have already warned of damage.
        results.logged.update(damaged := damage(recordings))
        notes = self._notes + assumptions(recordings) + damaged
        if isinstance(results, CountResults):
            return count_page.headline(results.finish(notes, self._quality.summary(), health))
        from aqua_sensing.abundance.report import stock_page

        return stock_page.headline(results.finish(notes, health))

    def _stock_results(
        self, survey: Survey, settings: Settings, common: dict[str, Any]
    ) -> StockResults:
        # A plain count is spared these slow imports.
        from aqua_sensing.abundance.conditions import counting_conditions
        from aqua_sensing.abundance.jobs.recalibrate import REMADE, choose_calibration
        from aqua_sensing.abundance.jobs.stock import StockResults

        run, counting = self.run, counting_conditions(settings, common["model"])
        chosen = choose_calibration(survey, run.arguments.calibration, (), settings, counting, None)
        self._notes = list(chosen.notes)
        results = StockResults(
            run.out, settings, run.site, calibration=chosen.calibration, **common
        )
        if chosen.calibration and chosen.remade:
            results.folder.write_text(REMADE, chosen.calibration.as_text())
        return results
