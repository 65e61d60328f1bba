"""Network names: a base, then any of its switches, as in `yolov8s+carafe+pconv`."""

from __future__ import annotations

import re
from dataclasses import dataclass

from aqua_sensing.core.errors import AquaError
from aqua_sensing.detection.model_card import Task

WINDOWS = ("gaussian", "triangle", "rectangle", "pulse")
SCHOOL_SWITCHES = ("carafe", "gfpn", "pconv")
REEF_SWITCHES = ("rfca", "segnext", "mobilenet", "lean")
ALIASES = {
    "yolov8s-school": "yolov8s+carafe+gfpn+pconv",
    "yolov8n-pose-rfsa": "yolov8n-pose+rfca+segnext",
    "yolov8n-pose-msa": "yolov8n-pose+mobilenet+segnext",
    "yolov8n-pose-mrfsa": "yolov8n-pose+mobilenet+rfca+segnext",
}
PRUNED = "mobilenetv4-pruned"
BACKBONES = {
    "mobilenetv3": "mobilenetv3_small_100",
    "mobilenetv4": "mobilenetv4_conv_small",
    PRUNED: "mobilenetv4_conv_small",
}
"""Detectors that can start from ImageNet weights, with timm's name for the backbone."""
SLENDER = "slender-obb"
KNOWN = (
    "yolo11n to yolo11x, and likewise yolov8 and yolo26, each also with -obb or -pose; "
    "aquayolo, aquayolo1 to aquayolo3; ar-yolov5n to ar-yolov5x; "
    + ", ".join([*ALIASES, *BACKBONES, SLENDER])
)
_BASE = re.compile(
    r"(?P<family>yolov8|yolo11|yolo26)(?P<scale>[nsmlx])(-(?P<task>obb|pose))?"
    r"|(?P<paper>aquayolo(?=[123]?$)|ar-yolov5(?=[nsmlx]$))(?P<variant>.?)"
)


@dataclass(frozen=True)
class NetworkName:
    family: str
    scale: str
    """n to x, or the number of an AquaYOLO variant."""
    task: Task
    switches: frozenset[str]

    @property
    def is_stock(self) -> bool:
        """Whether Ultralytics builds it unaided."""
        return self.family.startswith("yolo") and not self.switches

    @property
    def preset(self) -> str:
        """The recipe of the paper that the network is from."""
        if self.switches & set(SCHOOL_SWITCHES):
            return "school"
        by_family = {"aquayolo": "aquayolo", "ar-yolov5": "shrimp", SLENDER: "tray"}
        by_family |= dict.fromkeys(BACKBONES, "underwater")
        return by_family.get(self.family, "reef" if self.switches else "general")


def parse_network(name: str) -> NetworkName | None:
    """None if `name` names no network."""
    if name.lower() in BACKBONES:
        return NetworkName(name.lower(), "", "detect", frozenset())
    if name.lower() == SLENDER:
        return NetworkName(SLENDER, "", "obb", frozenset())
    base, *given = name.lower().split("+")
    base, *implied = ALIASES.get(base, base).split("+")
    if not (parts := _BASE.fullmatch(base)):
        return None
    family, switches = parts["family"] or parts["paper"], frozenset(implied + given)
    allowed = {"yolov8": SCHOOL_SWITCHES + REEF_SWITCHES, "ar-yolov5": WINDOWS}.get(family, ())
    if unknown := switches.difference(allowed):
        raise AquaError(
            f"{base} has no switch '{min(unknown)}'; it has {', '.join(allowed) or 'none'}"
        )
    if len(switches.intersection(WINDOWS)) > 1:
        raise AquaError(f"{name}: choose one window of {', '.join(WINDOWS)}")
    task: Task = "detect"
    if parts["task"] or family == "ar-yolov5":
        task = "pose" if parts["task"] == "pose" else "obb"
    return NetworkName(family, parts["scale"] or parts["variant"], task, switches)
