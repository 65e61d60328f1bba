"""What to train, as stored beside a run so that it can be resumed."""

from __future__ import annotations

from typing import Any, Literal

import yaml
from pydantic import Field

from aqua_sensing.core.settings import Group
from aqua_sensing.detection.model_card import ModelCard, Sensor
from aqua_sensing.training.datasets.dataset import Dataset


class TrainingPlan(Group):
    format_version: Literal[1] = 1
    model: str | None = None
    """A network's name, or a model to fine-tune. Unset: YOLO11n for the labels' task."""
    backbone: str | None = None
    """A file of ImageNet weights for a new network with one of timm's backbones."""
    preset: str | None = None
    """Unset: that of the network's paper."""
    size: int | None = Field(default=None, ge=64, le=4096, multiple_of=32)
    """The longer side of pictures. Unset: the starting model's, else their own, up to 640."""
    width: float = Field(default=1.0, gt=0, le=4)
    """Multiplies a new network's channels. Halving it about halves the time."""
    level: bool | None = None
    """Even out each picture's light. Unset: as the starting model does, else as the preset."""
    epochs: int | None = Field(default=None, ge=1)
    minutes: float | None = Field(default=None, gt=0)
    """Train for this long instead of for a number of epochs."""
    batch: int | None = Field(default=None, ge=2)
    seed: int = Field(default=0, ge=0, lt=2**31)
    sensor: Sensor | None = None
    trained_on: str | None = None
    """What the model file will say of its data."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    """Ultralytics training arguments, laid over the preset."""

    def data_statement(self, dataset: Dataset, start: ModelCard | None) -> str:
        """The new model's `trained_on`, which keeps the credit of the model it starts from."""
        pictures = dataset.split("train")
        unchecked = sum(not sample.checked for sample in pictures)
        counted = f"{len(pictures):,} pictures of the dataset '{dataset.name}'"
        if unchecked:
            counted += f", {unchecked:,} of them model-labelled and unchecked"
        earlier = f"; before that: {start.trained_on}" if start else ""
        return (self.trained_on or counted) + earlier

    def as_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False)
