"""Whatever sets the sonar's depth. A new rig is one file here and one line in `RIGS`."""

from __future__ import annotations

from aqua_sensing.core.errors import AquaError
from aqua_sensing.devices.rigs.base import Rig
from aqua_sensing.devices.rigs.grbl import GrblRig
from aqua_sensing.devices.rigs.manual import ManualRig
from aqua_sensing.devices.rigs.topic import TopicRig
from aqua_sensing.settings.deployment import RigSettings

RIGS: dict[str, type[Rig]] = {
    "grbl": GrblRig,
    "manual": ManualRig,
    "topic": TopicRig,
}


def make_rig(settings: RigSettings) -> Rig:
    if settings.kind not in RIGS:
        raise AquaError(f"rig.kind is '{settings.kind}'; choose from {', '.join(RIGS)}")
    return RIGS[settings.kind](settings)
