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
_WAYS, _SIDES_PX = np.array([[[1]], [[-1]]], "f4"), np.array([[-1], [0], [1]], "f4")
_AMPLITUDES = np.exp2(np.arange(256, dtype=np.float32) / LEVELS_PER_OCTAVE)


def with_measured_lengths(boxes: Boxes, image: FanImage) -> Boxes:
    """A box whose echo runs on into a neighbour's keeps the length that it has."""
    if not len(boxes):
        return boxes
    on_grid = boxes_in_pixels(boxes.xylwa, image.grid).astype(np.float32)
    u, v, length, _, angle = on_grid.T[..., None, None, None]
    along, cos, sin = _WAYS * _STEPS * length, np.cos(angle), np.sin(angle)
    at = u + along * cos - _SIDES_PX * sin, v + along * sin + _SIDES_PX * cos
    maps = [each.reshape(len(boxes), -1) for each in at]
    echo, background = (
        cv2.LUT(cv2.remap(picture, maps[0], maps[1], cv2.INTER_LINEAR), _AMPLITUDES)
        for picture in (image.image, image.background)
    )
    # The middle of a large, slow fish may have entered the background.
    sampled = np.sort(background[:, ::6], axis=1)
    calm = sampled[:, sampled.shape[1] // 4, None]
    sides = (echo - np.minimum(background, MOST_BED * calm)).reshape(at[0].shape)
    profile = np.maximum(np.maximum(sides[:, :, 0], sides[:, :, 1]), sides[:, :, 2])
    body = profile[..., :_ON_BODY].mean(axis=(1, 2), keepdims=True)
    lit = profile > TIP_SHARE * body
    lit[..., :_ON_BODY] = True
    steps = np.logical_and.accumulate(lit, axis=2).sum(axis=2)
    x_m, y_m, _, _, heading = boxes.xylwa.T
    side_on = np.sin(heading - np.arctan2(y_m, x_m)) ** 2
    share = (steps.sum(axis=1) - 1) * _STEPS[1] - BEAM_BLUR_PX * side_on / on_grid[:, 2]
    measured = (steps < len(_STEPS)).all(axis=1) & (body.ravel() > 0)
    xylwa = boxes.xylwa.copy()
    xylwa[:, 2] = np.maximum(xylwa[:, 2] * np.where(measured, share, 1), xylwa[:, 3])
    return replace(boxes, xylwa=xylwa)
