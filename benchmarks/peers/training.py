"""Trains YOLO11n from random weights, with Ultralytics' loss, for a fixed number of steps."""

import numpy as np
import torch
from ultralytics.cfg import get_cfg
from ultralytics.optim import MuSGD

from aqua_sensing.training.networks.build import build, structure_of

RATE, WARM_UP_STEPS, FALLING_SHARE = 0.007, 50, 0.5


def train(task, classes, draw_batch, steps, target):
    """`draw_batch(random)` gives pairs of a BGR picture and its `Boxes`, all of one size."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    name = "yolo11n" if task == "detect" else f"yolo11n-{task}"
    network = build(structure_of(name), task, len(classes), keypoints=4)
    network.args, network.task, network.names = get_cfg(), task, dict(enumerate(classes))
    network.kpt_oks_sigmas = [0.1] * 4
    network.to(memory_format=torch.channels_last).train()
    # Muon learns in far fewer steps than Ultralytics' default does.
    groups = [
        {"params": [p for p in network.parameters() if (p.ndim > 1) == muon], "use_muon": muon}
        for muon in (True, False)
    ]
    optimiser = MuSGD(groups, momentum=0.9, nesterov=True, muon=1.0, sgd=0.0)
    random = np.random.default_rng(0)
    for step in range(1, steps + 1):
        share = min(step / WARM_UP_STEPS, 1, (1.005 - step / steps) / FALLING_SHARE)
        for group in optimiser.param_groups:
            group["lr"] = RATE * share
        batch = as_tensors(draw_batch(random), task)
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            raw = network(batch["img"])
        raw = {key: part if key == "feats" else part.float() for key, part in raw.items()}
        loss = network.loss(batch, raw)[0].sum() / len(batch["img"])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10.0)
        optimiser.step()
        optimiser.zero_grad()
        if step % 100 == 0:
            print(f"Step {step} of {steps}, loss {loss.item():.2f}", flush=True)
    network.criterion = None
    network.to(memory_format=torch.contiguous_format).eval()
    stored = {"model": network, "train_args": {"task": task}}
    torch.save(stored, target)


def as_tensors(examples, task):
    pictures, labels = zip(*examples, strict=True)
    sides = np.array(pictures[0].shape[1::-1])
    xylwa = np.concatenate([boxes.xylwa for boxes in labels]) / (*sides, *sides, 1)
    xylwa[:, 4] = (xylwa[:, 4] + np.pi / 4) % np.pi - np.pi / 4
    arrays = {
        "batch_idx": np.repeat(np.arange(len(labels)), list(map(len, labels))),
        "cls": np.zeros(len(xylwa)),
        "bboxes": xylwa if task == "obb" else xylwa[:, :4],
    }
    if task == "pose":
        arrays["cls"] = np.concatenate([boxes.classes for boxes in labels])
        arrays["keypoints"] = np.concatenate([boxes.keypoints for boxes in labels]) / (*sides, 1)
    rgb = torch.from_numpy(np.stack(pictures)[..., ::-1].copy())
    tensors = {key: torch.from_numpy(values).float() for key, values in arrays.items()}
    return tensors | {"img": rgb.permute(0, 3, 1, 2) / 255}
