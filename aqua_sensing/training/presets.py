"""Augmentations and optimiser recipes, in Ultralytics' terms. Its defaults fill the rest."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Preset:
    arguments: dict[str, Any] = field(default_factory=dict)
    noise: float = 0.0
    """The strongest added noise, as a standard deviation in grey levels."""
    squeeze: float = 1.0
    """Pictures are narrowed at random, down to this share of their width."""
    water: bool = False
    """Vary the water's turbidity and colour, and the light."""
    levelled: bool = False
    """Even out each picture's light, in training and whenever the model is used."""
    muon: bool = False
    """MuSGD steps convolutions by Muon alone, which needs fewer steps from random weights."""
    min_score: float = 0.25
    """The model's default threshold."""
    max_overlap: float = 0.7
    """When the model is used, the weaker of two boxes that overlap by more is dropped."""
    keypoint_sigma: float | None = None
    """The tolerance with which the model's keypoints are scored."""


_SGD = {"optimizer": "SGD", "lr0": 0.01}
# One optimiser step for every batch, since a few hundred pictures would otherwise give too few.
_ADAMW = {"optimizer": "AdamW", "lr0": 0.002, "momentum": 0.9, "warmup_bias_lr": 0.0, "nbs": 16}
_COSINE = {
    **_ADAMW,
    "lrf": 0.02,
    "cos_lr": True,
    "warmup_epochs": 1.0,
    "close_mosaic": 0,
    **dict.fromkeys(("hsv_h", "hsv_s", "hsv_v"), 0.0),
}

# A strip along the seabed is level and faces one way, and a square canvas would be mostly empty.
STRIP_ARGUMENTS = {"rect": True, "translate": 0.03, "scale": 0.12, "hsv_v": 0.3} | dict.fromkeys(
    ("mosaic", "mixup", "degrees", "fliplr", "hsv_h", "hsv_s"), 0.0
)
STRIP_MIN_SCORE, STRIP_OVERLAP = 0.5, 0.45

PRESETS = {
    "general": Preset(_ADAMW, max_overlap=0.6),
    # In a polar ping a farther object spans fewer beams, but just as many range samples.
    "polar": Preset(_ADAMW | {"scale": 0.7, "hsv_v": 0.6}, squeeze=0.25, max_overlap=0.3),
    # For a new network that gets a few hundred steps, too few to learn from augmented pictures.
    "quick": Preset(
        _COSINE
        | {"optimizer": "MuSGD", "lr0": 0.02, "warmup_epochs": 0.3, "weight_decay": 0.0}
        | {"cos_lr": False, "mosaic": 0.0, "scale": 0.2},
        muon=True,
        max_overlap=0.45,
    ),
    "abundance": Preset(max_overlap=0.5),
    "school": Preset(
        _SGD | {"epochs": 300, "batch": 8, "degrees": 15.0, "translate": 0.2, "fliplr": 0.5},
        noise=10.0,
    ),
    "aquayolo": Preset(
        _SGD
        | {
            "epochs": 25,
            "patience": 15,
            "batch": 64,
            "workers": 2,
            "lrf": 0.01,
            "momentum": 0.95,
            "weight_decay": 0.0001,
            "warmup_epochs": 10.0,
            "warmup_momentum": 0.5,
            "warmup_bias_lr": 0.1,
        }
    ),
    "underwater": Preset(
        _COSINE
        | {
            "weight_decay": 0.02,
            # Far fish are a few pixels long already, so pictures grow more than they shrink.
            "scale": (0.65, 1.8),
            "degrees": 5.0,
            "mixup": 0.1,
        },
        water=True,
        max_overlap=0.5,
    ),
    "reef": Preset(
        {
            "optimizer": "AdamW",
            "lr0": 0.00125,
            "momentum": 0.9,
            "warmup_bias_lr": 0.0,
            "epochs": 400,
            "mixup": 0.1,
            "degrees": 10.0,
        },
        keypoint_sigma=0.05,
    ),
    "simulated-reef": Preset(
        {
            "optimizer": "MuSGD",
            "lr0": 0.012,
            "lrf": 0.02,
            "momentum": 0.9,
            "warmup_epochs": 0.3,
            "warmup_bias_lr": 0.0,
            "epochs": 10,
            "batch": 160,
            "nbs": 16,
            "weight_decay": 0.0,
            "close_mosaic": 0,
            "cls": 1.5,
            "pose": 8.0,
        },
        muon=True,
        keypoint_sigma=0.05,
    ),
    # No mosaic: its seams cut animals in two, and only the picture's edge should.
    "tray": Preset(
        _COSINE
        | {
            "lr0": 0.003,
            "weight_decay": 0.03,
            "mosaic": 0.0,
            "degrees": 180.0,
            "scale": 0.25,
            "translate": 0.05,
        },
        levelled=True,
        min_score=0.4,
        max_overlap=0.45,
    ),
    # Simulated animals lie every way already. Turning or shifting the picture would cut them off
    # in ways that a camera's edge does not, and the edge is where animals are miscounted.
    "simulated-tray": Preset(
        _COSINE
        | {"optimizer": "MuSGD", "lr0": 0.006, "warmup_epochs": 0.1, "weight_decay": 0.0}
        | {"rect": True, "flipud": 0.5, "mosaic": 0.0, "scale": 0.0, "translate": 0.0},
        levelled=True,
        muon=True,
        min_score=0.4,
        max_overlap=0.45,
    ),
    # Two shrimp crossing at right angles have an IoU of 0.1, the paper's limit, and ProbIoU 0.2.
    "shrimp": Preset(
        _SGD
        | {
            "epochs": 300,
            "batch": 8,
            "momentum": 0.9,
            "weight_decay": 0.0005,
            "degrees": 180.0,
            "flipud": 0.5,
        },
        max_overlap=0.2,
    ),
}
