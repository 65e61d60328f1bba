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
from aqua_sensing.training.camera_fish.cutouts import MARGIN, LabelledClip, decoy, fish_cutouts
from aqua_sensing.training.camera_fish.drawn import drawn_fish
from aqua_sensing.training.camera_fish.labels import area, clamped, cut_off, packed, view
from aqua_sensing.training.water import PADDING, through_other_water

FRAME, CROP = (384, 224), (192, 128)
"""Widths and heights: of video as the network gets it, and of a piece of that around a fish."""
ZOOMS, PASTED_LENGTHS_PX = (0.75, 1.45), (8, 170)
PASTE_SHARES = (0.85, 0.7, 0.5, 0.35, 0.2)
"""The shares of the pictures that get a first paste, a second one, and so on."""
# Drawn fish and decoys that are pasted for each real fish, and how many of each kind are made.
DRAWN_PER_FISH, DECOYS_PER_FISH, MADE_UP_COUNT = 0.6, 0.4, 1500
OVERLAY_CHANCE, MIX_CHANCE, OTHER_WATER_CHANCE, CROP_ON_FISH_CHANCE = 0.2, 0.2, 0.7, 0.75
# A picture may get no map of motion, or another picture's.
NO_MOTION_CHANCE, WRONG_MOTION_CHANCE = 0.3, 0.05
# A paste may show in the picture but not as motion, or only as motion, like a fish that has left.
STILL_PASTE_CHANCE, GHOST_PASTE_CHANCE = 0.3, 0.07
# A paste never covers more than this share of a fish's box.
MOST_COVERED = 0.35


class PixelGrid(NamedTuple):
    size: Tensor
    pixels: Tensor
    """2 x height x width: the x and y of each one's centre."""


