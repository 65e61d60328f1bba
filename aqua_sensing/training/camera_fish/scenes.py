"""Makes training pictures: real frames, moved and overlaid, with fish from elsewhere pasted in.

A few dozen clips show few fish, each before one background, and a network learns those by heart.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from aqua_sensing.cameras.foreground import Motion
from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.imaging.contrast import clarify
from aqua_sensing.imaging.illumination import GREY
from aqua_sensing.training.camera_fish.cutouts import LabelledClip, decoy, fish_cutouts
from aqua_sensing.training.camera_fish.drawn import drawn_fish
from aqua_sensing.training.camera_fish.pasting import Scene, in_view, paste, spread

FRAME, CROP = (384, 224), (192, 128)
"""Widths and heights: of video as the network gets it, and of a piece of that around a fish."""
ZOOMS, SEABED_ZOOMS = (0.7, 1.45), (0.6, 2.2)
MOST_PASTES, MADE_UP_COUNT = 5, 1500
PASTE_SHARES = {"real": 0.5, "drawn": 0.3, "decoy": 0.2}
SEABED_CHANCE, OVERLAY_CHANCE, MIX_CHANCE, CROP_ON_FISH_CHANCE = 0.15, 0.2, 0.2, 0.75
# A lone picture has no map of motion, and that of a camera that is carried about means nothing.
NO_MOTION_CHANCE, WRONG_MOTION_CHANCE = 0.15, 0.05


class Footage:
    """A set of clips, with each frame's motion and the fish that can be cut out."""

    def __init__(self, clips: Sequence[LabelledClip], random: np.random.Generator) -> None:
        self.pictures: list[Pixels] = []
        for clip in clips:
            motion = Motion()
            for picture in clip.pictures:
                moved = cv2.resize(motion.step(picture), picture.shape[1::-1])
                self.pictures.append(np.dstack([picture, moved]))
        self.boxes = [own for clip in clips for own in clip.boxes]
        cut = [list(fish_cutouts(clip, random)) for clip in clips]
        self.cutouts = [cutout for own in cut for cutout in own]
        # Long clips and big shoals would otherwise outweigh the rest.
        crowds = [len(clip.boxes) * max(len(own), 3) for clip in clips for own in clip.boxes]
        self.frame_weights = np.power(crowds, -0.5)
        self.empty_weights = self.frame_weights * [not len(own) for own in self.boxes]
        self.cutout_weights = np.sqrt(
            [one.sides.max() / (len(own) + 10) for own in cut for one in own]
        )


