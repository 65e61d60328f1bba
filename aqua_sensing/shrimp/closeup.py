"""What one frame shows of a whole animal: its width, its shell, and what lies along its midline."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.imaging.illumination import DARKNESS
from aqua_sensing.shrimp.straightening import (
    ALONG,
    BEYOND,
    LENGTH,
    MARGIN,
    SECTIONS,
    WIDEST,
    straighten,
)
from aqua_sensing.shrimp.types import Box

# The inner box spans this share of the length, which leaves out the eyes and the tail fan.
INNER = np.abs(ALONG) < 0.6
WIDEST_SECTIONS = 12
# The weakest brightness step that may be the body's edge, and the faintest tone of its tips, each
# as a share of the strongest.
CLEAR_STEP, TIP = 0.4, 0.35
NARROWEST_PX = 7.0
# Murk takes away the contrast between shell and tray, and spreads the edge between them.
LEAST_CONTRAST, LEAST_CONTRAST_TO_NOISE, WIDEST_EDGE = 0.13, 5.0, 0.8
CLIPPED = 248


@dataclass(frozen=True, eq=False)
class Closeup:
    doubt: str
    """Why a gut could not be seen if there were one; empty in a clear view."""
    faint: bool
    """The shell hardly shows: it is either glassy or veiled by murk."""
    width_px: float
    length_px: float
    """Along the midline, from tip to tip."""
    shell: float
    """The log of the shell's brightness over the tray's."""
    inner: Floats
    """2 x sections x units: by how much the inner box differs from the shell around it, away
    from the tray's brightness and towards it, in units of `contrast`."""
    contrast: float
    """Of the shell with the tray, as a share of the tray's brightness."""
    noise: float
    """In the same units."""
    brightness_ratio: float

    @cached_property
    def strengths(self) -> list[float]:
        """What the strongest sixth of the inner box reaches, on either side."""
        lines = np.sort(self.inner.mean(axis=2))
        return list(lines[:, -lines.shape[1] // 6].tolist())


def closeup(picture: Pixels, box: Box, gut_width: float) -> Closeup:
    straight = straighten(picture, box)
    grey, rough = straight.grey, straight.half_width
    middle, tray = grey.shape[1] // 2, _tray_brightness(grey)
    tone = (grey - tray[:, None]) / (tray[:, None] + DARKNESS)
    folded = (tone[:, middle:] + tone[:, middle::-1]) / 2
    strength = np.abs(folded[:, round(0.5 * rough) : round(rough) + 1].mean(axis=1)) * INNER
    widest = np.convolve(strength, np.ones(WIDEST_SECTIONS), "valid").argmax()
    profile = np.median(folded[widest : widest + WIDEST_SECTIONS], axis=0)

    half, flank, steepest = _outline(profile, rough)
    shell = float(profile[flank])
    contrast = max(abs(shell), LEAST_CONTRAST)
    # The carapace is the widest part, and the gut ends further from the rostrum than from the tail.
    gut = np.roll(INNER, -np.clip((widest + WIDEST_SECTIONS // 2 - SECTIONS // 2) // 3, -2, 2))
    reach = int(gut_width * half)
    inside = slice(middle - reach, middle + reach + 1)
    noise = float(np.median(np.abs(np.diff(tone[gut, inside], axis=0)))) / contrast
    width_px = 2 * half * box[2] / LENGTH
    faint = abs(shell) < LEAST_CONTRAST or noise * LEAST_CONTRAST_TO_NOISE > 1
    blurred = not faint and contrast > WIDEST_EDGE * half * steepest
    murky = blurred or grey[gut, middle + flank].mean() > CLIPPED
    outer = grey[:, middle - round(half) : middle + round(half) + 1].mean()
    return Closeup(
        doubt="too small" if width_px < NARROWEST_PX else "murky" if murky else "",
        faint=faint,
        width_px=width_px,
        length_px=straight.length_px * _tip_to_tip(straight.spine, tray, shell),
        shell=float(np.log1p(max(shell, -0.99))),
        inner=_gut_contrasts(tone[gut, inside], folded[gut, : flank + 1], shell) / contrast,
        contrast=contrast,
        noise=noise,
        brightness_ratio=float(grey[gut, inside].mean() / max(outer, 1)),
    )


def _tray_brightness(grey: Floats) -> Floats:
    """The brightness beside each section, as a slope that legs and litter do not sway."""
    beside = np.hstack([grey[:, : MARGIN // 3], grey[:, -MARGIN // 3 :]])
    front, back = np.median(beside.reshape(2, SECTIONS // 2, -1), axis=(1, 2))
    tray: Floats = np.maximum((front + back) / 2 + (back - front) * ALONG, 0)
    return tray


def _tip_to_tip(spine: Floats, tray: Floats, shell: float) -> float:
    """From tip to tip, as a share of the box. A detector sees a thin rostrum less well."""
    tray = np.pad(tray, BEYOND, "edge")[:, None]
    above = (np.sign(shell) * (spine - tray) / (tray + DARKNESS)).max(axis=1) - TIP * abs(shell)
    sections = float(SECTIONS)
    for outwards in (above[2 * BEYOND - 1 :: -1], above[-2 * BEYOND :]):
        past = int((outwards < 0).argmax())
        if past:  # Otherwise no tip shows near the box's end.
            inside, outside = outwards[past - 1 : past + 1]
            sections += past - 0.5 + inside / (inside - outside) - BEYOND
    return sections / SECTIONS


def _outline(profile: Floats, rough: float) -> tuple[float, int, float]:
    """The body's half width, a level place between gut and edge, and the edge's slope."""
    side = np.sign(profile[round(0.6 * rough) : round(0.9 * rough) + 1].mean())
    falls = -side * np.diff(profile)
    first, last = round(0.55 * rough), round(WIDEST * rough)
    within = falls[first : last + 1]
    # The outermost clear step, since a gut's own may be steeper.
    steps = (within >= falls[first - 1 : last]) & (within >= CLEAR_STEP * within.max())
    steps &= side * profile[first : last + 1] >= CLEAR_STEP * side * profile[first]
    edge = first + int(max(np.flatnonzero(steps), default=within.argmax()))
    around = np.maximum(falls[edge - 1 : edge + 2], 1e-9)
    half = edge + 0.5 + float((around[2] - around[0]) / around.sum())
    first = round(0.45 * half)
    flank = first + int(np.abs(np.gradient(profile))[first : round(0.7 * half) + 1].argmin())
    return half, flank, float(around.mean())


def _gut_contrasts(inner: Floats, folded: Floats, shell: float) -> Floats:
    """A gut stands out from the shell's own tone, and from the shell beside it. The second
    keeps bands, and a tail that fades into the tray, from passing for a gut."""
    if shell < 0:
        return _gut_contrasts(-inner, -folded, -shell)
    beyond = inner - np.maximum(folded[:, -1:], shell)
    towards_tray = folded[:, 1:].max(axis=1, keepdims=True) - inner
    return np.array([beyond, towards_tray])
