"""Makes training batches: real frames, moved and overlaid, with fish from elsewhere pasted in.

A few dozen clips show few fish, each before one background, and a network learns those by heart.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from aqua_sensing.training.camera_fish.cutouts import MARGIN, Clip, decoy, fish_cutouts
from aqua_sensing.training.camera_fish.drawn import drawn_fish
from aqua_sensing.training.water import PADDING, through_other_water

HEIGHT, WIDTH = 224, 384
ZOOMS, PASTED_LENGTHS_PX = (0.7, 1.9), (11, 170)
PASTED = (0.85, 0.7, 0.5, 0.35, 0.2)
"""The shares of the pictures that get a first paste, a second one, and so on."""
# Pasted for each real fish, and how many different ones there are.
DRAWN, DECOYS, MADE_UP = 0.6, 0.4, 1500
OVERLAY_CHANCE = 0.4
# A fish keeps its label if this much of its box stays in view, and no paste covers more.
LEAST_SHOWN, MOST_COVERED = 0.2, 0.35


class Scenes:
    def __init__(self, sets: Sequence[tuple[list[Clip], float]], device: torch.device) -> None:
        """Each set of clips comes with its share of the pictures and of the pasted fish."""
        self._device, random = device, np.random.default_rng(0)
        pictures, boxes, cutouts, chances, cutout_chances = [], [], [], [], []
        for clips, share in sets:
            cut = [list(fish_cutouts(clip, random)) for clip in clips]
            pictures += [picture for clip in clips for picture in clip.pictures]
            boxes += [own for clip in clips for own in clip.boxes]
            cutouts += [cutout for own in cut for cutout in own]
            # Long clips and big shoals would drown the rest.
            crowds = [len(clip.boxes) * max(len(own), 3) for clip in clips for own in clip.boxes]
            chances += _shares(crowds, share)
            cutout_chances += _shares(
                [(len(own) + 10) / one.sides.max() for own in cut for one in own], share
            )
        bare = [index for index, own in enumerate(boxes) if not len(own)]
        cutouts += [drawn_fish(random) for _ in range(MADE_UP)]
        self._fish = len(cutouts)
        cutouts += [decoy(pictures[index], random) for index in random.choice(bare, MADE_UP)]
        cutout_chances += [DRAWN / MADE_UP] * MADE_UP + [DECOYS / MADE_UP] * MADE_UP

        sizes = np.array([picture.shape[1::-1] for picture in pictures])
        stack = np.zeros((len(pictures), *sizes.max(axis=0)[::-1], 3), np.uint8)
        labels = np.zeros((len(boxes), max(map(len, boxes)), 4))
        for index, (picture, own) in enumerate(zip(pictures, boxes, strict=True)):
            stack[index, : len(picture), : picture.shape[1]] = picture
            labels[index, : len(own)] = own
        self._pictures = torch.from_numpy(stack).to(device).permute(0, 3, 1, 2)
        self._sizes, self._boxes = self._held(sizes), self._held(labels)
        self._limits = self._held(sizes.max(axis=0)), self._held((WIDTH, HEIGHT))
        self._cutouts = self._held([one.layers for one in cutouts]).permute(0, 3, 1, 2)
        self._sides = self._held([one.sides for one in cutouts])
        self._chances, self._cutout_chances = self._held(chances), self._held(cutout_chances)
        self._bare_chances = self._chances * (self._boxes.amax((1, 2)) == 0)
        self._pixels = self._held(np.mgrid[:HEIGHT, :WIDTH][::-1] + 0.5)

    def batch(self, count: int) -> tuple[Tensor, Tensor]:
        """RGB pictures from 0 to 1, and count x N x 4 corners. An unused box has no area."""
        pictures, shown, boxes = self._views(self._pick(self._chances, count))
        other, other_shown, _ = self._views(self._pick(self._bare_chances, count))
        texture = (other - _mean(other, other_shown)) * other_shown
        strength = self._between(0.1, 0.45, count) * self._sometimes(OVERLAY_CHANCE, count)
        pictures = pictures.lerp(_mean(pictures, shown) + texture, _each(strength))
        boxes = functional.pad(boxes, (0, 0, len(PASTED), 0))
        for slot, share in enumerate(PASTED):
            some = slice(math.ceil(share * count))
            boxes[some, slot] = self._paste(pictures[some], shown[some], boxes[some], texture[some])
        pictures = torch.where(shown > 0, pictures.clamp(0, 1).flip(1), PADDING)
        return through_other_water(pictures), boxes

    def _views(self, chosen: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The pictures zoomed, shifted and mirrored; where they show; and their boxes."""
        count, sizes, (stored, canvas) = len(chosen), self._sizes[chosen], self._limits
        zoom = self._ratio(*ZOOMS, count, 1) * self._ratio(0.87, 1.15, count, 2)
        zoom = zoom * WIDTH / sizes[:, :1]
        shift = (canvas - sizes * zoom) * self._between(0, 1, count, 2)
        # Bars above or below, as letterboxed video has.
        shift[:, 1] += self._between(-60, 60, count) * self._sometimes(0.3, count)
        mirrored = self._sometimes(0.5, count)
        shift[:, 0] += mirrored * sizes[:, 0] * zoom[:, 0]
        zoom[:, 0] *= 1 - 2 * mirrored
        source = (self._pixels - _each(shift)) / _each(zoom)
        shown = ((source > 0.5) & (source < _each(sizes) - 0.5)).all(1, keepdim=True).float()
        pictures = _sample(self._pictures[chosen] / 255, source * _each(2 / stored[None]) - 1)
        corners = self._boxes[chosen].unflatten(2, (2, 2)) * zoom[:, None, None]
        corners = corners + shift[:, None, None]
        boxes = torch.cat([corners.amin(2), corners.amax(2)], dim=2)
        return pictures, shown, _cut_off(boxes, torch.cat([0 * canvas, canvas]))

    def _paste(self, pictures: Tensor, shown: Tensor, boxes: Tensor, texture: Tensor) -> Tensor:
        """Paint a fish or a decoy into each picture, and return its label."""
        count, canvas = len(pictures), self._limits[1]
        chosen = self._pick(self._cutout_chances, count)
        sides = self._sides[chosen] * self._ratio(0.85, 1.18, count, 2)
        zoom = (self._ratio(*PASTED_LENGTHS_PX, count, 1) / sides.amax(1, keepdim=True)) ** 0.85
        half, centre = sides * zoom.clamp(max=1.5) / 2, canvas * self._between(0, 1, count, 2)
        angle = self._between(-0.4, 0.4, count, 1) * (1 + 3 * self._sometimes(0.2, count, 1))
        cos, sin = angle.cos(), angle.sin()
        # A fish turns like the ellipse in its box.
        reach = torch.hypot(half * cos, half.flip(1) * sin)
        across, down = shown.amax((1, 2)), shown.amax((1, 3))
        first = torch.stack([across.argmax(1), down.argmax(1)], dim=1)
        view = torch.cat([first, first + torch.stack([across.sum(1), down.sum(1)], dim=1)], dim=1)
        box = _cut_off(torch.cat([centre - reach, centre + reach], dim=1)[:, None], view[:, None])
        covered = _area(_clamped(boxes, box)) > MOST_COVERED * _area(boxes) + 1e-3
        wanted = ~covered.any(1) & (_area(box)[:, 0] > 0)

        x, y = (self._pixels - _each(centre)).split(1, dim=1)
        source = torch.cat([x * _each(cos) + y * _each(sin), y * _each(cos) - x * _each(sin)], 1)
        half[:, 0] *= 1 - 2 * self._sometimes(0.5, count)
        cutouts = self._cutouts[chosen]
        smooth = functional.avg_pool2d(cutouts, 5, 1, 2)  # Against aliasing, where it shrinks.
        cutouts = cutouts.lerp(smooth, _each((1.5 - reach.amax(1) / 25).clamp(0, 1)))
        colour, opacity = _sample(cutouts, source / _each(half * MARGIN)).split(3, dim=1)
        water = _mean(pictures, opacity * shown)
        # Paler, darker or patterned like the seabed, and some behind what stands out of it.
        gain = self._ratio(0.6, 2.0, count, 1) * self._ratio(0.8, 1.25, count, 3)
        tint = self._between(-0.12, 0.12, count, 1) * self._sometimes(0.3, count, 1)
        pattern = self._between(0.3, 1, count) * self._sometimes(0.2, count)
        colour = colour.lerp(colour.mean(1, keepdim=True), _each(self._between(0, 0.8, count)))
        fish = (water + _each(tint)).addcmul(colour, _each(gain)).addcmul(texture, _each(pattern))
        contrast = (pictures - water).abs().mean(1, keepdim=True)
        limit = 1.6 * _mean(contrast, opacity) + 0.03 + _each(self._sometimes(0.7, count))
        opacity = opacity * ((limit - contrast) * 40 + 0.5).clamp(0, 1)
        opacity = opacity * _each(wanted * self._between(0.6, 1.5, count).clamp(max=1))
        pictures.lerp_(fish, opacity)
        return box[:, 0] * (wanted & (chosen < self._fish))[:, None]

    def _held(self, values: object) -> Tensor:
        return torch.from_numpy(np.array(values, np.float32)).to(self._device)

    def _between(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(shape, device=self._device).uniform_(low, high)

    def _ratio(self, low: float, high: float, *shape: int) -> Tensor:
        return self._between(math.log(low), math.log(high), *shape).exp()

    def _sometimes(self, chance: float, *shape: int) -> Tensor:
        return torch.empty(shape, device=self._device).bernoulli_(chance)

    def _pick(self, chances: Tensor, count: int) -> Tensor:
        totals = chances.cumsum(0)
        return torch.searchsorted(totals, self._between(1e-6, 1 - 1e-6, count) * totals[-1])


def _shares(crowds: Sequence[float], total: float) -> list[float]:
    weights = np.power(crowds, -0.5)
    return list(total * weights / weights.sum())


def _each(values: Tensor) -> Tensor:
    """One value, or one for each channel, to apply to all of each picture."""
    return values.reshape(len(values), -1, 1, 1)


def _mean(pictures: Tensor, weights: Tensor) -> Tensor:
    return _each((pictures * weights).sum((2, 3)) / (weights.sum((2, 3)) + 1e-3))


def _sample(pictures: Tensor, places: Tensor) -> Tensor:
    return functional.grid_sample(pictures, places.permute(0, 2, 3, 1), align_corners=False)


def _area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).prod(-1)


def _clamped(boxes: Tensor, frame: Tensor) -> Tensor:
    return boxes.clamp(frame[..., :2].tile(2), frame[..., 2:].tile(2))


def _cut_off(boxes: Tensor, frame: Tensor) -> Tensor:
    inside = _clamped(boxes, frame)
    return inside * (_area(inside) > LEAST_SHOWN * _area(boxes))[..., None]
