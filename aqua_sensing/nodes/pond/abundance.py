"""The running stock estimate as a node."""

from __future__ import annotations

from aqua_sensing.core.tracks import Tracks
from aqua_sensing.nodes.runtime import topics
from aqua_sensing.nodes.runtime.process import Process
from aqua_sensing.nodes.runtime.stage_node import StageNode, Stages
from aqua_sensing.settings import Settings


class AbundanceNode(StageNode):
    # A calibration holds only for the settings that it was made with.
    fixed = tuple(Settings.model_fields)

    def __init__(self, process: Process) -> None:
        super().__init__("abundance", process, topics.TRACKS, topics.ESTIMATE)

    def build(self, settings: Settings) -> Stages:
        run = self.run
        if run.arguments.input and run.survey is None:
            return []  # A plain recording has no tiers to estimate from.
        from aqua_sensing.abundance.estimator import StockEstimator

        detector = run.detector(settings).describe() if run.calibration else None
        estimator = StockEstimator(settings, run.site, run.calibration, detector=detector)
        for note in () if self.lossless else estimator.notes:
            self.get_logger().warning(note)
        self._estimator = estimator
        return [estimator]

    def step(self, item: Tracks) -> None:
        # A replay that nobody follows needs only its last estimate.
        if self.lossless and self._stages and not self.results.wanted:
            self._estimator.add(item)
        else:
            super().step(item)
