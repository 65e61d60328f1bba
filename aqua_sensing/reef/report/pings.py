"""A ping with its seabed, units and pits drawn in."""

from __future__ import annotations

import math

import cv2
import numpy as np

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.reef.ping.view import PingView, Sampler, facing, strip_span
from aqua_sensing.reef.types import ReefPing
from aqua_sensing.report.drawing import (
    AMBER,
    GREEN,
    PINK,
    SKY,
    WHITE,
    draw_lines,
    draw_text,
    text_width,
)

SIZE = (288, 960)
SEABED_ROW = 0.74
MIN_LENGTH_M = 28.0
LABEL_SIZE = 0.95
"""Large enough to read where a phone shows the whole width."""


def draw_reef_ping(frame: SonarFrame, ping: ReefPing) -> Pixels:
    """BGR, always of one size. The seabed lies level, and the sonar looks to the right."""
    view = _view(frame, ping)
    bgr: Pixels = cv2.cvtColor(view.picture, cv2.COLOR_GRAY2BGR)
    if not ping.seabed:
        draw_text(bgr, "no seabed found", (8, 0), size=LABEL_SIZE)
        return bgr
    row = SEABED_ROW * SIZE[0]
    draw_lines(bgr, np.array([[(0, row), (SIZE[1], row)]]), SKY)
    for pit in ping.pits:
        draw_lines(bgr, view.to_pixels(pit)[None], PINK)
    for number, unit in enumerate(ping.units):
        clear, corners = unit.kind == "reef", view.to_pixels(unit.keypoints)
        colour = GREEN if clear else AMBER
        draw_lines(bgr, corners[None], colour, closed=clear)
        # Neighbours in a cluster take turns on two lines.
        stagger, middle = 30 * (number % 2), corners[:, 0].mean()
        texts = [(f"{abs(math.degrees(unit.tilt_rad)):.0f}", corners[:, 1].min() - 40, colour)]
        if unit.subsidence_m2:
            texts.append((f"{unit.subsidence_m2:.1f}", SIZE[0] - 36, PINK))
        for text, v, ink in texts:
            at = (middle - text_width(text, LABEL_SIZE) / 2, v + stagger)
            draw_text(bgr, text, at, ink, LABEL_SIZE)
    shown_m = SIZE[1] * math.hypot(*view.steps[0])
    caption = f"{shown_m:.0f} m wide, {ping.seabed.distance_m:.1f} m down"
    for text, u, ink in (caption, 8, WHITE), ("tilt, deg", 600, WHITE), ("pit, m2", 800, PINK):
        draw_text(bgr, text, (u, 0), ink, LABEL_SIZE)
    return bgr


def _view(frame: SonarFrame, ping: ReefPing) -> PingView:
    fan, seabed = frame.info.geometry, ping.seabed
    if seabed:
        first, last = strip_span(fan, seabed)
        pixel_m, sign = max(last - first, MIN_LENGTH_M) / SIZE[1], facing(seabed)
        corner = seabed.to_sonar(np.array([sign * first, SEABED_ROW * SIZE[0] * pixel_m]))
        steps = np.array([sign * seabed.along, -seabed.up]) * pixel_m
    else:
        pixel_m = fan.far_m / SIZE[0]
        corner = np.array([fan.far_m, pixel_m * SIZE[1] / 2])
        steps = np.array([[0, -pixel_m], [-pixel_m, 0]])
    return Sampler(frame, pixel_m).view(corner, steps, SIZE)
