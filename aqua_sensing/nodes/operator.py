"""Feeds the operator page from the graph, and passes its buttons on."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from std_srvs.srv import Trigger

from aqua_sensing.devices.health import LEVELS, DeviceHealth
from aqua_sensing.nodes.pond import survey_topics
from aqua_sensing.nodes.runtime import topics
from aqua_sensing.nodes.runtime.base import AquaNode
from aqua_sensing.nodes.runtime.process import Process
from aqua_sensing.web.reef_view import ReefView
from aqua_sensing.web.server import OperatorServer
from aqua_sensing.web.view import OperatorView


class OperatorNode(AquaNode):
    view_type = OperatorView

    def __init__(self, process: Process) -> None:
        super().__init__("operator", process)
        self._view = view = self.view_type(self.run.site.name or "Live survey")
        self._pictures: Any = None
        self.inlet(survey_topics.SURVEY_STATE, lambda state: setattr(view, "survey", state))
        self.inlet(survey_topics.RIG_STATE, lambda state: setattr(view, "depth_m", state.depth_m))
        self.inlet(topics.ESTIMATE, lambda estimate: setattr(view, "estimate", estimate))
        self.inlet(topics.DIAGNOSTICS, self._on_diagnostics)
        buttons = {
            "start": self._button(survey_topics.START),
            "confirm": self._button(survey_topics.CONFIRM),
            "stop": self._button(survey_topics.STOP),
        }
        self._server = OperatorServer(self.deployment("operator"), view, buttons)
        self.get_logger().info(f"Operator page: {self._server.url}")
        self.every(0.5, self._follow_watchers)

    def close(self) -> None:
        self._server.close()

    def _button(self, service: str) -> Callable[[], bool]:
        client = self.create_client(Trigger, service)

        def press() -> bool:
            ready = bool(client.service_is_ready())
            if ready:
                self.process.soon(lambda: client.call_async(Trigger.Request()))
            return ready

        return press

    def _follow_watchers(self) -> None:
        """Pictures are drawn only while something subscribes to them."""
        if self._view.watched and not self._pictures:
            topic = topics.ANNOTATED
            self._pictures = self.create_subscription(
                topic.message_type, topic.name, self._on_picture, topic.depth
            )
        elif self._pictures and not self._view.watched:
            self.destroy_subscription(self._pictures)
            self._pictures = None

    def _on_picture(self, image: Any) -> None:
        pixels = np.frombuffer(image.data, np.uint8)
        self._view.show_picture(pixels.reshape(image.height, image.width, -1))

    def _on_diagnostics(self, report: Any) -> None:
        for status in report.status:
            namespace, _, name = status.name.rpartition("/")
            if namespace == self.get_namespace().rstrip("/"):
                # ROS has a fourth level, stale, which is an error here.
                level = LEVELS[min(ord(status.level), len(LEVELS) - 1)]
                values = {pair.key: pair.value for pair in status.values}
                self._view.show_health(
                    name.replace("_", " "), DeviceHealth(level, status.message, values)
                )


class ReefOperatorNode(OperatorNode):
    view_type = ReefView

    def __init__(self, process: Process) -> None:
        from aqua_sensing.nodes.reef.reef_topics import INVENTORY

        super().__init__(process)
        self.inlet(INVENTORY, lambda found: setattr(self._view, "inventory", found))
