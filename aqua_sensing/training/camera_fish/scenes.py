"""Makes training batches: real frames, moved and overlaid, with fish from elsewhere pasted in.

A few dozen clips show few fish, each before one background, and a network learns those by heart.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from aqua_sensing.cameras.foreground import LEVELS, Motion
from aqua_sensing.core.arrays import Pixels
from aqua_sensing.training.camera_fish.cutouts import MARGIN, Clip, decoy, fish_cutouts
from aqua_sensing.training.camera_fish.drawn import drawn_fish
from aqua_sensing.training.camera_fish.labels import area, clamped, cut_off, packed, view
from aqua_sensing.training.water import PADDING, through_other_water

FRAME, CROP = (384, 224), (192, 128)
"""Widths and heights: of video as the network gets it, and of a piece of that around a fish."""
ZOOMS, PASTED_LENGTHS_PX = (0.75, 1.45), (8, 170)
PASTED = (0.85, 0.7, 0.5, 0.35, 0.2)
"""The shares of the pictures that get a first paste, a second one, and so on."""
# Pasted for each real fish, and how many different ones there are.
DRAWN, DECOYS, MADE_UP = 0.6, 0.4, 1500
OVERLAY_CHANCE, MIX_CHANCE, OTHER_WATER, ON_A_FISH = 0.2, 0.2, 0.7, 0.75
# Of the pictures, with no map of motion or another's. Of the pastes, part of the background, or
# only in the background, as a fish is that has just left its place.
ALONE, MISLEADING, HOVERING, GONE = 0.3, 0.05, 0.3, 0.07
# No paste covers more of a fish's box.
MOST_COVERED = 0.35


class Canvas(NamedTuple):
    size: Tensor
    pixels: Tensor
    """2 x height x width: the x and y of each one's centre."""


