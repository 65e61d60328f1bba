"""The training loop of `camera-fish`, on Ultralytics' detection loss."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from itertools import groupby

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel
from ultralytics.cfg import get_cfg
from ultralytics.utils.ops import xyxy2xywhn

from aqua_sensing.training.camera_fish.cutouts import LabelledClip
from aqua_sensing.training.camera_fish.data import without_bars
from aqua_sensing.training.camera_fish.scenes import CROP, FRAME, Scenes
from aqua_sensing.training.datasets.dataset import Sample
from aqua_sensing.training.networks.pretrained import STEM_LAYERS

BATCH, RATE, WARM_UP, WEIGHT_DECAY = 7, 1e-3, 0.03, 0.05
AVERAGED_SHARE, AVERAGED_EVERY = 0.15, 5
# Most of a frame is water, so crops teach more in the same time. Large fish need whole frames.
SIZES = (FRAME, CROP, CROP)


def read_clips(samples: list[Sample]) -> list[LabelledClip]:
    clips = []
    for _, frames in groupby(samples, lambda sample: sample.recording):
        clip = LabelledClip([], [])
        for picture, shapes in map(without_bars, frames):
            corners = [[*one.outline.min(axis=0), *one.outline.max(axis=0)] for one in shapes]
            clip.pictures.append(picture)
            clip.boxes.append(np.reshape(corners, (-1, 4)).clip(0, picture.shape[1::-1] * 2))
        clips.append(clip)
    # Overlays and decoys need empty pictures, and Fish4Knowledge has none.
    if all(sample.shapes for sample in samples):
        for clip in clips:
            clip.pictures.append(np.median(clip.pictures[::4], axis=0).astype(np.uint8))
            clip.boxes.append(np.zeros((0, 4)))
    return clips


def train(network: nn.Module, scenes: list[Scenes], batch: int, rate: float) -> Iterator[nn.Module]:
    """Takes a step on each of `scenes`, and gives the averaged weights after it.

    `batch` counts whole frames' worth of pixels.
    """
    network.args = get_cfg()  # Ultralytics' loss reads its gains there.
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device, memory_format=torch.channels_last).train()
    average = AveragedModel(network, avg_fn=_averaged, use_buffers=True)
    # The stem is slow to train, and has little left to learn.
    network.model[0].stages[0][:STEM_LAYERS].eval().requires_grad_(False)
    for layer in network.modules():
        # On a CPU these learn many times slower in bfloat16.
        if isinstance(layer, nn.Conv2d) and layer.groups > 1:
            layer.forward = partial(_in_float32, layer)
    groups = [
        {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": WEIGHT_DECAY},
        {"params": [p for p in network.parameters() if p.ndim == 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    for step, source in enumerate(scenes):
        done, size = step / len(scenes), SIZES[step % len(SIZES)]
        for group in optimiser.param_groups:
            group["lr"] = rate * min(done / WARM_UP, 1.02 - done)
        given = _batch(source, batch * math.prod(FRAME) // math.prod(size), size)
        given = {name: values.to(device) for name, values in given.items()}
        with torch.autocast(device.type, torch.bfloat16):
            found = network(given["img"])
        found |= {name: found[name].float() for name in ("boxes", "scores")}
        found["feats"] = [level.float() for level in found["feats"]]
        (network.loss(given, found)[0].sum() / len(given["img"])).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimiser.step()
        optimiser.zero_grad()
        if (len(scenes) - 1 - step) % AVERAGED_EVERY == 0:
            average.update_parameters(network)
        yield average.module


def _batch(scenes: Scenes, count: int, size: tuple[int, int]) -> dict[str, Tensor]:
    pictures, boxes = zip(*(scenes.example(size) for _ in range(count)), strict=True)
    owners = torch.tensor([index for index, own in enumerate(boxes) for _ in own]).float()
    return {
        "img": torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2) / 255,
        "batch_idx": owners,
        "cls": torch.zeros_like(owners),
        "bboxes": xyxy2xywhn(torch.from_numpy(np.vstack(boxes)).float(), *size),
    }


def _in_float32(layer: nn.Conv2d, x: Tensor) -> Tensor:
    with torch.autocast(x.device.type, enabled=False):
        return nn.Conv2d.forward(layer, x.float()).to(x.dtype)


def _averaged(kept: Tensor, current: Tensor, count: Tensor | int) -> Tensor:
    return kept + (current - kept) / (1 + AVERAGED_SHARE * count)
