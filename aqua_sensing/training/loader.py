"""Feeds our samples to Ultralytics, which then neither parses nor writes to the dataset."""

from __future__ import annotations

import io
import math
from contextlib import redirect_stdout
from typing import Any

import cv2
import numpy as np
from ultralytics.data.dataset import YOLODataset

from aqua_sensing.core.corners import box_corners
from aqua_sensing.detection.model_card import ModelCard
from aqua_sensing.imaging.contrast import clarify
from aqua_sensing.imaging.illumination import GREY, level
from aqua_sensing.training.datasets.dataset import Dataset, Sample
from aqua_sensing.training.datasets.inputs import ModelInputs
from aqua_sensing.training.presets import Preset

# Ultralytics pads every channel with grey, so until the last step that level means no motion.
MOTION_GAIN = (255 - GREY) / 255
# A carried camera and a video's first frames give no map, so the model must also do without.
WITHOUT_MOTION = 0.3


class SampleLoader(YOLODataset):
    def __init__(
        self, dataset: Dataset, samples: list[Sample], card: ModelCard, preset: Preset, **rest: Any
    ) -> None:
        self._labels = [_label(dataset, sample, card) for sample in samples]
        self._preset, self._levelled, self._clarified = preset, card.levelled, card.clarified
        self._inputs = inputs = ModelInputs(dataset, samples, card)
        self._samples = {str(sample.picture): sample for sample in samples}
        self._moved = {
            str(sample.picture): inputs.moved(sample, inputs.picture(sample))
            for sample in (samples if card.motion else ())
        }
        with redirect_stdout(io.StringIO()):  # Its caching bar ignores the quiet setting.
            super().__init__(img_path="", task=card.task, **rest)
        self.buffer.extend(range(len(samples)))  # What a mosaic draws on, without a cache.

    def get_img_files(self, img_path: str) -> list[str]:
        return [label["im_file"] for label in self._labels]

    def get_labels(self) -> list[dict[str, Any]]:
        return self._labels

    def load_image(self, i: int, *rest: Any, **options: Any) -> Any:
        if self.ims[i] is not None:
            return super().load_image(i, *rest, **options)
        whole = self._inputs.picture(self._samples[self.im_files[i]])
        original = whole.shape[:2]
        rows, columns = (math.ceil(side * self.imgsz / max(original)) for side in original)
        picture = (
            level(whole, (rows, columns)) if self._levelled else cv2.resize(whole, (columns, rows))
        )
        picture = clarify(picture) if self._clarified else picture
        if (moved := self._moved.get(self.im_files[i])) is not None:
            raised = cv2.convertScaleAbs(moved, alpha=MOTION_GAIN, beta=GREY)
            picture = np.dstack([picture, cv2.resize(raised, (columns, rows))])
        return picture, original, (rows, columns)

    def get_image_and_label(self, index: int) -> dict[str, Any]:
        label: dict[str, Any] = super().get_image_and_label(index)
        if self.augment and self._preset.squeeze < 1:
            # The labels are shares of the picture's sides, so they follow.
            share = self._preset.squeeze ** _random().random()
            label["img"] = cv2.resize(label["img"], None, None, share, 1, cv2.INTER_AREA)
            label["resized_shape"] = label["img"].shape[:2]
        return label

    def build_transforms(self, hyp: Any = None) -> Any:
        transforms = super().build_transforms(hyp)
        if self.augment and self._preset.noise:
            transforms.insert(-1, self._add_noise)
        if self._moved:
            transforms.insert(-1, self._finish_motion)
        return transforms

    def _finish_motion(self, labels: dict[str, Any]) -> dict[str, Any]:
        """Ultralytics turns BGR into RGB only where there are three channels."""
        picture = cv2.cvtColor(labels["img"], cv2.COLOR_BGRA2RGBA)
        withheld = self.augment and _random().random() < WITHOUT_MOTION
        picture[..., 3] = 0 if withheld else (picture[..., 3].clip(GREY) - GREY) / MOTION_GAIN
        labels["img"] = picture
        return labels

    def _add_noise(self, labels: dict[str, Any]) -> dict[str, Any]:
        random = _random()
        picture = labels["img"]
        noise = random.standard_normal(picture.shape[:2], np.float32) * random.uniform(
            0, self._preset.noise
        )
        noisy = cv2.add(picture[..., :3], cv2.merge([noise] * 3), dtype=cv2.CV_8U)
        labels["img"] = np.dstack([noisy, picture[..., 3:]])
        return labels


def _random() -> np.random.Generator:
    """Ultralytics seeds the global generator, for each worker too."""
    return np.random.default_rng(np.random.randint(2**31))  # noqa: NPY002


def _label(dataset: Dataset, sample: Sample, card: ModelCard) -> dict[str, Any]:
    scale = np.array(sample.size[::-1], np.float32)
    boxes = dataset.boxes(sample, "pose" if card.task == "pose" else "detect")
    outlines: Any = box_corners(dataset.boxes(sample).xylwa) / scale if card.task == "obb" else []
    points = boxes.keypoints
    return {
        "im_file": str(sample.picture),
        "shape": sample.size,
        "cls": np.array(boxes.classes, np.float32).reshape(-1, 1),
        "bboxes": boxes.xylwa[:, :4] / np.tile(scale, 2),
        "segments": [outline.astype(np.float32) for outline in outlines],
        "keypoints": None if points is None else points / np.array([*scale, 1], np.float32),
        "normalized": True,
        "bbox_format": "xywh",
    }