class Scenes:
    def __init__(self, sets: Sequence[tuple[list[Clip], float]], device: torch.device) -> None:
        """Each set of clips comes with its share of the pictures and of the pasted fish."""
        self._device, random = device, np.random.default_rng(0)
        pictures, boxes, cutouts, chances, cutout_chances = [], [], [], [], []
        for clips, share in sets:
            cut = [list(fish_cutouts(clip, random)) for clip in clips]
            pictures += [picture for clip in clips for picture in _with_motion(clip)]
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
        cutouts += [
            decoy(pictures[index][..., :3], random) for index in random.choice(bare, MADE_UP)
        ]
        cutout_chances += [DRAWN / MADE_UP] * MADE_UP + [DECOYS / MADE_UP] * MADE_UP

        sizes = np.array([picture.shape[1::-1] for picture in pictures])
        stack = np.zeros((len(pictures), *sizes.max(axis=0)[::-1], 4), np.uint8)
        labels = np.zeros((len(boxes), max(map(len, boxes)), 4))
        for index, (picture, own) in enumerate(zip(pictures, boxes, strict=True)):
            stack[index, : len(picture), : picture.shape[1]] = picture
            labels[index, : len(own)] = own
        self._pictures = torch.from_numpy(stack).to(device).permute(0, 3, 1, 2)
        self._sizes, self._boxes = self._held(sizes), self._held(labels)
        self._stored = self._held(sizes.max(axis=0))
        self._cutouts = self._held([one.layers for one in cutouts]).permute(0, 3, 1, 2)
        self._smooth = functional.avg_pool2d(self._cutouts, 5, 1, 2)
        self._sides = self._held([one.sides for one in cutouts])
        self._chances, self._cutout_chances = self._held(chances), self._held(cutout_chances)
        self._bare_chances = self._chances * (self._boxes.amax((1, 2)) == 0)
        self._canvases = {
            size: Canvas(self._held(size), self._held(np.mgrid[: size[1], : size[0]][::-1] + 0.5))
            for size in (FRAME, CROP)
        }

    def batch(self, count: int, size: tuple[int, int] = FRAME) -> tuple[Tensor, Tensor]:
        """Pictures as RGB and motion from 0 to 1, and count x N x 4 corners, 0 where unused."""
        canvas = self._canvases[size]
        views, shown, boxes = self._views(self._pick(self._chances, count), canvas)
        other, other_shown, _ = self._views(self._pick(self._bare_chances, count), canvas)
        texture = (other[:, :3] - _mean(other[:, :3], other_shown)) * other_shown
        mixed, moved = self._sometimes(MIX_CHANCE, count), views[:, 3:] * shown
        pictures, boxes = self._laid_over(views[:, :3], shown, boxes, texture, mixed)
        moved = moved.maximum(moved.roll(1, 0) * _each(mixed))
        boxes, change = functional.pad(boxes, (0, 0, len(PASTED), 0)), torch.zeros_like(moved)
        for slot, share in enumerate(PASTED):
            some = slice(math.ceil(share * count))
            parts = pictures[some], shown[some], boxes[some], texture[some]
            boxes[some, slot], own = self._paste(*parts, canvas)
            change[some] += own
        pictures = torch.where(shown > 0, pictures.clamp(0, 1).flip(1), PADDING)
        changed = _each(self._sometimes(OTHER_WATER, count))
        pictures = pictures.lerp(through_other_water(pictures), changed)
        return torch.cat([pictures, self._motion(moved, change) * shown], dim=1), packed(boxes)

    def _motion(self, moved: Tensor, change: Tensor) -> Tensor:
        """The frames' maps, with the pastes' `change` over the noise, as `Motion` would show it."""
        count, size = len(moved), moved.shape[2:]
        change = functional.avg_pool2d(functional.avg_pool2d(change, 2), 3, 1, 1)
        pasted = functional.interpolate(change.clamp(min=1).log2(), size, mode="bilinear")
        moved = moved.maximum(pasted * LEVELS / 255) * _each(self._between(0.6, 1.2, count))
        # A camera that is carried about gives a map that means nothing, and a lone picture none.
        moved = moved.lerp(moved.roll(2, 0), _each(self._sometimes(MISLEADING, count)))
        return moved.clamp(max=1) * _each(1 - self._sometimes(ALONE, count))

    def _laid_over(
        self, pictures: Tensor, shown: Tensor, boxes: Tensor, texture: Tensor, mixed: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Some get an empty frame's texture, and some their neighbour with its fish."""
        count, water = len(pictures), _mean(pictures, shown)
        detail = (pictures - water) * shown
        faint = self._between(0.1, 0.45, count) * self._sometimes(OVERLAY_CHANCE, count)
        strength = _each(faint.lerp(self._between(0.4, 0.55, count), mixed))
        blend = detail.lerp(texture.lerp(detail.roll(1, 0), _each(mixed)), strength)
        gained = cut_off(boxes.roll(1, 0), view(shown)) * mixed[:, None, None]
        # A blend has less contrast than either picture.
        return water + blend / strength.hypot(1 - strength), torch.cat([boxes, gained], dim=1)

    def _views(self, chosen: Tensor, canvas: Canvas) -> tuple[Tensor, Tensor, Tensor]:
        """The pictures zoomed, shifted and mirrored; where they show; and their boxes."""
        count, sizes, boxes = len(chosen), self._sizes[chosen], self._boxes[chosen]
        zoom = self._ratio(*ZOOMS, count, 1) * self._ratio(0.87, 1.15, count, 2)
        zoom = zoom * FRAME[0] / sizes[:, :1]
        spare = canvas.size - sizes * zoom
        shift = spare * self._between(0, 1, count, 2)
        one = (self._between(0, 1, *boxes.shape[:2]) * (area(boxes) > 0)).argmax(1)
        fish = boxes.take_along_dim(one[:, None, None], 1).view(-1, 2, 2).mean(1)
        onto = canvas.size * self._between(0.1, 0.9, count, 2) - fish * zoom
        aimed = self._sometimes(ON_A_FISH, count, 1) * (fish > 0) * (spare < 0)
        shift = shift.lerp(onto.maximum(spare).clamp(max=0), aimed)
        # Bars above or below, as letterboxed video has.
        shift[:, 1] += (
            self._between(-0.25, 0.25, count) * self._sometimes(0.3, count) * canvas.size[1]
        )
        mirrored = self._sometimes(0.5, count)
        shift[:, 0] += mirrored * (canvas.size[0] - 2 * shift[:, 0])
        zoom[:, 0] *= 1 - 2 * mirrored
        source = (canvas.pixels - _each(shift)) / _each(zoom)
        shown = ((source > 0.5) & (source < _each(sizes) - 0.5)).all(1, keepdim=True).float()
        places = source * _each(2 / self._stored[None]) - 1
        pictures = _sample(self._pictures[chosen].float(), places) / 255
        corners = boxes.unflatten(2, (2, 2)) * zoom[:, None, None]
        corners = corners + shift[:, None, None]
        boxes = torch.cat([corners.amin(2), corners.amax(2)], dim=2)
        return pictures, shown, cut_off(boxes, view(shown))

    def _paste(
        self, pictures: Tensor, shown: Tensor, boxes: Tensor, texture: Tensor, canvas: Canvas
    ) -> tuple[Tensor, Tensor]:
        """Paint a fish or a decoy into each picture. Returns its label, and its change."""
        count = len(pictures)
        chosen = self._pick(self._cutout_chances, count)
        sides = self._sides[chosen] * self._ratio(0.85, 1.18, count, 2)
        zoom = (self._ratio(*PASTED_LENGTHS_PX, count, 1) / sides.amax(1, keepdim=True)) ** 0.85
        half, centre = sides * zoom.clamp(max=1.5) / 2, canvas.size * self._between(0, 1, count, 2)
        angle = self._between(-0.4, 0.4, count, 1) * (1 + 3 * self._sometimes(0.2, count, 1))
        cos, sin = angle.cos(), angle.sin()
        # A fish turns like the ellipse in its box.
        reach = torch.hypot(half * cos, half.flip(1) * sin)
        box = cut_off(torch.cat([centre - reach, centre + reach], dim=1)[:, None], view(shown))
        covered = area(clamped(boxes, box)) > MOST_COVERED * area(boxes) + 1e-3
        wanted = ~covered.any(1) & (area(box)[:, 0] > 0)

        x, y = (canvas.pixels - _each(centre)).split(1, dim=1)
        source = torch.cat([x * _each(cos) + y * _each(sin), y * _each(cos) - x * _each(sin)], 1)
        half[:, 0] *= 1 - 2 * self._sometimes(0.5, count)
        shrunk = _each((1.5 - reach.amax(1) / 25).clamp(0, 1))
        cutouts = self._cutouts[chosen].lerp(self._smooth[chosen], shrunk)  # Against aliasing.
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
        added, there = (fish - pictures) * opacity, 1 - self._sometimes(GONE, count)
        pictures.addcmul_(added, _each(there))
        noise = _each(self._ratio(1.5, 7, count) / 255) + 0.15 * _mean(contrast, opacity)
        change = added.mean(1, keepdim=True).abs() * _each(1 - self._sometimes(HOVERING, count))
        return box[:, 0] * (there * wanted * (chosen < self._fish))[:, None], change / noise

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


def _with_motion(clip: Clip) -> Iterator[Pixels]:
    motion = Motion()
    for picture in clip.pictures:
        yield np.dstack([picture, cv2.resize(motion.step(picture), picture.shape[1::-1])])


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
