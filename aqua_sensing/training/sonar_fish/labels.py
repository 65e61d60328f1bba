"""Which simulated fish the network is asked to find, and which it can only count."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.spatial import cKDTree

from aqua_sensing.core.arrays import Flags, Floats
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.frames import FanImage
from aqua_sensing.detection.detector import boxes_in_pixels
from aqua_sensing.imaging.grey_scale import LEVELS_PER_OCTAVE
from aqua_sensing.simulation.pond.view import FishTruth
from aqua_sensing.training.sonar_fish.scenes import visible

WANTED, OPEN, HIDDEN = 1.0, 0.0, -1.0
"""A label's score. A box on an open fish is neither asked for nor wrong, nor is one on a hidden
fish, whose echo merges with another's. The network learns how many are hidden."""
LARGE_PX = 36
"""Longer fish take the coarse slots."""

# Fish are taught a little fainter than they are scored; fainter still, they are left open.
TAUGHT_DB, OPEN_DB = 4.0, 0.0
LEAST_MARK_LEVELS = 10
# A fish is hidden by a brighter one that is this parallel and this near, along and across it,
MERGE_RAD, MERGE_ALONG_PX, MERGE_ACROSS_PX = 0.5, 5.0, 2.5
# or by any that is this near and this much brighter.
GLARE_PX, GLARE_DB = 6.0, 10.0


def labels(fan: FanImage, truth: FishTruth) -> Boxes:
    """In pixels from the picture's corner. Asking for what no picture shows teaches guessing."""
    truth = truth[truth.level_db >= OPEN_DB]
    xylwa = boxes_in_pixels(truth.xylwa, fan.grid) + np.array([0.5, 0.5, 0, 0, 0])
    taught = visible(truth, TAUGHT_DB) & _left_a_mark(fan, xylwa) & ~_cut_off(fan, truth, xylwa)
    scores = np.where(taught, np.where(_hidden(xylwa, truth.level_db), HIDDEN, WANTED), OPEN)
    return Boxes(xylwa.astype(np.float32), scores.astype(np.float32))


def _left_a_mark(fan: FanImage, xylwa: Floats) -> Flags:
    """A display may cut off an echo that the sonar heard."""
    water = np.minimum(fan.background, LEVELS_PER_OCTAVE)
    above = cv2.dilate(cv2.subtract(fan.image, water), np.ones((3, 3), np.uint8))
    u, v = np.clip(xylwa[:, :2].astype(int), 0, np.array(above.shape[::-1]) - 1).T
    return above[v, u] > LEAST_MARK_LEVELS


def _cut_off(fan: FanImage, truth: FishTruth, xylwa: Floats) -> Flags:
    """A large fish that lies well across the fan's edge has no length to learn."""
    reach = 0.3 * truth.length_m * np.exp(1j * truth.heading_rad) * np.array([[1], [-1]])
    ends_inside = fan.info.geometry.contains(truth.x_m + reach.real, truth.y_m + reach.imag)
    return (xylwa[:, 2] > LARGE_PX) & ~ends_inside.all(axis=0)


def _hidden(xylwa: Floats, level_db: Floats) -> Flags:
    pairs = cKDTree(xylwa[:, :2]).query_pairs(GLARE_PX, output_type="ndarray")
    faint, bright = np.take_along_axis(pairs, level_db[pairs].argsort(axis=1), axis=1).T
    dx, dy, _, _, turn = (xylwa[faint] - xylwa[bright]).T
    offset = (dx + 1j * dy) * np.exp(-1j * xylwa[bright, 4])
    along_px = np.minimum(xylwa[bright, 2] / 2, MERGE_ALONG_PX)
    merged = np.hypot(offset.real / along_px, offset.imag / MERGE_ACROSS_PX) < 1
    merged &= np.abs(np.sin(turn)) < MERGE_RAD
    merged |= level_db[bright] - level_db[faint] > GLARE_DB
    return np.isin(np.arange(len(xylwa)), faint[merged]) & (xylwa[:, 2] <= LARGE_PX)
