"""A fish's length, measured on its echo from tip to tip."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.frames import FanImage
from aqua_sensing.detection.detector import boxes_in_pixels
from aqua_sensing.imaging.grey_scale import LEVELS_PER_OCTAVE

# Snout and tail are followed down to this share of the echo of the middle of the body.
TIP_SHARE = 0.15
# What a typical beam's width adds to a fish that lies across it.
BEAM_BLUR_PX = 1.0
# The background under a fish is at most this many times that of the calmer water around it.
MOST_BED = 1.5
# Steps from a box's centre, in its lengths. The inner ones are taken to be on the body.
_STEPS = np.linspace(0, 0.75, 24, dtype=np.float32)
_ON_BODY = 8
# Both ways along the body, on its axis and a pixel to each side, since it may be bent.
_SAMPLES = np.array(
    [(1, way * step, side_px) for way in (1, -1) for side_px in (-1, 0, 1) for step in _STEPS], "f4"
)
_AMPLITUDES = np.exp2(np.arange(256, dtype=np.float32) / LEVELS_PER_OCTAVE)


def with_measured_lengths(boxes: Boxes, image: FanImage) -> Boxes:
    """A box whose echo runs on into a neighbour's keeps the length that it has."""
    if not len(boxes):
        return boxes
    u, v, length, _, angle = boxes_in_pixels(boxes.xylwa, image.grid).T.astype(np.float32)
    cos, sin = np.cos(angle), np.sin(angle)
    across = _SAMPLES @ np.array([u, cos * length, -sin])
    down = _SAMPLES @ np.array([v, sin * length, cos])
    echo, background = (
        cv2.LUT(cv2.remap(picture, across, down, cv2.INTER_LINEAR), _AMPLITUDES)
        for picture in (image.image, image.background)
    )
    # The middle of a large, slow fish may have entered the background.
    sampled = np.sort(background[::6], axis=0)
    calm = sampled[len(sampled) // 4]
    sides = (echo - np.minimum(background, MOST_BED * calm)).reshape(2, 3, len(_STEPS), -1)
    profile = sides.max(axis=1)
    body = profile[:, :_ON_BODY].sum(axis=(0, 1)) / (2 * _ON_BODY)
    dark = profile[:, _ON_BODY:] <= TIP_SHARE * body
    steps = _ON_BODY + dark.argmax(axis=1)
    x_m, y_m, _, _, heading = boxes.xylwa.T
    side_on = np.sin(heading - np.arctan2(y_m, x_m)) ** 2
    share = (steps.sum(axis=0) - 1) * _STEPS[1] - BEAM_BLUR_PX * side_on / length
    measured = dark.any(axis=1).all(axis=0) & (body > 0)
    xylwa = boxes.xylwa.copy()
    xylwa[:, 2] = np.maximum(xylwa[:, 2] * np.where(measured, share, 1), xylwa[:, 3])
    return replace(boxes, xylwa=xylwa)