class Scenes:
    def __init__(self, shares: Mapping[Footage, float], random: np.random.Generator) -> None:
        """Each footage comes with its share of the frames and of the real fish that are pasted."""
        self._footage, self._shares, self._random = list(shares), list(shares.values()), random
        self._made_up = {
            "drawn": [drawn_fish(random) for _ in range(MADE_UP_COUNT)],
            "decoy": [
                decoy(self._frame(empty=True)[0][..., :3], random) for _ in range(MADE_UP_COUNT)
            ],
        }

    def example(self, size: tuple[int, int]) -> tuple[Pixels, Floats]:
        """A picture as the network gets it, in RGB and motion, and the corners of its fish."""
        random, seabed = self._random, self._seabed(size)
        scene = self._seabed(size) if self._happens(SEABED_CHANCE) else self._view(size)
        shown = scene.moved.shape[::-1]
        if self._happens(MIX_CHANCE):
            _lay_over(scene, self._view(shown, fill=True), random.uniform(0.4, 0.55))
        elif self._happens(OVERLAY_CHANCE):
            _lay_over(scene, self._seabed(shown), random.uniform(0.1, 0.45))
        for _ in range(random.integers(MOST_PASTES + 1)):
            kind = list(PASTE_SHARES)[self._pick(list(PASTE_SHARES.values()))]
            if kind == "real":
                footage = self._footage[self._pick(self._shares)]
                cutout = footage.cutouts[self._pick(footage.cutout_weights)]
            else:
                cutout = self._made_up[kind][random.integers(MADE_UP_COUNT)]
            paste(scene, cutout, seabed.picture, random, is_fish=kind != "decoy")
        moved = (
            self._view(shown, fill=True).moved
            if self._happens(WRONG_MOTION_CHANCE)
            else scene.moved
        )
        gain = 0 if self._happens(NO_MOTION_CHANCE) else random.uniform(0.7, 1.2)
        planes = cv2.split(clarify(self._other_camera(scene.picture)))[::-1]
        whole = cv2.merge([*planes, cv2.convertScaleAbs(moved, alpha=gain)])
        left, top = random.integers(np.subtract(size, shown) + 1)
        margins = top, size[1] - shown[1] - top, left, size[0] - shown[0] - left
        # Ultralytics pads with grey when `aqua train` tunes the model.
        shade = GREY * self._happens(0.2)
        padded = cv2.copyMakeBorder(whole, *margins, cv2.BORDER_CONSTANT, value=(*[shade] * 3, 0))
        return padded, scene.boxes + (left, top) * 2

    def _view(self, size: tuple[int, ...], *, fill: bool = False) -> Scene:
        """A frame, zoomed, shifted and mirrored. Unless it must `fill` the size, it may be less."""
        random, (picture, boxes) = self._random, self._frame()
        whole = np.array(picture.shape[1::-1])
        zoom = spread(random, *ZOOMS) * spread(random, 0.87, 1.15, 2) * FRAME[0] / whole[0]
        if fill:
            zoom = zoom * max(1, *(size / (whole * zoom)))
        else:
            barred = size[1] * (random.uniform(0.75, 1) if self._happens(0.3) else 1)
            size = tuple(np.minimum((size[0], barred), whole * zoom).astype(int).tolist())
        spare = np.minimum(size - whole * zoom, 0)
        shift = spare * random.random(2)
        if len(boxes) and self._happens(CROP_ON_FISH_CHANCE):
            fish = random.choice(boxes).reshape(2, 2).mean(axis=0)
            shift = (size * random.uniform(0.1, 0.9, 2) - fish * zoom).clip(spare, 0)
        if self._happens(0.5):
            zoom[0], shift[0] = -zoom[0], size[0] - shift[0]
        corners = np.sort(boxes.reshape(-1, 2, 2) * zoom + shift, axis=1).reshape(-1, 4)
        matrix = np.column_stack([np.diag(zoom), shift + (zoom - 1) / 2])
        return _warped(picture, matrix, size, in_view(corners, size))

    def _seabed(self, size: tuple[int, ...]) -> Scene:
        """An empty frame, turned any way, since the clips show few rocks and roots."""
        random, (picture, boxes) = self._random, self._frame(empty=True)
        centre = random.uniform(0.25, 0.75, 2) * picture.shape[1::-1]
        zoom = float(spread(random, *SEABED_ZOOMS)[0])
        matrix = np.array(
            cv2.getRotationMatrix2D(centre.tolist(), random.uniform(0, 360), zoom), float
        )
        matrix[:, 2] += np.divide(size, 2) - centre
        return _warped(picture, matrix, size, boxes)

    def _other_camera(self, picture: Floats) -> Pixels:
        """Changes what `clarify` does not undo: hue, strong murk, sharpness and noise."""
        random, mix = self._random, np.eye(3)
        if self._happens(0.7):
            mix += self._happens(0.3) * random.random() * (mix[::-1] - mix)
            mix += self._happens(0.2) * random.random() * (np.roll(mix, 1, 0) - mix)
            mix = 1 / 3 + self._happens(0.92) * random.uniform(0.4, 1.5) * (mix - 1 / 3)
            mix *= spread(random, 0.8, 1.2, 3)[:, None] * spread(random, 0.45, 1.4)
            if self._happens(0.25):
                picture = np.asarray(cv2.GaussianBlur(picture, (5, 5), random.uniform(0.4, 1.1)))
        # The mean turns mid-grey, so that no change of hue or contrast runs out of levels.
        shift = 128 - mix @ cv2.mean(picture)[:3]
        picture = np.asarray(cv2.transform(picture, np.column_stack([mix, shift])))
        if self._happens(0.25):
            noise = random.standard_normal(picture.shape[:2], np.float32) * random.uniform(0, 2.5)
            picture += cv2.merge([noise] * 3)
        return np.asarray(cv2.add(picture, 0, dtype=cv2.CV_8U))

    def _frame(self, *, empty: bool = False) -> tuple[Pixels, Floats]:
        footage = self._footage[self._pick(self._shares)]
        index = self._pick(footage.empty_weights if empty else footage.frame_weights)
        return footage.pictures[index], footage.boxes[index]

    def _pick(self, weights: Sequence[float] | Floats) -> int:
        totals = np.cumsum(weights)
        return int(totals.searchsorted(self._random.random() * totals[-1], "right"))

    def _happens(self, chance: float) -> bool:
        return self._random.random() < chance


def _warped(picture: Pixels, matrix: Floats, size: tuple[int, ...], boxes: Floats) -> Scene:
    seen = cv2.warpAffine(picture, matrix, size, borderMode=cv2.BORDER_REFLECT)
    colour = cv2.cvtColor(seen, cv2.COLOR_BGRA2BGR)
    return Scene(colour.astype(np.float32), seen[..., 3].astype(np.float32), boxes)


def _lay_over(scene: Scene, other: Scene, share: float) -> None:
    gain = 1 / np.hypot(share, 1 - share)  # A blend has less contrast than either picture.
    blend = cv2.addWeighted(scene.picture, gain * (1 - share), other.picture, gain * share, 0)
    scene.picture = np.asarray(blend)
    scene.moved = np.maximum(scene.moved, other.moved)
    scene.boxes = np.vstack([scene.boxes, other.boxes])
