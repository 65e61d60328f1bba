"""Finding how the ground moved between two small pictures, and whether it is the ground."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels

MAX_CORNERS = 60
MIN_AGREEING = 8
MIN_CORRELATION = 0.25
_WINDOW = (15, 15)
_FISH_SIZED = np.ones((7, 7), np.uint8)


class Texture:
    """A picture's fine detail within `inside`, with nothing left of that mask's own edge."""

    def __init__(self, values: Floats, inside: Pixels) -> None:
        self.values, self.inside = values, inside

    @cached_property
    def grey(self) -> Pixels:
        spread = cv2.meanStdDev(self.values, mask=self.inside)[1][0, 0]
        return cv2.addWeighted(
            self.values, 24 / max(spread, 0.1), self.values, 0, 110, dtype=cv2.CV_8U
        )

    @cached_property
    def corners(self) -> Floats:
        found = cv2.goodFeaturesToTrack(
            self.grey, MAX_CORNERS, 0.08, 6, mask=self.inside, blockSize=5
        )
        return np.zeros((0, 1, 2), np.float32) if found is None else found

    @cached_property
    def bright(self) -> Pixels:
        """The strong echoes and their surroundings."""
        return cv2.dilate(cv2.compare(self.grey, 110 + 40, cv2.CMP_GT), _FISH_SIZED)


def correlation(first: Floats, second: Floats, mask: Pixels) -> float:
    (mean_a, sd_a), (mean_b, sd_b) = (cv2.meanStdDev(each, mask=mask) for each in (first, second))
    product = cv2.mean(first * second, mask)[0] - mean_a[0, 0] * mean_b[0, 0]
    return float(product / max(sd_a[0, 0] * sd_b[0, 0], 1e-6))


def register(before: Texture, after: Texture, guess: Floats, *, rigid: bool) -> Floats | None:
    """The 2 x 3 map that most of the corners agree on, or None."""
    start = before.corners
    if len(start) < MIN_AGREEING:
        return None
    end, found, _ = cv2.calcOpticalFlowPyrLK(
        before.grey,
        after.grey,
        start,
        cv2.transform(start, guess),
        winSize=_WINDOW,
        maxLevel=2,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    kept = found.ravel() > 0
    source, target = start[kept, 0], end[kept, 0]
    if len(source) < MIN_AGREEING:
        return None
    tolerance = 0.5 + 0.1 * float(np.median(np.hypot(*(target - source).T)))
    motion, agreeing = cv2.estimateAffinePartial2D(
        source, target, ransacReprojThreshold=tolerance, maxIters=60
    )
    if motion is None or agreeing.sum() < max(MIN_AGREEING, 0.4 * len(source)):
        return None
    if rigid:
        centre = source[agreeing.ravel() > 0].mean(axis=0)
        zoom = np.hypot(*motion[:, 0])
        motion[:, 2] += motion[:, :2] @ centre * (1 - 1 / zoom)
        motion[:, :2] /= zoom
    return np.asarray(motion)


def is_ground(before: Texture, after: Texture, motion: Floats) -> bool:
    """Whether the whole scene moved so, rather than a school in front of it.

    A school is bright streaks, mostly along their own path, with nothing moving between them.
    """
    moved = cv2.warpAffine(before.values, motion, before.values.shape[::-1])
    inside = after.inside
    aligned = correlation(moved, after.values, inside)
    if aligned < max(MIN_CORRELATION, correlation(before.values, after.values, inside)):
        return False
    between = cv2.subtract(inside, after.bright)
    floor = correlation(moved, after.values, between)
    if floor < correlation(before.values, after.values, between) - 0.05:
        return False
    elongation, along_path = _streaks(before, motion)
    if along_path > 0.2 and _skewness(after) > 0.5:
        return False
    return floor > 0.6 * aligned or elongation < 0.4


def _streaks(texture: Texture, motion: Floats) -> tuple[float, float]:
    """How elongated the strong detail is, 0 to 1, and how much of that lies along the motion."""
    du, dv = (cv2.Sobel(texture.values, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    u, v = texture.corners[:, 0].astype(int).T
    uu, vv, uv = (cv2.blur(each, (13, 13))[v, u] for each in (du * du, dv * dv, du * dv))
    # Directions are doubled, since a streak has no front. It lies square to its gradients.
    streak = -(uu - vv + 2j * uv)
    step = (cv2.transform(texture.corners, motion) - texture.corners)[:, 0]
    path = np.exp(2j * np.arctan2(step[:, 1], step[:, 0]))
    power = float((uu + vv).sum()) + 1e-9
    return float(np.abs(streak).sum()) / power, float((streak / path).real.sum()) / power


def _skewness(texture: Texture) -> float:
    values = texture.values
    square = values * values
    power = cv2.mean(square, texture.inside)[0] + 1e-9
    return float(cv2.mean(square * values, texture.inside)[0] / power**1.5)
