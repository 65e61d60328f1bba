"""A reef survey's analysis as nodes: detection, inventory, pictures and a replay's report."""

from __future__ import annotations

import math
import time
from collections import deque
from functools import partial
from typing import TYPE_CHECKING, Any

from aqua_sensing import msg
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.navigation.local_frame import LocalFrame
from aqua_sensing.nodes.pond.report import OVERWRITE, VIDEO, announce, at_the_end
from aqua_sensing.nodes.pond.stages import StageNode
from aqua_sensing.nodes.reef import reef_topics
from aqua_sensing.nodes.reef.markers import markers
from aqua_sensing.nodes.runtime import messages, topics
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.reef.inventory import Inventory
from aqua_sensing.reef.job import ReefResults, reef_model, reef_stages
from aqua_sensing.reef.report.page import headline
from aqua_sensing.reef.report.pings import draw_reef_ping
from aqua_sensing.reef.types import ReefPing
from aqua_sensing.settings import Settings

if TYPE_CHECKING:
    from aqua_sensing.nodes.process import Process

# Listing a large reef takes a while, so it gets at most this share of the time.
LISTING_S, LISTING_SHARE = 1.0, 0.1


def detection(process: Process) -> StageNode:
    return StageNode(
        "reef_detection",
        process,
        reef_topics.POSED_FRAMES,
        reef_topics.REEF_PINGS,
        lambda settings, _: list(reef_stages(reef_model(settings), settings)),
        "detection",
    )


class InventoryNode(AquaNode):
    def __init__(self, process: Process) -> None:
        super().__init__("reef_inventory", process)
        self._inventory = Inventory(self.settings("reef").reef, self.run.site)
        self._origin: LocalFrame | None = None
        self._due_at = 0.0
        self._lists = self.outlet(reef_topics.INVENTORY)
        self._markers = self.outlet(reef_topics.MARKERS)
        self.inlet(reef_topics.REEF_PINGS, self._add)
        self.inlet(reef_topics.ORIGIN, lambda origin: setattr(self, "_origin", origin))

    def flush(self) -> None:
        self._inventory.follower.close()
        self._publish()

    def _add(self, ping: ReefPing) -> None:
        self._inventory.add(ping)
        if time.monotonic() >= self._due_at:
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


class _PairingNode(AquaNode):
    """Takes each ping's results together with its pixels, whichever arrives first."""

    def __init__(self, name: str, process: Process) -> None:
        super().__init__(name, process)
        most = None if self.lossless else 10
        self._frames: deque[SonarFrame] = deque(maxlen=most)
        self._pings: deque[ReefPing] = deque(maxlen=most)
        self.inlet(reef_topics.POSED_FRAMES, partial(self._pair, self._frames))
        self.inlet(reef_topics.REEF_PINGS, partial(self._pair, self._pings))

    def take(self, frame: SonarFrame, ping: ReefPing) -> None:
        raise NotImplementedError

    def _pair(self, waiting: deque[Any], item: Any) -> None:
        waiting.append(item)
        while self._frames and self._pings:
            frame_s, ping_s = self._frames[0].info.time_s, self._pings[0].info.time_s
            if frame_s == ping_s:
                self.take(self._frames.popleft(), self._pings.popleft())
            else:
                (self._frames if frame_s < ping_s else self._pings).popleft()


class DisplayNode(_PairingNode):
    def __init__(self, process: Process) -> None:
        super().__init__("reef_display", process)
        rate_hz = self.option("annotated_hz", 5.0, "The most annotated pictures a second.")
        self._period_s, self._drawn_at = 1 / max(rate_hz, 0.01), 0.0
        self._pictures = self.outlet(topics.ANNOTATED)

    def take(self, frame: SonarFrame, ping: ReefPing) -> None:
        if self._pictures.wanted and time.monotonic() - self._drawn_at >= self._period_s:
            self._drawn_at = time.monotonic()
            head = messages.header(ping.info.time_s, self.frame_id)
            self._pictures.send(messages.image(draw_reef_ping(frame, ping), head))


class ReportNode(_PairingNode):
    """Keep it in the process of the source and of navigation, which know what was assumed."""

    def __init__(self, process: Process) -> None:
        super().__init__("reef_report", process)
        if not self.lossless:
            raise AquaError("reef_report needs lockstep; a live run reports from its bag")
        settings = self.settings(*Settings.model_fields)
        self._results = ReefResults(
            self.run.out,
            settings,
            self.run.reef,
            reef_model(settings).describe(),
            earlier=self.run.arguments.earlier,
            video=self.option("video", False, VIDEO),
            overwrite=self.option("overwrite", False, OVERWRITE),
        )

    def start(self) -> None:
        at_the_end(self, self._write)

    def close(self) -> None:
        self._results.abort()

    def take(self, frame: SonarFrame, ping: ReefPing) -> None:
        self._results.add(frame, ping)

    def _write(self) -> None:
        summary = self._results.finish()
        announce(self, headline(summary), summary)
