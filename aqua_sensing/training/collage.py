"""Makes training batches where the network runs: crops of whole pictures, with animals pasted in.

A still camera shows each animal against one background, which a network would learn by heart.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.datasets.cutouts import MARGIN, cut_out, touching
from aqua_sensing.datasets.dataset import Dataset, Sample, read_picture
from aqua_sensing.formats.images import natural_order
from aqua_sensing.training.water import PADDING, through_other_water

# Far fish are a few pixels long already, so pictures grow more than they shrink.
ZOOMS = (0.7, 2.0)
PASTES = 2
LEAST_VISIBLE = 0.3


class Collages(torch.utils.data.Dataset):
    """To a loader it gives only numbers. `batch` then makes that many pictures."""

    def __init__(self, dataset: Dataset, size: int, paste: float, device: torch.device) -> None:
        """`paste` is the chance of each of a picture's pasted animals."""
        self._paste, self._device = paste, device
        # Ultralytics has seeded the global generator.
        self._random = np.random.default_rng(np.random.randint(2**31))  # noqa: NPY002
        recordings = defaultdict(list)
        for sample in sorted(dataset.split("train"), key=lambda one: natural_order(one.picture)):
            recordings[sample.recording].append(_scaled(dataset, sample, size))
        pictures, boxes = zip(*(one for own in recordings.values() for one in own), strict=True)
        self._chances = _balanced(list(map(len, recordings.values())))
        self._sides = np.array([picture.shape[1::-1] for picture in pictures])
        self._canvas = -(-np.median(self._sides, axis=0) // 32) * 32
        self._boxes = np.zeros((len(boxes), max(map(len, boxes)), 5))
        atlas = np.full((len(pictures), *self._sides.max(axis=0)[::-1], 3), 114, np.uint8)
        for at, (picture, own) in enumerate(zip(pictures, boxes, strict=True)):
            atlas[at, : picture.shape[0], : picture.shape[1]] = picture
            self._boxes[at, : len(own)] = own
        self._atlas = torch.from_numpy(atlas).to(device)

        found = [list(cut_out(*zip(*own, strict=True))) for own in recordings.values() if paste]
        self._cutouts = [cutout for own in found for cutout in own]
        if self._cutouts:
            self._cutout_chances = _balanced([len(own) for own in found if own])
            self._layers = self._tensor([one.layers for one in self._cutouts]).permute(0, 3, 1, 2)

    def __len__(self) -> int:
        return len(self._sides)

    def __getitem__(self, index: int) -> int:
        return index

    def batch(self, count: int) -> dict[str, Tensor]:
        pictures, boxes, filled = self._crops(count)
        padding = ((pictures - PADDING).abs() < 1e-3).all(1, keepdim=True)
        for _ in range(PASTES if self._cutouts else 0):
            pictures, boxes = self._pasted(pictures, boxes, filled)
        picture, row = np.nonzero(boxes[..., 2])
        labels = boxes[picture, row]
        return {
            "img": through_other_water(pictures, padding),
            "batch_idx": self._tensor(picture),
            "cls": self._tensor(labels[:, 4:]),
            "bboxes": self._tensor(labels[:, :4] / np.tile(self._canvas, 2)),
        }

    def _crops(self, count: int) -> tuple[Tensor, Floats, Floats]:
        """Pictures, their boxes, and two opposite corners of the part that each fills."""
        random, canvas = self._random, self._canvas
        chosen = random.choice(len(self), count, p=self._chances)
        sides, boxes = self._sides[chosen], self._boxes[chosen]
        zoom = np.exp(
            random.uniform(*np.log(ZOOMS), (count, 1)) + random.normal(0, 0.06, (count, 2))
        )
        play = np.abs(sides - canvas / zoom) / 2 + 0.05 * canvas / zoom
        centre = sides / 2 + play * random.uniform(-1, 1, (count, 2))
        zoom[:, 0] *= random.choice([-1, 1], count)

        half = np.array(self._atlas.shape[2:0:-1]) / 2
        linear = np.eye(2) * (canvas / 2 / zoom / half)[:, None]
        sources = self._atlas[self._tensor(chosen, torch.long)].permute(0, 3, 1, 2) / 255
        pictures = self._warped(sources - PADDING, linear, centre / half - 1) + PADDING
        boxes[..., :2] = (boxes[..., :2] - centre[:, None]) * zoom[:, None] + canvas / 2
        boxes[..., 2:4] *= np.abs(zoom[:, None])
        corners = (np.array([0 * sides, sides]) - centre) * zoom + canvas / 2
        return pictures, self._clipped(boxes), np.clip(corners, 0, canvas)

    def _pasted(self, pictures: Tensor, boxes: Floats, filled: Floats) -> tuple[Tensor, Floats]:
        random, canvas, count = self._random, self._canvas, len(boxes)
        chosen = random.choice(len(self._cutouts), count, p=self._cutout_chances)
        own = np.array([self._cutouts[index].box for index in chosen])
        length = own[:, 2:4].max(axis=1, keepdims=True)
        zoom = np.exp(random.uniform(*np.log((0.4, 2.0)), (count, 1)))
        zoom = np.clip(zoom, 12 / length, 0.7 * canvas.max() / length)
        sides = own[:, 2:4] * zoom * np.exp(random.normal(0, 0.1, (count, 2)))
        centre = filled[0] + (filled[1] - filled[0]) * random.uniform(0.05, 0.95, (count, 2))
        angle = random.normal(0, 0.25, count)
        cos, sin = np.cos(angle), np.sin(angle)
        turn = np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1)
        # An animal is nearer an ellipse than a rectangle, whose corners would inflate its box.
        bounds = np.linalg.norm(turn * sides[:, :, None], axis=1)
        new = self._clipped(np.column_stack([centre, bounds, own[:, 4]])[:, None])
        free = ~(touching(new * (1, 1, 0.7, 0.7, 1), boxes) & (boxes[..., 2] > 0)).any(axis=1)
        wanted = free & (random.random(count) < self._paste) & (new[:, 0, 2] > 0)

        sides[:, 0] *= random.choice([-1, 1], count)
        linear = turn / (sides * MARGIN / 2)[:, :, None] * (canvas / 2)
        shift = np.einsum("nij,nj->ni", linear, 1 - 2 * centre / canvas)
        layers = self._layers[self._tensor(chosen, torch.long)]
        # Nearer or further, and darker or lighter than it was.
        contrast, light = random.uniform(0.8, 2.0, count), random.normal(0, 0.15, count)
        tint = layers[:, :3] ** self._each(contrast) * self._each(np.exp(light))
        opacity = layers[:, 3:] * self._each(wanted)
        layers = self._warped(torch.cat([tint * opacity, opacity], dim=1), linear, shift)
        water = functional.interpolate(
            functional.avg_pool2d(pictures, 32), pictures.shape[2:], mode="bilinear"
        )
        pictures = pictures * (1 - layers[:, 3:]) + (water * layers[:, :3])
        return pictures.clamp(0, 1), np.concatenate([boxes, new * wanted[:, None, None]], axis=1)

    def _clipped(self, boxes: Floats) -> Floats:
        """Cut at the canvas's edges. A box that is mostly outside gets no size."""
        centres, sides = boxes[..., :2], boxes[..., 2:4]
        low, high = (np.clip(centres + side * sides, 0, self._canvas) for side in (-0.5, 0.5))
        kept = (high - low).prod(-1, keepdims=True) > LEAST_VISIBLE * sides.prod(-1, keepdims=True)
        return np.concatenate([(low + high) / 2, (high - low) * kept, boxes[..., 4:]], axis=-1)

    def _warped(self, sources: Tensor, linear: Floats, shift: Floats) -> Tensor:
        """The map takes the canvas to each source, both running from -1 to 1."""
        shape = [len(sources), 1, *self._canvas[::-1].astype(int).tolist()]
        maps = self._tensor(np.dstack([linear, shift]))
        grid = functional.affine_grid(maps, shape, align_corners=False)
        return functional.grid_sample(sources, grid, align_corners=False)

    def _each(self, values: Floats) -> Tensor:
        return self._tensor(values).view(-1, 1, 1, 1)

    def _tensor(self, values: Any, kind: torch.dtype = torch.float32) -> Tensor:
        return torch.as_tensor(np.asarray(values)).to(kind).to(self._device, non_blocking=True)


def _scaled(dataset: Dataset, sample: Sample, size: int) -> tuple[Pixels, Floats]:
    """The picture in RGB, and each box's centre, sides and class."""
    zoom, boxes = size / max(sample.size), dataset.boxes(sample, "detect")
    sides = [max(round(side * zoom), 1) for side in sample.size[::-1]]
    way = cv2.INTER_AREA if zoom < 0.5 else cv2.INTER_LINEAR
    picture = cv2.resize(read_picture(sample.picture), sides, interpolation=way)
    labels = np.column_stack([boxes.xylwa[:, :4] * zoom, np.asarray(boxes.classes)])
    return cv2.cvtColor(picture, cv2.COLOR_BGR2RGB), labels


def _balanced(sizes: list[int]) -> Floats:
    """A chance for each member of these groups. A long recording says little more than a short."""
    weights = np.repeat(np.power(sizes, -0.5), sizes)
    chances: Floats = weights / weights.sum()
    return chances
