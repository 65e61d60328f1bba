"""The sizes that the papers state, and ours."""

from __future__ import annotations

import torch
from torch.utils.flop_counter import FlopCounterMode

from aqua_sensing.training.networks.build import build, structure_of
from aqua_sensing.training.networks.names import parse_network

STATED: dict[str, tuple[float | None, float | None]] = {
    "yolo11n": (None, None),
    "yolov8s": (11.12, 28.4),
    "yolov8s+gfpn": (11.02, 28.3),
    "yolov8s+carafe": (11.59, 30.3),
    "yolov8s+pconv": (11.53, 28.8),
    "yolov8s+carafe+gfpn": (11.50, 30.2),
    "yolov8s+gfpn+pconv": (11.43, 28.6),
    "yolov8s+carafe+pconv": (12.00, 30.6),
    "yolov8s-school": (11.91, 30.5),
    "aquayolo": (53.1, None),
    **{f"aquayolo{variant}": (None, None) for variant in "123"},
    "yolov8n-pose": (None, 8.4),
    "yolov8n-pose+segnext": (None, 9.1),
    "yolov8n-pose+rfca": (None, 8.7),
    "yolov8n-pose-rfsa": (None, 9.2),
    "yolov8n-pose+mobilenet": (None, 2.8),
    "yolov8n-pose+mobilenet+rfca": (None, 2.8),
    "yolov8n-pose-msa": (None, 3.0),
    "yolov8n-pose-mrfsa": (None, 3.1),
    **{f"ar-yolov5{scale}": (None, None) for scale in "nsmlx"},
}
"""Millions of parameters and GFLOPs at 640 x 640; None where the paper gives no figure."""


def measure(name: str) -> tuple[float, float]:
    """As in `STATED`. Pose networks have the reef paper's four classes and four points."""
    named = parse_network(name)
    assert named is not None, name
    classes, points = (4, 4) if named.task == "pose" else (1, 0)
    network = build(structure_of(name), named.task, classes, points).to("meta")
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        network(torch.zeros(1, 3, 640, 640, device="meta"))
    parameters = sum(parameter.numel() for parameter in network.parameters())
    return parameters / 1e6, counter.get_total_flops() / 1e9
