"""Finding how a scene moved between two small pictures, and whether that scene is the ground.

Maps are 3 x 3, from the pixels of the earlier picture to those of the later.
"""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels

# Detail is clipped at this many standard deviations, so that area outvotes brightness.
CLIP = 1.5
MIN_CORRELATION = 0.2
SEARCH_SHARE = 0.25
REFINEMENTS = 4
SETTLED_PX = 0.05


class Texture:
    """A picture's fine detail, which is 0 outside the mask `inside`."""

    def __init__(self, detail: Floats, inside: Pixels) -> None:
        self.inside = inside
        self.detail = detail * np.float32(
            1 / max(cv2.meanStdDev(detail, mask=inside)[1][0, 0], 0.01)
        )
        self.clipped = np.minimum(np.maximum(self.detail, -CLIP), CLIP)

    @cached_property
    def spectrum(self) -> Floats:
        return _spectrum(self.clipped)

    def moved(self, motion: Floats) -> Pixels:
        return cv2.warpAffine(self.clipped, motion[:2], self.clipped.shape[::-1])


def displacement(motion: Floats, shape: tuple[int, ...]) -> float:
    """How far the motion carries a typical pixel."""
    rows, columns = shape
    points = np.array([[0.3, 0.7, 0.5], [0.3, 0.3, 0.7], [1, 1, 1]]) * [[columns], [rows], [1]]
    return float(np.hypot(*(motion @ points - points)[:2]).mean())


def search(before: Texture, after: Texture) -> Floats | None:
    """The shift by whole pixels that fits best, or None if none fits."""
    product = cv2.mulSpectrums(after.spectrum, before.spectrum, 0, conjB=True)
    surface = cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)
    reach = int(SEARCH_SHARE * min(surface.shape))
    shifts = np.arange(-reach, reach + 1)
    _, peak, _, (u, v) = cv2.minMaxLoc(surface.take(shifts, axis=0).take(shifts, axis=1))
    if peak <= 0.7 * MIN_CORRELATION * cv2.norm(before.clipped) * cv2.norm(after.clipped):
        return None
    return np.array([[1.0, 0, u - reach], [0, 1, v - reach], [0, 0, 1]])


def refine(before: Texture, after: Texture, motion: Floats, *, rigid: bool) -> Floats | None:
    """Gauss-Newton steps on shift, turn and, unless `rigid`, zoom. None if it does not fit."""
    parameters = 3 if rigid else 4
    rows, columns = after.clipped.shape
    wanted = _sensitivities(after.clipped)[:parameters]
    moved = before.moved(motion)
    # Speckle differs between the pictures, so it drops out of a product of both their slopes.
    curvature = wanted @ _sensitivities(moved)[:parameters].T
    curvature = (curvature + curvature.T) / 2 + 0.25 * wanted @ wanted.T + 1e-3 * np.eye(parameters)
    for _ in range(REFINEMENTS):
        error = wanted @ (moved - after.clipped).ravel()
        right, down, turn, zoom = (*np.linalg.solve(curvature, error), 0.0)[:4]
        linear = np.array([[1 + zoom, -turn], [turn, 1 + zoom]]) / (
            np.hypot(1, turn) if rigid else 1
        )
        step, middle = np.eye(3), np.array([columns, rows]) / 2
        step[:2, :2], step[:2, 2] = linear, middle - linear @ middle + (right, down)
        motion = step @ motion
        moved = before.moved(motion)
        if displacement(step, moved.shape) < SETTLED_PX:
            break
    return motion if _correlation(moved, after.clipped, after.inside) > MIN_CORRELATION else None


def is_school(before: Texture, after: Texture, motion: Floats) -> bool:
    """Whether the moving detail is fish: bright streaks, with nothing moving between them.

    The ground has shadows as well as highlights, and no direction of its own.
    """
    if not _mostly_highlights(after.detail, after.inside) or not _streaky(after.detail, motion):
        return False
    bright = cv2.dilate((after.detail > 2.5) * np.uint8(255), np.ones((13, 13), np.uint8))
    between = cv2.subtract(after.inside, bright)
    return (
        2 * cv2.countNonZero(between) < cv2.countNonZero(after.inside)
        or _mostly_highlights(after.detail, between)
        or _correlation(before.moved(motion), after.clipped, between) < 1.5 * MIN_CORRELATION
    )


def _mostly_highlights(detail: Floats, mask: Pixels) -> bool:
    """Whether the skewness is clearly positive."""
    square = detail * detail
    return bool(cv2.mean(square * detail, mask)[0] > 0.4 * cv2.mean(square, mask)[0] ** 1.5)


def _streaky(detail: Floats, motion: Floats) -> bool:
    """Whether the strong detail is slender, or lies along its own path."""
    du, dv = _slopes(detail)
    uu, vv, uv = (cv2.blur(each, (13, 13))[::3, ::3] for each in (du * du, dv * dv, du * dv))
    # Directions are doubled, since a streak has no front. It lies square to its slopes.
    streak, power = -(uu - vv + 2j * uv), uu + vv
    v, u = 3 * np.indices(power.shape)
    step = np.tensordot(motion[:2] - np.eye(3)[:2], [u, v, np.ones_like(u)], 1)
    path = np.exp(2j * np.arctan2(step[1], step[0]))
    total = (power * power).sum()
    slender, along = (np.abs(streak) * power).sum(), ((streak / path).real * power).sum()
    return bool(slender > 0.5 * total or along > 0.25 * total)


def _correlation(first: Floats, second: Floats, mask: Pixels) -> float:
    norms = cv2.norm(first, cv2.NORM_L2, mask) * cv2.norm(second, cv2.NORM_L2, mask)
    return cv2.mean(first * second, mask)[0] * cv2.countNonZero(mask) / max(norms, 1e-6)


def _spectrum(values: Floats) -> Pixels:
    rows, columns = (cv2.getOptimalDFTSize(size) - size for size in values.shape)
    return cv2.dft(cv2.copyMakeBorder(values, 0, rows, 0, columns, cv2.BORDER_CONSTANT))


def _slopes(values: Floats) -> tuple[Pixels, Pixels]:
    across, down = (cv2.Sobel(values, -1, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1)))
    return across, down


def _sensitivities(values: Floats) -> Floats:
    """4 x pixels: how each pixel changes with a shift right and down, a turn and a zoom."""
    du, dv = _slopes(values)
    rows, columns = values.shape
    u = np.arange(columns, dtype=np.float32) - columns / 2
    v = np.arange(rows, dtype=np.float32)[:, None] - rows / 2
    return np.array([du, dv, dv * u - du * v, du * u + dv * v]).reshape(4, -1)
