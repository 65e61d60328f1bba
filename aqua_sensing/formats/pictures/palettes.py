"""Turns a display palette's colours back into a value that rises with the echo."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from aqua_sensing.core.arrays import Flags, Ints, Pixels
from aqua_sensing.formats.pictures.fan_evidence import PictureStack

# Blue, green and red. Near enough to brightness that viridis rises throughout, yet with enough
# weight on blue that an all-blue palette keeps its contrast.
_WEIGHTS = np.array([[0.25, 0.45, 0.30]])
# These do not grow brighter from end to end, so each colour has to be looked up.
_RAINBOWS = ("JET", "TURBO")
# These do, but unevenly. Any other palette is read by its brightness alone.
_RISING = ("HOT", "BONE", "OCEAN", "PARULA", "VIRIDIS", "INFERNO", "MAGMA", "PLASMA", "CIVIDIS")
_RAINBOW_MATCH, _RISING_MATCH = 30.0, 20.0
_BITS_DROPPED = 3
_SAMPLE_GRID = 80
_LEVELS = np.arange(256, dtype=np.uint8)


class Palette:
    """Learned from a sample of the fan's 8-bit BGR pixels, as N x 3."""

    def __init__(self, colours: Pixels) -> None:
        lit = colours[colours.max(axis=1) > 40]
        self._vivid = len(lit) > 0 and (lit.min(axis=1) < 0.25 * lit.max(axis=1)).mean() > 0.3
        sample = colours[:: len(colours) // 2000 + 1]
        self._by_colour = _rainbow_table(sample)
        self._by_brightness = _rising_table(sample) if self._by_colour is None else None
        # Most of any fan is empty water, so a pale fan has dark echoes.
        unknown = self._by_colour is None and self._by_brightness is None
        if unknown and np.median(colours @ _WEIGHTS[0]) > 180:
            self._by_brightness = 255 - _LEVELS

    def intensity(self, picture: Pixels) -> Pixels:
        if picture.ndim == 3 and self._by_colour is not None:
            blue, green, red = cv2.split(picture >> _BITS_DROPPED)
            levels = 256 >> _BITS_DROPPED
            colours: Pixels = (blue.astype(np.uint16) * levels + green) * levels + red
            return self._by_colour.take(colours)
        grey = cv2.transform(picture, _WEIGHTS) if picture.ndim == 3 else picture
        if self._by_brightness is None or grey.dtype != np.uint8:
            return grey
        return cv2.LUT(grey, self._by_brightness)

    def overlay(self, stack: PictureStack) -> Flags:
        """Grids, buttons and lettering: lasting grey, which a vivid palette never gives an echo."""
        if not self._vivid:
            return np.zeros(stack.mean.shape[:2], bool)
        channels = cv2.split(stack.mean)
        weakest, strongest = np.minimum.reduce(channels), np.maximum.reduce(channels)
        grey = (weakest > 0.72 * strongest) & (weakest > 35) & (strongest < 190)
        lasting = strongest > 0.75 * np.maximum.reduce(cv2.split(stack.high))
        marks = (grey & lasting).view(np.uint8)
        # White is also the palette's own, so white strokes are caught by their grey rims.
        beside = cv2.dilate(marks, np.ones((11, 11), np.uint8)) > 0
        marks |= beside & lasting & (weakest > 0.85 * strongest) & (weakest > 35)
        overlay: Flags = cv2.dilate(marks, np.ones((3, 3), np.uint8)) > 0
        return overlay


def as_colour(pictures: Iterable[Pixels]) -> Iterator[Pixels]:
    """Each picture as 8-bit BGR."""
    scale = 0.0
    for picture in pictures:
        if picture.dtype != np.uint8:
            # Deep pictures seldom use their whole range.
            bright = float(np.percentile(picture[::3, ::3], 99))
            scale = scale or (150 / bright if bright > 0 else 0.0)
            picture = cv2.convertScaleAbs(picture, alpha=scale)
        yield cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if picture.ndim == 2 else picture


def colour_sample(picture: Pixels) -> Pixels:
    stride = max(picture.shape[:2]) // _SAMPLE_GRID + 1
    return picture[::stride, ::stride].copy()


def _closest(sample: Pixels, names: tuple[str, ...], percentile: float) -> tuple[Pixels, float]:
    """The palette that suits the sample best, and how far off the colours are."""
    kinds = (getattr(cv2, f"COLORMAP_{name}") for name in names)
    ramps = [cv2.applyColorMap(_LEVELS, kind).reshape(-1, 3) for kind in kinds]
    misses = [np.linalg.norm(ramp[_nearest(sample, ramp)] * 1.0 - sample, axis=1) for ramp in ramps]
    best = int(np.argmin([miss.mean() for miss in misses]))
    return ramps[best], float(np.percentile(misses[best], percentile))


def _rainbow_table(sample: Pixels) -> Pixels | None:
    if np.percentile(np.ptp(sample, axis=1), 25) <= 30:
        return None
    ramp, miss = _closest(sample, _RAINBOWS, 75)
    # A palette of reds matches a rainbow's loud end, where empty water would never be.
    if miss > _RAINBOW_MATCH or np.percentile(_nearest(sample, ramp), 10) > 140:
        return None
    axis = np.arange(2**_BITS_DROPPED // 2, 256, 2**_BITS_DROPPED)
    cube = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), axis=-1).reshape(-1, 3)
    return _nearest(cube, ramp).astype(np.uint8)


def _rising_table(sample: Pixels) -> Pixels | None:
    # Black suits most palettes, so only the lit colours can tell them apart.
    lit = sample[sample.max(axis=1) > 40]
    if len(lit) < 10:
        return None
    ramp, miss = _closest(lit, _RISING, 95)
    if miss > min(_RISING_MATCH, 0.5 * np.percentile(np.ptp(lit, axis=1), 95) - 2):
        return None
    brightness = np.maximum.accumulate(ramp @ _WEIGHTS[0])
    return np.rint(np.interp(_LEVELS, brightness, _LEVELS)).astype(np.uint8)


def _nearest(colours: Pixels, ramp: Pixels) -> Ints:
    points = ramp.astype(np.float32)
    closeness = colours.astype(np.float32) @ points.T - (points**2).sum(axis=1) / 2
    nearest: Ints = closeness.argmax(axis=1)
    return nearest
