"""A vessel over a simulated reef: a stand-in Oculus, and a GNSS that sends NMEA by UDP."""

from __future__ import annotations

import json
import math
import socket
import sys
import time
from pathlib import Path
from typing import Any

from pydantic import Field

from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.settings import Group, load
from aqua_sensing.settings.deployment import FireSettings
from aqua_sensing.settings.site import Site
from aqua_sensing.simulation.reef.scene import ReefScene
from aqua_sensing.simulation.reef.survey import ReefSurvey
from aqua_sensing.simulation.reef.voyage import FIX_RATE_HZ
from aqua_sensing.simulation.stand_ins import child
from aqua_sensing.simulation.stand_ins.base import StandIn
from aqua_sensing.simulation.stand_ins.oculus import LOOPBACK, OculusStandIn, free_udp_port


class VoyageSettings(Group):
    scene: Path | None = None
    """A reef scene file. Unset: that of `aqua simulate reef`."""
    seed: int = Field(default=0, ge=0)
    """Chooses the reef."""


class ReefFaults(Group):
    sonar_unplugged: bool = False
    """The sonar's cable is out."""
    gnss_unplugged: bool = False
    """The GNSS falls silent."""


class VesselStandIn(StandIn):
    """Lies at the start of its first line until `sail`, and sends its fixes throughout."""

    def __init__(self, site: Site, settings: VoyageSettings) -> None:
        scene = load(ReefScene, settings.scene)
        # Live pings are stamped by the computer that also stamps the fixes.
        stated = site.vessel.model_dump(exclude_none=True, exclude={"origin"})
        vessel = scene.vessel.model_copy(update=stated | {"clock_offset_s": 0.0})
        self.survey = ReefSurvey(scene.model_copy(update={"vessel": vessel}), settings.seed)
        self.port, self.unplugged = free_udp_port(), False
        self.sailed_at = math.inf
        self.powered_at = 0.0
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)

    def render(self, fire: FireSettings, uptime_s: float) -> SonarFrame:
        head = self.survey.scene.sonar
        if (head.range_m, head.beams) != (fire.range_m, fire.beams):
            head = head.model_copy(update={"range_m": max(fire.range_m, 0.2), "beams": fire.beams})
            scene = self.survey.scene.model_copy(update={"sonar": head})
            self.survey = ReefSurvey(scene, self.survey.seed)
        return self.survey.ping(max(self.powered_at + uptime_s - self.sailed_at, 0.0))[0]

    def _serve(self) -> None:
        time.sleep(1 / FIX_RATE_HZ)
        if not self.unplugged:
            sentences = self.survey.voyage.sentences(max(time.monotonic() - self.sailed_at, 0.0))
            self._socket.sendto("".join(sentences).encode(), (LOOPBACK, self.port))

    def _release(self) -> None:
        self._socket.close()


def _serve(given: dict[str, Any]) -> None:
    vessel = VesselStandIn(Site(**given["site"]), VoyageSettings(**given["voyage"]))
    vessel.survey.ping(0.0)  # So that the first one is not late.
    with vessel, OculusStandIn(vessel.render) as sonar:
        vessel.powered_at = sonar.powered_s
        gnss = {"gnss.port": "", "gnss.udp_port": vessel.port, "gnss.listen_address": LOOPBACK}
        truth = vessel.survey.truth() | {"duration_s": vessel.survey.duration_s}
        del truth["frames"]
        child.answer(overrides=child.sonar_overrides(sonar) | gnss, truth=truth)
        for message in map(json.loads, sys.stdin):
            if "sail" in message:
                vessel.sailed_at = time.monotonic()
            if "faults" in message:
                faults = ReefFaults(**message["faults"])
                sonar.unplugged, vessel.unplugged = faults.sonar_unplugged, faults.gnss_unplugged


if __name__ == "__main__":
    child.main(_serve)
