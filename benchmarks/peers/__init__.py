"""YOLO11n as the peer of each job. Importing this turns off its tools' usage reports."""

import sys
from typing import NamedTuple

import aqua_sensing.training  # noqa: F401
from aqua_sensing.detection.temporal import CHANGE_ZERO, EXCESS_ZERO

sys.modules["openvino_telemetry"] = None  # OpenVINO and NNCF then take it to be missing.

GREY = (114, 114, 114)  # As Ultralytics pads.


class Peer(NamedTuple):
    task: str
    classes: list[str]
    steps: int
    sizes: list[tuple[int, int]]
    """The heights and widths of input to try, smallest first."""
    min_score: float
    max_overlap: float
    padding: tuple[int, int, int] = GREY


_FANS = [(192, 256), (224, 288), (256, 320), (320, 384), (352, 448), (416, 512), (512, 640)]
# No larger than the input of our own models, since these are trained far less.
_VIDEO = [(160, 256), (192, 320), (224, 384)]
PEERS = {
    "sonar": Peer("obb", ["fish"], 2400, _FANS, 0.3, 0.45, (0, EXCESS_ZERO, CHANGE_ZERO)),
    "camera": Peer("detect", ["fish"], 900, _VIDEO, 0.25, 0.5),
    "shrimp": Peer("obb", ["shrimp"], 700, _VIDEO, 0.25, 0.45),
    "reef": Peer("pose", ["bottom", "reef", "angle", "pit"], 900, [(96, 512)], 0.4, 0.45),
}
