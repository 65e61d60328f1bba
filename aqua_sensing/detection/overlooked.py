"""Fish that the network overlooks in a school of small ones.

Packed small echoes look much like a flickering bed, and the network may then pass over a whole
patch. Moving echoes as strong as the fish around them are fish, whatever it thinks.
"""

from __future__ import annotations

import cv2
import numpy as np
from scipy.spatial import cKDTree

from aqua_sensing.core.arrays import median
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.frames import FanImage
from aqua_sensing.detection.detector import boxes_in_metres, boxes_in_pixels

SCHOOL_FISH, SMALL_PX = 25, 12.0
# An echo must be stronger than this percentile of the fish found, and have changed by this share.
STRENGTH_PERCENTILE, CHANGED_SHARE = 10, 0.3
# It has no box this near, and is one of so many such echoes within so many pixels.
CLEAR_PX, PATCH_ECHOES, PATCH_PX = 5.0, 4, 20.0
# Further than this from any fish found, it is not in the school.
SCHOOL_REACH_PX = 40.0
SCORE = 0.5
_PEAK = np.ones((5, 5), np.uint8)


def overlooked_fish(found: Boxes, image: FanImage) -> Boxes:
    """A box for each such echo, shaped like the nearest one found."""
    if len(found) < SCHOOL_FISH or median(found.xylwa[:, 2]) * image.grid.u_per_m > SMALL_PX:
        return Boxes.empty()
    boxes = boxes_in_pixels(found.xylwa, image.grid)
    boxes = boxes[boxes[:, 2] < 2 * SMALL_PX]
    excess = cv2.subtract(image.image, image.background).astype(np.float32)
    strength = cv2.GaussianBlur(excess, (5, 5), 0.9)
    highest = cv2.dilate(strength, _PEAK)
    u, v = boxes[:, :2].round().astype(int).T
    least = np.percentile(highest[v, u], STRENGTH_PERCENTILE)
    change = cv2.dilate(cv2.absdiff(image.image, image.previous), _PEAK)
    peaks = (strength == highest) & (strength > least) & (change > CHANGED_SHARE * strength)
    places = np.column_stack(np.divmod(np.flatnonzero(peaks), peaks.shape[1])[::-1])
    distance, nearest = cKDTree(boxes[:, :2]).query(places)
    missed = (distance > CLEAR_PX) & (distance < SCHOOL_REACH_PX)
    places, nearest = places[missed], nearest[missed]
    patch = cKDTree(places).query_ball_point(places, PATCH_PX, return_length=True) >= PATCH_ECHOES
    added = np.column_stack([places[patch], boxes[nearest[patch], 2:]])
    return boxes_in_metres(added, np.full(len(added), SCORE), image.grid)
