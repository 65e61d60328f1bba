"""Ultralytics' trainer with our data and networks, and without anything that goes online."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import Any

import torch
from torch import nn
from ultralytics.models import yolo
from ultralytics.utils.torch_utils import strip_optimizer

from aqua_sensing.core.cores import usable_threads
from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.training.datasets.dataset import Dataset
from aqua_sensing.training.loader import SampleLoader
from aqua_sensing.training.presets import Preset
from aqua_sensing.training.water import through_other_water
from aqua_sensing.training.weights import read_checkpoint

_VALIDATORS = {
    "detect": yolo.detect.DetectionValidator,
    "obb": yolo.obb.OBBValidator,
    "pose": yolo.pose.PoseValidator,
}


class Trainer(yolo.detect.DetectionTrainer):
    """Keeps the best epoch if `val` is set among the arguments, else the last."""

    def __init__(
        self,
        network: Callable[[], nn.Module],
        dataset: Dataset,
        card: ModelCard,
        arguments: dict[str, Any],
        *,
        preset: Preset,
        progress: Callable[[int, int | None], None] | None,
    ) -> None:
        self._network, self._dataset, self._card = network, dataset, card
        self._preset, self._progress = preset, progress
        # Its check of fp16 would download a model; bf16 needs no check.
        fast = torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
        on_gpu = fast and arguments.get("device") != "cpu"
        fixed = {"task": card.task, "plots": False, "amp": "bf16" if on_gpu else False}
        super().__init__(overrides=arguments | fixed)
        torch.set_num_threads(usable_threads())

    def run_callbacks(self, event: str) -> None:
        """Only ours. The usual ones report to Ultralytics and to any tracker that is installed."""
        if event == "on_fit_epoch_end" and self._progress:
            self._progress(self.epoch + 1, self.epochs)

    def read_results_csv(self) -> dict[str, Any]:
        """The epochs' scores stay in their table, not in every checkpoint too."""
        return {}

    def get_dataset(self) -> dict[str, Any]:
        """Replaces a check that downloads a font."""
        data = {
            "train": "train",
            "val": "val",
            "names": dict(enumerate(self._card.classes)),
            "nc": len(self._card.classes),
            "channels": 3 + self._card.motion,
        }
        if self._card.task == "pose":
            data["kpt_shape"] = [len(self._card.keypoints), 3]
            data["flip_idx"] = self._dataset.mirrored_keypoints
        return data

    def build_dataset(self, img_path: str, mode: str = "train", batch: int = 16) -> SampleLoader:
        training = mode == "train"
        # Ultralytics wants pictures to validate on even when it never validates.
        unused = self._dataset.split("train")[:1]
        return SampleLoader(
            self._dataset,
            self._dataset.split(mode) if training or self.args.val else unused,
            self._card,
            self._preset,
            data=self.data,
            imgsz=self.args.imgsz,
            batch_size=batch,
            augment=training,
            hyp=self.args,
            rect=self.args.rect or not training,
            cache=self.args.cache,
            pad=0.0,
        )

    def preprocess_batch(self, batch: dict[str, Any]) -> dict[str, Any]:
        batch = super().preprocess_batch(batch)
        if self._preset.water:
            batch["img"][:, :3] = through_other_water(batch["img"][:, :3])
        return batch

    def setup_model(self) -> Any:
        checkpoint = None
        if self.resume:
            self.model, checkpoint = read_checkpoint(self.last)
            self.model.requires_grad_(True)
        else:
            self.model = self._network()
        self.model.to(memory_format=torch.channels_last)  # Faster on a CPU too.
        return checkpoint

    def build_optimizer(self, *given: Any, **named: Any) -> Any:
        optimiser = super().build_optimizer(*given, **named)
        if self._preset.muon:
            optimiser.muon, optimiser.sgd = 1.0, 0.0
        return optimiser

    def get_validator(self) -> Any:
        validator = _VALIDATORS[self._card.task]
        return validator(self.test_loader, save_dir=self.save_dir, args=copy(self.args))

    def validate(self) -> tuple[dict[str, float], float | None]:
        if not self.args.val:
            return self.metrics, None
        scores: tuple[dict[str, float], float] = super().validate()
        return scores

    def final_eval(self) -> None:
        """The exported model is scored instead. `last.pt` stays whole, to resume from."""
        strip_optimizer(self.best)
