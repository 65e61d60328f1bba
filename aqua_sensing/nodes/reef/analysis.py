"""A reef survey's analysis as nodes: detection, inventory, pictures and a replay's report."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable
from functools import lru_cache

from aqua_sensing import msg
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.detection.runtime import Model
from aqua_sensing.navigation.local_frame import LocalFrame
from aqua_sensing.nodes.reef import reef_topics
from aqua_sensing.nodes.reef.markers import markers
from aqua_sensing.nodes.runtime import messages
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.display import Display, FramePairs
from aqua_sensing.nodes.runtime.process import Process
from aqua_sensing.nodes.runtime.reporting import ReplayReportNode
from aqua_sensing.nodes.runtime.stage_node import StageNode, Stages
from aqua_sensing.reef.inventory import Inventory
from aqua_sensing.reef.job import reef_model
from aqua_sensing.reef.ping.reading import reading_stage
from aqua_sensing.reef.report.page import headline
from aqua_sensing.reef.report.pings import draw_reef_ping
from aqua_sensing.reef.report.results import ReefResults
from aqua_sensing.reef.types import ReefPing
from aqua_sensing.settings import Settings
from aqua_sensing.survey.health import SonarHealth

# Listing a large reef takes a while, so it gets at most this share of the time.
LISTING_S, LISTING_SHARE = 1.0, 0.1


class ReefDetectionNode(StageNode):
    changeable = ("detection",)

    def __init__(self, process: Process) -> None:
        source, target = reef_topics.POSED_FRAMES, reef_topics.REEF_PINGS
        super().__init__("reef_detection", process, source, target)

    def build(self, settings: Settings) -> Stages:
        min_score = settings.detection.min_score
        return [reading_stage(_model(settings), min_score, live=not self.run.unpaced)]

    def send(self, result: tuple[SonarFrame, ReefPing]) -> None:
        super().send(result[1])


class InventoryNode(AquaNode):
    """Beside a replay's report, it shows the report's inventory instead of making a second one."""

    def __init__(self, process: Process) -> None:
        super().__init__("reef_inventory", process)
        self._inventory = Inventory(self.settings("reef").reef, self.run.site)
        self._origin: LocalFrame | None = None
        self._due_at, self._shared = 0.0, False
        self._lists = self.outlet(reef_topics.INVENTORY)
        self._markers = self.outlet(reef_topics.MARKERS)
        self.inlet(reef_topics.REEF_PINGS, self._add)
        self.inlet(reef_topics.ORIGIN, lambda origin: setattr(self, "_origin", origin))

    def start(self) -> None:
        for node in self.process.nodes:
            if isinstance(node, ReefReportNode):
                self._inventory, self._shared = node.results.inventory, True

    def flush(self) -> None:
        if not self._shared:
            self._inventory.follower.close()
        self._publish()

    def _add(self, ping: ReefPing) -> None:
        if not self._shared:
            self._inventory.add(ping)
        wanted = not self._shared or self._lists.wanted or self._markers.wanted
        if wanted and time.monotonic() >= self._due_at:
            self._publish()

    def _publish(self) -> None:
        began, inventory, origin = time.monotonic(), self._inventory, self._origin
        units = inventory.units(origin)
        head = messages.header(self.now_s(), self.scoped(reef_topics.MAP_FRAME))
        self._lists.send(
            msg.ReefInventory(
                header=head,
                origin_latitude=origin.latitude if origin else math.nan,
                origin_longitude=origin.longitude if origin else math.nan,
                frames=inventory.frames,
                frames_positioned=inventory.with_pose,
                units=[reef_topics.reef_unit(unit) for unit in units],
            )
        )
        self._markers.send(markers(units, inventory.track.arrays(), head))
        self._due_at = began + max(LISTING_S, (time.monotonic() - began) / LISTING_SHARE)


class ReefDisplayNode(AquaNode):
    def __init__(self, process: Process) -> None:
        super().__init__("reef_display", process)
        self._display = Display(self)
        _pair(self, self._show)

    def _show(self, frame: SonarFrame, ping: ReefPing) -> None:
        self._display.show(ping.info.time_s, self.frame_id, lambda: draw_reef_ping(frame, ping))


class ReefReportNode(ReplayReportNode):
    """Keep it in the process of navigation too, which knows what was assumed."""

    def __init__(self, process: Process) -> None:
        super().__init__("reef_report", process)
        settings = self.settings(*Settings.model_fields)
        self.results = ReefResults(
            self.run.out,
            settings,
            self.run.reef,
            _model(settings).describe(),
            earlier=self.run.arguments.earlier,
            video=self.options.video,
            overwrite=self.options.overwrite,
        )
        _pair(self, self.results.add)

    def close(self) -> None:
        self.results.abort()

    def write(self, health: SonarHealth) -> Iterable[str]:
        return headline(self.results.finish((), health))


def _pair(node: AquaNode, take: Callable[[SonarFrame, ReefPing], None]) -> None:
    pairs = FramePairs(take, lossless=node.lossless)
    node.inlet(reef_topics.POSED_FRAMES, pairs.add_pixels)
    node.inlet(reef_topics.REEF_PINGS, pairs.add_results)


def _model(settings: Settings) -> Model:
    return _load_model(settings.detection.model)


@lru_cache(1)
def _load_model(name: str) -> Model:
    return reef_model(Settings().with_model(name))
