"""How one camera's animals look. Sizes are in body lengths; tones run from 0 (black) to 1."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

# Half widths at evenly spaced places from the tail to the head, as shares of the greatest.
OUTLINES = {
    "shrimp": (0.3, 0.4, 0.52, 0.64, 0.75, 0.84, 0.9, 0.97, 1.0, 0.97, 0.8, 0.35),
    "teardrop": (0.1, 0.25, 0.4, 0.54, 0.67, 0.79, 0.89, 0.97, 1.0, 0.95, 0.75, 0.15),
    "ellipse": tuple(np.sqrt(1.0001 - np.linspace(-1, 1, 41) ** 2)),
    "spindle": tuple(np.sin(np.linspace(0.1, 3.04, 21))),
    "capsule": (0.3, 0.8, 0.95, *[1.0] * 25, 0.95, 0.8, 0.3),
    "bar": (0.9, *[1.0] * 25, 0.9),
    "wedge": (0.4, 0.48, 0.56, 0.65, 0.73, 0.82, 0.9, 1.0, 0.97, 0.93, 0.88, 0.8, 0.5),
    "club": (0.3, 0.45, 0.5, 0.55, 0.6, 0.62, 0.65, 0.68, 0.95, 1.0, 1.0, 0.85, 0.3),
}


@dataclass(frozen=True)
class TrayLook:
    floor: float
    body: float
    gut: float
    opacity: float
    outline: str
    width: float
    rostrum: float
    fan: float
    """The tail fan's length; 0 for none."""
    fan_width: float
    """As a share of the body's width."""
    fork: float
    """How deeply the fan is split into three lobes."""
    fade: float
    """How much of its opacity the body loses towards the tail."""
    segments: int
    banding: float
    beading: float
    """How far the outline narrows between segments."""
    rounding: float
    """How much the flanks fade."""
    rim: float
    mottling: float
    eye: float
    eye_tone: float
    gut_width: float
    """As a share of the body's width."""
    gut_span: tuple[float, float]
    """From the tail's end (-0.5) towards the head (0.5)."""
    gut_filling: str
    """`front`, `back`, `patches` or `width`: how a part-filled gut shows."""
    empty_gut: float
    """The contrast of an empty gut, as a share of a full one's."""
    stomach: float
    legs: float
    antennae: float
    claws: float
    limb_opacity: float
    limb_width: float
    bend_rad: float
    stiff_head: bool
    shadow: float


def natural_look(random: Generator) -> TrayLook:
    """Pale, translucent animals with a bright gut, as under an infrared lamp."""
    between = random.uniform
    floor = between(0.2, 0.34)
    body = floor + between(0.22, 0.34)
    return TrayLook(
        floor=floor,
        body=body,
        gut=body + between(0.18, 0.3),
        opacity=between(0.65, 0.85),
        outline="shrimp",
        width=between(0.12, 0.17),
        rostrum=between(0.06, 0.11),
        fan=between(0.12, 0.16),
        fan_width=between(0.7, 1.1),
        fork=0.0,
        fade=0.0,
        segments=6,
        banding=between(0.04, 0.14),
        beading=between(0.02, 0.08),
        rounding=between(0.1, 0.35),
        rim=between(0, 0.08),
        mottling=between(0.01, 0.04),
        eye=between(0.012, 0.018),
        eye_tone=random.choice([0.05, 0.95]),
        gut_width=between(0.18, 0.28),
        gut_span=(between(-0.37, -0.32), between(0.24, 0.3)),
        gut_filling=str(random.choice(["front", "back", "patches"])),
        empty_gut=between(0, 0.1),
        stomach=between(0, 0.7),
        legs=between(0.08, 0.14),
        antennae=between(0.6, 1.2),
        claws=0.0,
        limb_opacity=between(0.25, 0.6),
        limb_width=between(0.004, 0.007),
        bend_rad=between(0.15, 0.35),
        stiff_head=True,
        shadow=between(0, 0.15),
    )


def any_look(random: Generator) -> TrayLook:
    """From natural animals to plain shapes, brighter or darker than the tray."""
    between = random.uniform

    def sometimes(chance: float, low: float, high: float) -> float:
        return between(low, high) if random.random() < chance else 0.0

    contrast = float(np.exp(between(np.log(0.17), np.log(0.65))))
    darker = between(0.04, 0.85 - contrast)
    floor, body = (darker, darker + contrast)[:: 1 if random.random() < 0.62 else -1]
    look = replace(
        natural_look(random),
        floor=floor,
        body=body,
        gut=float(np.clip(body + random.choice([-1, 1]) * between(0.1, 0.5), 0.02, 1)),
        gut_filling=str(random.choice(["front", "back", "patches", "width"])),
        opacity=between(0.5, 0.95),
        claws=sometimes(0.15, 0.3, 0.7),
    )
    if random.random() < 0.3:
        return look
    return replace(
        look,
        opacity=min(between(0.5, 1.3), 1.0),
        outline=str(random.choice([*OUTLINES, "ellipse", "teardrop", "wedge"])),
        width=between(0.1, 0.28),
        rostrum=sometimes(0.45, 0.03, 0.15),
        fan=sometimes(0.65, 0.07, 0.2),
        fan_width=between(0.5, 1.6),
        fork=sometimes(0.5, 0.4, 1),
        fade=sometimes(0.35, 0.2, 0.6),
        segments=int(random.integers(4, 13)),
        banding=sometimes(0.6, -0.2, 0.4),
        beading=sometimes(0.4, 0.05, 0.35),
        rounding=sometimes(0.5, 0.1, 0.7),
        rim=sometimes(0.35, -0.3, 0.3),
        mottling=sometimes(0.4, 0.02, 0.12),
        eye=sometimes(0.6, 0.01, 0.028),
        gut_width=between(0.12, 0.5),
        gut_span=(between(-0.42, -0.22), between(0.15, 0.38)),
        empty_gut=sometimes(0.4, 0.05, 0.25),
        stomach=sometimes(0.4, 0.3, 1.2),
        legs=sometimes(0.55, 0.07, 0.2),
        antennae=sometimes(0.75, 0.15, 1.3),
        limb_opacity=between(0.2, 1),
        limb_width=between(0.004, 0.013),
        bend_rad=sometimes(0.7, 0.1, 0.8),
        stiff_head=random.random() < 0.5,
        shadow=sometimes(0.3, 0.1, 0.5),
    )