class Scenes:
    def __init__(
        self, sets: Sequence[tuple[list[LabelledClip], float]], device: torch.device
    ) -> None:
        """Each set of clips comes with its share of the pictures and of the pasted fish."""
        self._device, random = device, np.random.default_rng(0)
        pictures, boxes, cutouts, chances, cutout_chances = [], [], [], [], []
        for clips, share in sets:
            cut = [list(fish_cutouts(clip, random)) for clip in clips]
            pictures += [picture for clip in clips for picture in _with_motion(clip)]
            boxes += [own for clip in clips for own in clip.boxes]
            cutouts += [cutout for own in cut for cutout in own]
            # Long clips and big shoals would otherwise outweigh the rest.
            crowds = [len(clip.boxes) * max(len(own), 3) for clip in clips for own in clip.boxes]
            chances += _shares(crowds, share)
            cutout_chances += _shares(
                [(len(own) + 10) / one.sides.max() for own in cut for one in own], share
            )
        bare = [index for index, own in enumerate(boxes) if not len(own)]
        cutouts += [drawn_fish(random) for _ in range(MADE_UP_COUNT)]
        self._fish = len(cutouts)
        cutouts += [
            decoy(pictures[index][..., :3], random) for index in random.choice(bare, MADE_UP_COUNT)
        ]
        cutout_chances += [DRAWN_PER_FISH / MADE_UP_COUNT] * MADE_UP_COUNT + [
            DECOYS_PER_FISH / MADE_UP_COUNT
        ] * MADE_UP_COUNT

        sizes = np.array([picture.shape[1::-1] for picture in pictures])
        stack = np.zeros((len(pictures), *sizes.max(axis=0)[::-1], 4), np.uint8)
        labels = np.zeros((len(boxes), max(map(len, boxes)), 4))
        for index, (picture, own) in enumerate(zip(pictures, boxes, strict=True)):
            stack[index, : len(picture), : picture.shape[1]] = picture
            labels[index, : len(own)] = own
        self._pictures = torch.from_numpy(stack).to(device).permute(0, 3, 1, 2)
        self._sizes, self._boxes = self._tensor(sizes), self._tensor(labels)
        self._stored = self._tensor(sizes.max(axis=0))
        self._cutouts = self._tensor([one.layers for one in cutouts]).permute(0, 3, 1, 2)
        self._smooth = functional.avg_pool2d(self._cutouts, 5, 1, 2)
        self._sides = self._tensor([one.sides for one in cutouts])
        self._chances, self._cutout_chances = self._tensor(chances), self._tensor(cutout_chances)
        self._bare_chances = self._chances * (self._boxes.amax((1, 2)) == 0)
        self._canvases = {
            size: PixelGrid(
                self._tensor(size), self._tensor(np.mgrid[: size[1], : size[0]][::-1] + 0.5)
            )
            for size in (FRAME, CROP)
        }

    def batch(self, count: int, size: tuple[int, int] = FRAME) -> tuple[Tensor, Tensor]:
        """Pictures as RGB and motion from 0 to 1, and count x N x 4 corners, 0 where unused."""
        canvas = self._canvases[size]
        views, shown, boxes = self._views(self._pick(self._chances, count), canvas)
        other, other_shown, _ = self._views(self._pick(self._bare_chances, count), canvas)
        texture = (other[:, :3] - _mean(other[:, :3], other_shown)) * other_shown
        mixed, moved = self._bernoulli(MIX_CHANCE, count), views[:, 3:] * shown
        pictures, boxes = self._laid_over(views[:, :3], shown, boxes, texture, mixed)
        moved = moved.maximum(moved.roll(1, 0) * _broadcast(mixed))
        boxes, change = functional.pad(boxes, (0, 0, len(PASTE_SHARES), 0)), torch.zeros_like(moved)
        for slot, share in enumerate(PASTE_SHARES):
            some = slice(math.ceil(share * count))
            parts = pictures[some], shown[some], boxes[some], texture[some]
            boxes[some, slot], own = self._paste(*parts, canvas)
            change[some] += own
        pictures = torch.where(shown > 0, pictures.clamp(0, 1).flip(1), PADDING)
        changed = _broadcast(self._bernoulli(OTHER_WATER_CHANCE, count))
        pictures = pictures.lerp(through_other_water(pictures), changed)
        return torch.cat([pictures, self._motion(moved, change) * shown], dim=1), packed(boxes)

    def _motion(self, moved: Tensor, change: Tensor) -> Tensor:
        """The frames' maps, with the pastes' `change` over the noise, as `Motion` would show it."""
        count, size = len(moved), moved.shape[2:]
        change = functional.avg_pool2d(functional.avg_pool2d(change, 2), 3, 1, 1)
        pasted = functional.interpolate(change.clamp(min=1).log2(), size, mode="bilinear")
        moved = moved.maximum(pasted * LEVELS / 255) * _broadcast(self._uniform(0.6, 1.2, count))
        # A camera that is carried about gives a map that means nothing, and a lone picture none.
        moved = moved.lerp(
            moved.roll(2, 0), _broadcast(self._bernoulli(WRONG_MOTION_CHANCE, count))
        )
        return moved.clamp(max=1) * _broadcast(1 - self._bernoulli(NO_MOTION_CHANCE, count))

    def _laid_over(
        self, pictures: Tensor, shown: Tensor, boxes: Tensor, texture: Tensor, mixed: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Some get an empty frame's texture, and some their neighbour with its fish."""
        count, water = len(pictures), _mean(pictures, shown)
        detail = (pictures - water) * shown
        faint = self._uniform(0.1, 0.45, count) * self._bernoulli(OVERLAY_CHANCE, count)
        strength = _broadcast(faint.lerp(self._uniform(0.4, 0.55, count), mixed))
        blend = detail.lerp(texture.lerp(detail.roll(1, 0), _broadcast(mixed)), strength)
        gained = cut_off(boxes.roll(1, 0), view(shown)) * mixed[:, None, None]
        # A blend has less contrast than either picture.
        return water + blend / strength.hypot(1 - strength), torch.cat([boxes, gained], dim=1)

    def _views(self, chosen: Tensor, canvas: PixelGrid) -> tuple[Tensor, Tensor, Tensor]:
        """The pictures zoomed, shifted and mirrored; where they show; and their boxes."""
        count, sizes, boxes = len(chosen), self._sizes[chosen], self._boxes[chosen]
        zoom = self._log_uniform(*ZOOMS, count, 1) * self._log_uniform(0.87, 1.15, count, 2)
        zoom = zoom * FRAME[0] / sizes[:, :1]
        spare = canvas.size - sizes * zoom
        shift = spare * self._uniform(0, 1, count, 2)
        one = (self._uniform(0, 1, *boxes.shape[:2]) * (area(boxes) > 0)).argmax(1)
        fish = boxes.take_along_dim(one[:, None, None], 1).view(-1, 2, 2).mean(1)
        onto = canvas.size * self._uniform(0.1, 0.9, count, 2) - fish * zoom
        aimed = self._bernoulli(CROP_ON_FISH_CHANCE, count, 1) * (fish > 0) * (spare < 0)
        shift = shift.lerp(onto.maximum(spare).clamp(max=0), aimed)
        # Bars above or below, as letterboxed video has.
        shift[:, 1] += (
            self._uniform(-0.25, 0.25, count) * self._bernoulli(0.3, count) * canvas.size[1]
        )
        mirrored = self._bernoulli(0.5, count)
        shift[:, 0] += mirrored * (canvas.size[0] - 2 * shift[:, 0])
        zoom[:, 0] *= 1 - 2 * mirrored
        source = (canvas.pixels - _broadcast(shift)) / _broadcast(zoom)
        shown = ((source > 0.5) & (source < _broadcast(sizes) - 0.5)).all(1, keepdim=True).float()
        places = source * _broadcast(2 / self._stored[None]) - 1
        pictures = _sample(self._pictures[chosen].float(), places) / 255
        corners = boxes.unflatten(2, (2, 2)) * zoom[:, None, None]
        corners = corners + shift[:, None, None]
        boxes = torch.cat([corners.amin(2), corners.amax(2)], dim=2)
        return pictures, shown, cut_off(boxes, view(shown))

    def _paste(
        self, pictures: Tensor, shown: Tensor, boxes: Tensor, texture: Tensor, canvas: PixelGrid
    ) -> tuple[Tensor, Tensor]:
        """Paint a fish or a decoy into each picture. Returns its label, and its change."""
        count = len(pictures)
        chosen = self._pick(self._cutout_chances, count)
        sides = self._sides[chosen] * self._log_uniform(0.85, 1.18, count, 2)
        zoom = (
            self._log_uniform(*PASTED_LENGTHS_PX, count, 1) / sides.amax(1, keepdim=True)
        ) ** 0.85
        half, centre = sides * zoom.clamp(max=1.5) / 2, canvas.size * self._uniform(0, 1, count, 2)
        angle = self._uniform(-0.4, 0.4, count, 1) * (1 + 3 * self._bernoulli(0.2, count, 1))
        cos, sin = angle.cos(), angle.sin()
        # A fish turns like the ellipse in its box.
        reach = torch.hypot(half * cos, half.flip(1) * sin)
        box = cut_off(torch.cat([centre - reach, centre + reach], dim=1)[:, None], view(shown))
        covered = area(clamped(boxes, box)) > MOST_COVERED * area(boxes) + 1e-3
        wanted = ~covered.any(1) & (area(box)[:, 0] > 0)

        x, y = (canvas.pixels - _broadcast(centre)).split(1, dim=1)
        source = torch.cat(
            [x * _broadcast(cos) + y * _broadcast(sin), y * _broadcast(cos) - x * _broadcast(sin)],
            1,
        )
        half[:, 0] *= 1 - 2 * self._bernoulli(0.5, count)
        shrunk = _broadcast((1.5 - reach.amax(1) / 25).clamp(0, 1))
        cutouts = self._cutouts[chosen].lerp(self._smooth[chosen], shrunk)  # Against aliasing.
        colour, opacity = _sample(cutouts, source / _broadcast(half * MARGIN)).split(3, dim=1)
        water = _mean(pictures, opacity * shown)
        # Paler, darker or patterned like the seabed, and some behind what stands out of it.
        gain = self._log_uniform(0.6, 2.0, count, 1) * self._log_uniform(0.8, 1.25, count, 3)
        tint = self._uniform(-0.12, 0.12, count, 1) * self._bernoulli(0.3, count, 1)
        pattern = self._uniform(0.3, 1, count) * self._bernoulli(0.2, count)
        colour = colour.lerp(colour.mean(1, keepdim=True), _broadcast(self._uniform(0, 0.8, count)))
        fish = (
            (water + _broadcast(tint))
            .addcmul(colour, _broadcast(gain))
            .addcmul(texture, _broadcast(pattern))
        )
        contrast = (pictures - water).abs().mean(1, keepdim=True)
        limit = 1.6 * _mean(contrast, opacity) + 0.03 + _broadcast(self._bernoulli(0.7, count))
        opacity = opacity * ((limit - contrast) * 40 + 0.5).clamp(0, 1)
        opacity = opacity * _broadcast(wanted * self._uniform(0.6, 1.5, count).clamp(max=1))
        added, there = (fish - pictures) * opacity, 1 - self._bernoulli(GHOST_PASTE_CHANCE, count)
        pictures.addcmul_(added, _broadcast(there))
        noise = _broadcast(self._log_uniform(1.5, 7, count) / 255) + 0.15 * _mean(contrast, opacity)
        change = added.mean(1, keepdim=True).abs() * _broadcast(
            1 - self._bernoulli(STILL_PASTE_CHANCE, count)
        )
        return box[:, 0] * (there * wanted * (chosen < self._fish))[:, None], change / noise

    def _tensor(self, values: object) -> Tensor:
        return torch.from_numpy(np.array(values, np.float32)).to(self._device)

    def _uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(shape, device=self._device).uniform_(low, high)

    def _log_uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return self._uniform(math.log(low), math.log(high), *shape).exp()

    def _bernoulli(self, chance: float, *shape: int) -> Tensor:
        return torch.empty(shape, device=self._device).bernoulli_(chance)

    def _pick(self, chances: Tensor, count: int) -> Tensor:
        totals = chances.cumsum(0)
        return torch.searchsorted(totals, self._uniform(1e-6, 1 - 1e-6, count) * totals[-1])


def _with_motion(clip: LabelledClip) -> Iterator[Pixels]:
    motion = Motion()
    for picture in clip.pictures:
        yield np.dstack([picture, cv2.resize(motion.step(picture), picture.shape[1::-1])])


def _shares(crowds: Sequence[float], total: float) -> list[float]:
    weights = np.power(crowds, -0.5)
    return list(total * weights / weights.sum())


def _broadcast(values: Tensor) -> Tensor:
    """One value, or one for each channel, to apply to all of each picture."""
    return values.reshape(len(values), -1, 1, 1)


def _mean(pictures: Tensor, weights: Tensor) -> Tensor:
    return _broadcast((pictures * weights).sum((2, 3)) / (weights.sum((2, 3)) + 1e-3))


def _sample(pictures: Tensor, places: Tensor) -> Tensor:
    return functional.grid_sample(pictures, places.permute(0, 2, 3, 1), align_corners=False)
