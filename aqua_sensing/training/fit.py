"""Trains a YOLO network, new or from a model, and exports it."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from torch import Tensor, nn
from ultralytics.cfg import get_cfg

from aqua_sensing.core.errors import AquaError
from aqua_sensing.detection.model_card import CARD_KEY, TASK_OUTPUTS, ModelCard, Task, find_model
from aqua_sensing.training.datasets.dataset import Dataset
from aqua_sensing.training.export import export
from aqua_sensing.training.networks.build import build, structure_of
from aqua_sensing.training.networks.names import BACKBONES, parse_network
from aqua_sensing.training.networks.pretrained import backbone
from aqua_sensing.training.plan import TrainingPlan
from aqua_sensing.training.presets import (
    PRESETS,
    STRIP_ARGUMENTS,
    STRIP_MIN_SCORE,
    STRIP_OVERLAP,
    Preset,
)
from aqua_sensing.training.trainer import Trainer
from aqua_sensing.training.weights import card_of, read_checkpoint, read_start

LARGEST_DEFAULT_SIZE = 640
TUNING_RATE = 0.0002
_OURS = {"model", "data", "task", "resume", "project", "name", "save_dir", "save", "val", "split"}


def fit(
    dataset: Dataset,
    plan: TrainingPlan,
    run: Path,
    target: Path,
    progress: Callable[[int, int | None], None] | None = None,
) -> None:
    """Keep checkpoints in `run`, going on from any that is there, and write `target`."""
    name = plan.model or {"detect": "yolo11n"}.get(dataset.task, f"yolo11n-{dataset.task}")
    weights: dict[str, Tensor] = {}
    if named := parse_network(name):
        structure, task, start = structure_of(name, plan.width), named.task, None
    else:
        structure, weights, start = read_start(find_model(name))
        named, task = parse_network(start.network), start.task
    if plan.preset not in (None, *PRESETS):
        raise AquaError(f"there is no preset '{plan.preset}'; choose from {', '.join(PRESETS)}")
    preset = PRESETS[plan.preset or (named.preset if named else "general")]
    _check_task(name, task, dataset)
    weights |= _backbone_weights(name, plan)
    card = _card(dataset, plan, preset, task, start, name)
    if card.clarified and preset.water:
        # Its pictures no longer show the water, and the usual rate erases what camera-fish knows.
        preset = replace(preset, water=False, arguments=preset.arguments | {"lr0": TUNING_RATE})

    def network() -> nn.Module:
        made = build(structure, task, len(card.classes), len(card.keypoints))
        shapes = {key: value.shape for key, value in made.state_dict().items()}
        fitting = {key: value for key, value in weights.items() if shapes.get(key) == value.shape}
        if len(fitting) < len(weights) / 2:
            raise AquaError(f"{name} was fused for inference; start from its training checkpoint")
        made.load_state_dict(fitting, strict=False)
        setattr(made, CARD_KEY, card.model_dump_json())
        return made

    arguments = _arguments(dataset, plan, preset, card, run)
    last = run / "weights" / "last.pt"
    if not last.exists() or _can_go_on(last, card):
        arguments["resume"] = last.exists() and str(last)
        Trainer(network, dataset, card, arguments, preset=preset, progress=progress).train()
    export(last.with_name("best.pt"), target)


def _backbone_weights(name: str, plan: TrainingPlan) -> dict[str, Tensor]:
    kind = BACKBONES.get(name.lower())
    if plan.backbone:
        if not kind:
            raise AquaError(f"--backbone is for a new {' or '.join(BACKBONES)}, not for {name}")
        return dict(backbone(name.lower(), Path(plan.backbone)).state_dict(prefix="model.0."))
    if kind:
        logging.getLogger(__name__).warning(
            "%s starts from random weights; it learns far more with --backbone and the "
            "model.safetensors of timm's %s",
            name,
            kind,
        )
    return {}


def _can_go_on(last: Path, card: ModelCard) -> bool:
    network, checkpoint = read_checkpoint(last)
    if card_of(network, last) != card:
        raise AquaError("the dataset is not the one that this run began with; start it anew")
    return bool(checkpoint["epoch"] + 1 < checkpoint["train_args"]["epochs"])


def _check_task(name: str, task: Task, dataset: Dataset) -> None:
    if task not in ("detect", dataset.task):
        raise AquaError(
            f"{name} learns {TASK_OUTPUTS[task]}, but the labels are {TASK_OUTPUTS[dataset.task]}"
        )


def _card(
    dataset: Dataset,
    plan: TrainingPlan,
    preset: Preset,
    task: Task,
    start: ModelCard | None,
    name: str,
) -> ModelCard:
    has_history = dataset.sensor != "camera" and all(sample.temporal for sample in dataset.samples)
    if start and start.recipe == "temporal" and not has_history:
        raise AquaError(f"{name} needs frames picked from recordings by `aqua dataset`")
    recipe = start.recipe if start else "temporal" if has_history else "picture"
    if dataset.shows_strips:
        recipe = "seabed"
    elif recipe == "seabed":
        recipe = "picture"
        logging.getLogger(__name__).warning(
            "%s knows strips along the seabed, and has to learn whole frames anew; to keep what "
            "it knows, first cut them with `aqua dataset --model %s --range-m N`",
            name,
            name,
        )
    longest = max(max(sample.size) for sample in dataset.split("train"))
    own = min(max(32 * math.ceil(longest / 32), 64), LARGEST_DEFAULT_SIZE)
    size = plan.size or (max(start.size) if start and start.size else own)
    return ModelCard(
        task=task,
        classes=dataset.classes,
        keypoints=dataset.keypoints if task == "pose" else [],
        sensor=plan.sensor or dataset.sensor or (start.sensor if start else None),
        recipe=recipe,
        size=(size, size),
        levelled=(start or preset).levelled if plan.level is None else plan.level,
        clarified=bool(start and start.clarified),
        motion=bool(start and start.motion),
        min_score=STRIP_MIN_SCORE if recipe == "seabed" else preset.min_score,
        max_overlap=STRIP_OVERLAP if recipe == "seabed" else preset.max_overlap,
        keypoint_sigma=preset.keypoint_sigma if task == "pose" else None,
        network=start.network if start else name,
        trained_on=plan.data_statement(dataset, start),
    )


def _arguments(
    dataset: Dataset, plan: TrainingPlan, preset: Preset, card: ModelCard, run: Path
) -> dict[str, Any]:
    if taken := _OURS & plan.arguments.keys():
        raise AquaError(f"--set {min(taken)}: aqua train sets that itself")
    assert card.size is not None
    chosen = {
        "epochs": plan.epochs,
        "batch": plan.batch,
        "time": plan.minutes and plan.minutes / 60,
    }
    # Temporal channels are not colours.
    colourless = (
        dict.fromkeys(("hsv_h", "hsv_s", "hsv_v"), 0.0) if card.recipe == "temporal" else {}
    )
    arguments = {
        "cache": "ram",
        **preset.arguments,
        **colourless,
        **(STRIP_ARGUMENTS if card.recipe == "seabed" else {}),
        **{key: value for key, value in chosen.items() if value},
        **plan.arguments,
        "model": card.network,
        "imgsz": card.size[0],
        "seed": plan.seed,
        "save_dir": str(run.absolute()),
        # Choosing an epoch on the pictures that give the final score would flatter it.
        "val": bool(dataset.split("val") and dataset.split("test")),
    }
    try:
        get_cfg(overrides=dict(arguments))
    except (SyntaxError, TypeError, ValueError) as error:
        raise AquaError(f"--set: {str(error).strip().splitlines()[0]}") from None
    if "," in str(arguments.get("device", "")) or isinstance(arguments.get("device"), list):
        raise AquaError("--set device: aqua train uses one device")
    return arguments
