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
# The correlation that starts a move, and the one that keeps it going.
MIN_CORRELATION, WEAK_CORRELATION = 0.24, 0.14
SEARCH_CORRELATION = 0.09
SEARCH_SHARE = 0.25
REFINEMENTS = 4
SETTLED_PX = 0.05
PATCH_PX = (13, 13)
# The mean of the patches' gains over their root mean square: 1 if all gain alike.
MIN_EVENNESS = 0.3
# How well streaks must lie along their path, up to 1, and what share of them must.
HEAD_FIRST, LENGTHWISE_SHARE = 0.3, 0.68
# Or how alike they must lie, and within what angle of the path. Wide beams smear a bed into
# streaks that lie square to it.
ALIKE, ASKEW_RAD = 0.42, 1.0
# In points of every third row and column, of which a streak covers about ten.
MANY_STREAKS = 100
MIN_BETWEEN = 0.3


class Texture:
    """A picture's fine detail, which is 0 outside the mask `inside`."""

    def __init__(self, picture: Pixels, detail: Floats, inside: Pixels) -> None:
        self.picture, self.inside = picture, inside
        self.detail = detail * np.float32(
            1 / max(cv2.meanStdDev(detail, mask=inside)[1][0, 0], 0.01)
        )
        self.clipped = np.minimum(np.maximum(self.detail, -CLIP), CLIP)

    @cached_property
    def spectrum(self) -> Floats:
        return _spectrum(self.clipped)

    def moved(self, motion: Floats) -> Pixels:
        return _warp(self.clipped, motion)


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
    if peak <= SEARCH_CORRELATION * cv2.norm(before.clipped) * cv2.norm(after.clipped):
        return None
    return np.array([[1.0, 0, u - reach], [0, 1, v - reach], [0, 0, 1]])


def refine(
    before: Texture, after: Texture, motion: Floats, *, rigid: bool, least: float = MIN_CORRELATION
) -> Floats | None:
    """Gauss-Newton steps on shift, turn and, unless `rigid`, zoom. None if it does not fit."""
    rows, columns = after.clipped.shape
    wanted = _sensitivities(after.clipped, rigid)
    moved = before.moved(motion)
    # Speckle differs between the pictures, so it drops out of a product of both their slopes.
    curvature = wanted @ _sensitivities(moved, rigid).T
    curvature = (
        (curvature + curvature.T) / 2 + 0.25 * wanted @ wanted.T + 1e-3 * np.eye(len(wanted))
    )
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
    if _correlation(moved, after.clipped, after.inside) > least:
        return motion
    # On a blank bed a few bright rocks are all there is to go by, and clipping hides them.
    return motion if match(before, after, motion) > least else None


def is_ground(before: Texture, after: Texture, motion: Floats) -> bool:
    """Whether the motion is that of the whole scene, and not of some fish in it."""
    moved = before.moved(motion)
    seen = cv2.bitwise_and(after.inside, _warp(after.inside, motion)) == 255
    # How much better than standing still it fits, patch by patch. Ground gains everywhere.
    gain = cv2.blur((moved - before.clipped) * after.clipped * seen, PATCH_PX)[seen]
    if gain.sum() <= MIN_EVENNESS * np.sqrt(len(gain) * (gain @ gain)):
        return False
    if not _mostly_highlights(after.detail, after.inside) or not head_first(before, after, motion):
        return True
    # Bright streaks that move lengthwise are a school, unless what lies between them moves too.
    bright = cv2.dilate((after.detail > 2.5) * np.uint8(255), np.ones(PATCH_PX, np.uint8))
    between = cv2.subtract(after.inside, bright)
    return (
        2 * cv2.countNonZero(between) >= cv2.countNonZero(after.inside)
        and not _mostly_highlights(after.detail, between)
        and _correlation(moved, after.clipped, between) >= MIN_BETWEEN
    )


def match(before: Texture, after: Texture, motion: Floats) -> float:
    """The correlation of two pictures' detail under a motion."""
    return _correlation(_warp(before.detail, motion), after.detail, after.inside)


def _mostly_highlights(detail: Floats, mask: Pixels) -> bool:
    """Whether the skewness is clearly positive."""
    square = detail * detail
    return bool(cv2.mean(square * detail, mask)[0] > 0.4 * cv2.mean(square, mask)[0] ** 1.5)


def head_first(before: Texture, after: Texture, motion: Floats) -> bool:
    """Whether the strong detail that shares the motion lies along its own path."""
    (du, dv), (eu, ev) = _slopes(after.detail), _slopes(_warp(before.detail, motion))
    products = du * eu, dv * ev, du * ev + dv * eu
    uu, vv, uv = (cv2.blur(each, PATCH_PX)[::3, ::3] for each in products)
    # Directions are doubled, since a streak has no front. It lies square to its slopes.
    streak, power = -(uu - vv + 1j * uv), np.maximum(uu + vv, 0)
    v, u = 3 * np.indices(power.shape)
    step = np.tensordot(motion[:2] - np.eye(3)[:2], [u, v, np.ones_like(u)], 1)
    path = np.exp(2j * np.arctan2(step[1], step[0]))
    weight = power * power
    lie = (streak / path * power).sum() / (weight.sum() + 1e-9)
    slender = (np.abs(streak) * power).sum() / (weight.sum() + 1e-9)
    # In a current a school moves askew. A few rocks may lie alike by chance, but not many.
    many = weight.sum() ** 2 > MANY_STREAKS * (weight * weight).sum()
    askew = many and abs(lie) > ALIKE and abs(np.angle(lie)) < 2 * ASKEW_RAD
    return bool(lie.real > max(HEAD_FIRST, LENGTHWISE_SHARE * slender) or askew)


def _warp(values: Pixels, motion: Floats) -> Pixels:
    return cv2.warpAffine(values, motion[:2], values.shape[::-1])


def _correlation(first: Floats, second: Floats, mask: Pixels) -> float:
    norms = cv2.norm(first, cv2.NORM_L2, mask) * cv2.norm(second, cv2.NORM_L2, mask)
    return cv2.mean(first * second, mask)[0] * cv2.countNonZero(mask) / max(norms, 1e-6)


def _spectrum(values: Floats) -> Pixels:
    rows, columns = (cv2.getOptimalDFTSize(size) - size for size in values.shape)
    return cv2.dft(cv2.copyMakeBorder(values, 0, rows, 0, columns, cv2.BORDER_CONSTANT))


def _slopes(values: Floats) -> tuple[Pixels, Pixels]:
    across, down = (cv2.Sobel(values, -1, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1)))
    return across, down


def _sensitivities(values: Floats, rigid: bool) -> Floats:
    """How each pixel changes with a shift right and down, a turn and, unless `rigid`, a zoom."""
    du, dv = _slopes(values)
    rows, columns = values.shape
    u = np.arange(columns, dtype=np.float32) - columns / 2
    v = np.arange(rows, dtype=np.float32)[:, None] - rows / 2
    changes = [du, dv, dv * u - du * v, *([] if rigid else [du * u + dv * v])]
    return np.array(changes).reshape(len(changes), -1)
