"""How the ground moves through the view of a sonar or camera on a moving platform."""

from __future__ import annotations

import math

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.geometry import PictureMap
from aqua_sensing.imaging.registration import Texture, correlation, is_ground, register

WORKING_PIXELS = 24_000
DETAIL_PX = (11, 11)
# Pictures are compared with a key picture, so that slow motion adds up and errors do not.
KEY_SHIFT_PX, KEY_AGE_S = 4.0, 1.0
STILL_PX = 0.4
# While nothing moves, the pause between looks doubles up to this.
LONGEST_PAUSE_S = 0.8
COAST_S = 0.5
STEADY_SCENE = 0.6


class SceneMotion:
    """Follows the background of a video, in pixels. None while it is still."""

    def __init__(self, *, rigid: bool = False) -> None:
        """With `rigid` the scene can turn and shift, but not come nearer."""
        self._rigid = rigid
        self.reset()

    def reset(self) -> None:
        self._shape: tuple[int, ...] = ()
        self._key: Texture | None = None
        self._time_s = self._key_s = self._look_s = self._fit_s = self._pause_s = 0.0
        self._since_key = np.eye(3)
        self._step: Floats | None = None
        self._steady = False

    def step(self, picture: Pixels, time_s: float) -> Floats | None:
        """The 2 x 3 map from the preceding picture's pixels to this one's."""
        if picture.shape != self._shape or time_s < self._time_s:
            self.reset()
            self._prepare(picture.shape)
        self._time_s = time_s
        # A still scene with plenty of ground is glanced at always, to catch the start of a move.
        if self._step is None and time_s < self._look_s and not self._steady:
            return None
        texture = self._texture(picture)
        if self._key is None:
            self._rekey(texture)
        elif self._step is None:
            self._watch(self._key, texture)
        else:
            self._follow(self._key, texture, self._step)
        if self._step is None:
            return None
        motion: Floats = (self._enlarge @ self._step @ np.linalg.inv(self._enlarge))[:2]
        return motion

    def _prepare(self, shape: tuple[int, ...]) -> None:
        self._shape = shape
        self._shrink = max(round(math.sqrt(shape[0] * shape[1] / WORKING_PIXELS)), 1)
        self._size = (max(shape[1] // self._shrink, 1), max(shape[0] // self._shrink, 1))
        half = (self._shrink - 1) / 2
        self._enlarge = np.array([[self._shrink, 0, half], [0, self._shrink, half], [0, 0, 1]])
        self._inside: Pixels = np.full(self._size[::-1], 255, np.uint8)

    def _small(self, picture: Pixels) -> Floats:
        whole = picture[: self._size[1] * self._shrink, : self._size[0] * self._shrink]
        small = cv2.resize(whole, self._size, interpolation=cv2.INTER_AREA)
        grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY) if small.ndim == 3 else small
        return grey.astype(np.float32)

    def _texture(self, picture: Pixels) -> Texture:
        small = self._small(picture)
        return Texture(
            cv2.GaussianBlur(small, (3, 3), 0) - cv2.blur(small, DETAIL_PX), self._inside
        )

    def _rekey(self, texture: Texture) -> None:
        self._key, self._key_s, self._since_key = texture, self._time_s, np.eye(3)
        self._frames_since_key = 0

    def _watch(self, key: Texture, texture: Texture) -> None:
        """Look for the start of a move."""
        was_steady, age_s = self._steady, self._time_s - self._key_s
        self._steady = correlation(key.values, texture.values, key.inside) > STEADY_SCENE
        if was_steady and not self._steady:
            self._pause_s = 0.0
        elif self._time_s < self._look_s:
            return
        self._pause_s = min(max(2 * self._pause_s, 0.02), LONGEST_PAUSE_S)
        self._look_s = self._time_s + self._pause_s
        motion = register(key, texture, self._since_key[:2], rigid=self._rigid)
        if (
            motion is not None
            and _shift(key, motion) > STILL_PX
            and is_ground(key, texture, motion)
        ):
            # What was missed since the key picture is made up for in this one step.
            self._step, self._fit_s, self._caught_up = _square(motion), self._time_s, True
            self._rekey(texture)
        elif motion is None or age_s > KEY_AGE_S:
            self._rekey(texture)

    def _follow(self, key: Texture, texture: Texture, last_step: Floats) -> None:
        expected = np.eye(3) if self._caught_up else last_step
        self._caught_up = False
        guess = expected @ self._since_key
        motion = register(key, texture, guess[:2], rigid=self._rigid)
        shift = 0.0 if motion is None else _shift(key, motion)
        if motion is None or (shift > STILL_PX and not is_ground(key, texture, motion)):
            self._step = expected if self._time_s - self._fit_s <= COAST_S else None
            self._pause_s = self._look_s = 0.0
            self._rekey(texture)
            return
        self._step = _square(motion) @ np.linalg.inv(self._since_key)
        self._since_key, self._fit_s = _square(motion), self._time_s
        if shift > KEY_SHIFT_PX or self._time_s - self._key_s > KEY_AGE_S:
            self._step = self._step if shift > STILL_PX else None
            self._rekey(texture)


class _FanMotion(SceneMotion):
    """Leaves out what is fixed to the sonar: the fan's edge, its rings and its beams."""

    def __init__(self, grid: PictureMap, info: FrameInfo) -> None:
        super().__init__(rigid=True)
        self.grid, self._fan = grid, info.geometry

    def _prepare(self, shape: tuple[int, ...]) -> None:
        super()._prepare(shape)
        v, u = np.indices(self._size[::-1]) * self._shrink + (self._shrink - 1) / 2
        x_m, y_m = self.grid.to_metres(u, v)
        fan = self._fan.contains(x_m, y_m).astype(np.uint8)
        self._inside = 255 * cv2.erode(fan, np.ones((5, 5), np.uint8), borderValue=0)
        self._mask = (self._inside > 0).astype(np.float32)
        self._weight = self._mask / np.maximum(cv2.blur(self._mask, DETAIL_PX), 1e-3)
        self._pixels = np.flatnonzero(self._inside)
        pixel_m = self._shrink / abs(self.grid.v_per_m)
        rings = np.hypot(x_m, y_m) / pixel_m
        beams = (np.arctan2(y_m, x_m) + np.pi) * self._fan.far_m / pixel_m / 1.5
        groups = (each.ravel()[self._pixels].astype(np.intp) for each in (rings, beams))
        self._groups = [(group, np.bincount(group) + 1.0) for group in groups]

    def _texture(self, picture: Pixels) -> Texture:
        small = self._small(picture) * self._mask
        detail = small - cv2.blur(small, DETAIL_PX) * self._weight
        values = detail.ravel()[self._pixels].astype(float)
        for group, count in self._groups:
            values -= (np.bincount(group, values) / count)[group]
        detail.ravel()[self._pixels] = values
        return Texture(cv2.GaussianBlur(detail, (3, 3), 0), self._inside)


class GroundMotion:
    """Follows the seabed under a sonar, in metres."""

    def __init__(self) -> None:
        self._scene: _FanMotion | None = None

    def step(self, image: Pixels, grid: PictureMap, info: FrameInfo) -> Floats | None:
        """The map that takes a ground point from the preceding ping to this one. None if still."""
        if info.placement.tier is not None and info.placement.settled:
            return None
        if self._scene is None or self._scene.grid != grid:
            self._scene = _FanMotion(grid, info)
        motion = self._scene.step(image, info.time_s)
        if motion is None:
            return None
        to_pixels = _to_pixels(grid)
        metres: Floats = (np.linalg.inv(to_pixels) @ _square(motion) @ to_pixels)[:2]
        return metres

    def reset(self) -> None:
        self._scene = None


def picture_motion(motion: Floats, grid: PictureMap) -> Floats:
    """A ground motion in the grid's pixels, as `cv2.warpAffine` takes it."""
    to_pixels = _to_pixels(grid)
    pixels: Floats = (to_pixels @ _square(motion) @ np.linalg.inv(to_pixels))[:2]
    return pixels


def _to_pixels(grid: PictureMap) -> Floats:
    return np.array([[0, -grid.u_per_m, grid.apex_u], [-grid.v_per_m, 0, grid.apex_v], [0, 0, 1]])


def _square(motion: Floats) -> Floats:
    return np.vstack([motion, (0, 0, 1)])


def _shift(texture: Texture, motion: Floats) -> float:
    """How far the motion carries a typical corner."""
    steps = cv2.transform(texture.corners, motion) - texture.corners
    return float(np.median(np.hypot(*steps[:, 0].T)))
