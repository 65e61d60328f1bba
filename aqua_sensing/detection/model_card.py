"""What a model file says about itself, and where the bundled models are."""

from __future__ import annotations

import ast
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt

from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.core.settings import Group, validate

CARD_KEY = "aqua_sensing"
"""The ONNX metadata entry that holds the card, as JSON."""
BUNDLED = Path(__file__).parent / "models"

Task = Literal["detect", "obb", "pose"]
Sensor = Literal["sonar", "camera"]
Recipe = Literal["picture", "temporal", "seabed"]
STRIP_SIZE = (96, 512)
"""Height and width of the level strip along the seabed that the `seabed` recipe shows."""
TASK_OUTPUTS = {"detect": "upright boxes", "obb": "oriented boxes", "pose": "keypoints"}


class ModelCard(Group):
    format_version: Literal[1] = 1
    task: Task
    classes: list[str] = Field(min_length=1)
    keypoints: list[str] = Field(default_factory=list)
    """The names of a pose model's points, in order."""
    sensor: Sensor | None = None
    """What took the training pictures, where that is known."""
    recipe: Recipe = "picture"
    """`picture` is the frame as seen; `temporal` is a sonar fan with its change over time."""
    levelled: bool = False
    """The picture's light is evened out first, by `imaging.illumination`."""
    clarified: bool = False
    """The water's veil is taken off first, by `imaging.contrast`."""
    motion: bool = False
    """A fourth channel takes the map of `imaging.foreground`, or zeros for a picture by itself."""
    size: tuple[PositiveInt, PositiveInt] | None = None
    """Height and width that pictures are scaled to fit. Unset: they keep their own scale."""
    stride: PositiveInt = 32
    """A picture's sides are padded to a multiple of this."""
    padding: int = Field(default=114, ge=0, le=255)
    """The grey level of that padding."""
    length_px: float | None = Field(default=None, gt=0)
    """The typical length of a target in the training pictures."""
    refine_on_echoes: bool = False
    """Sonar boxes are checked against the echoes: see `lengths` and `overlooked`."""
    output: Literal["yolo", "slots"] = "yolo"
    """The layout of the output; see `decoding` and `slots`."""
    min_score: float = Field(default=0.25, ge=0, le=1)
    """The score that a detection must pass, unless the caller chooses another."""
    max_overlap: float = Field(default=0.7, gt=0, le=1)
    """Of two boxes that overlap by more, the weaker is dropped."""
    keypoint_sigma: float | None = Field(default=None, gt=0, le=1)
    """The tolerance that its keypoints are scored with. Unset: 1 / their number."""
    network: str = ""
    trained_on: str = "not stated"
    """The training data, whether it is real or simulated, and its credit."""

    def metadata(self) -> dict[str, str]:
        """The entries to store in the ONNX file's `metadata_props`."""
        return {CARD_KEY: self.model_dump_json()}


def read_card(metadata: Mapping[str, str], path: Path) -> ModelCard:
    """Our own card, or one made from what Ultralytics writes on export."""
    try:
        if CARD_KEY in metadata:
            values = dict(json.loads(metadata[CARD_KEY]))
        elif "names" in metadata and "task" in metadata:
            values = _from_ultralytics(metadata, path)
        else:
            raise FileError(
                path,
                "does not state its task and classes; export it with `aqua export` "
                "or with Ultralytics",
            )
    except (ValueError, SyntaxError, TypeError, KeyError, AttributeError) as error:
        raise FileError(path, f"has damaged metadata ({error}); export it again") from None
    if values.get("format_version", 1) != 1:
        raise FileError(path, "was made by a later release of aqua_sensing; upgrade to use it")
    return validate(ModelCard, values, path)


def _from_ultralytics(metadata: Mapping[str, str], path: Path) -> dict[str, object]:
    task = metadata["task"]
    if task not in TASK_OUTPUTS:
        raise FileError(path, f"is a '{task}' model; use a detect, obb or pose model")
    if "RTDETR" in metadata.get("head", "") or "rtdetr" in metadata.get("description", "").lower():
        raise FileError(path, "is an RT-DETR model; use YOLOv8, YOLO11 or YOLO26")
    points = ast.literal_eval(metadata["kpt_shape"])[0] if task == "pose" else 0
    point_names = ast.literal_eval(metadata.get("kpt_names", "{}")) or {}
    _, named, dataset = metadata.get("description", "").partition("trained on ")
    return {
        "task": task,
        "classes": list(ast.literal_eval(metadata["names"]).values()),
        "keypoints": point_names.get(0) or [str(index) for index in range(points)],
        "size": ast.literal_eval(metadata["imgsz"]),
        "stride": int(metadata["stride"]),
        "network": "Ultralytics",
        "trained_on": dataset if named else None,
    }


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.onnx"))


def find_model(model: str | Path) -> Path:
    """A bundled name's file, or the path itself. Nothing is ever downloaded."""
    if str(model) in bundled_names():
        return BUNDLED / f"{model}.onnx"
    path = Path(model).expanduser()
    if not path.is_file():
        raise AquaError(
            f"there is no model file '{model}'; give an .onnx or .pt file, or one of the "
            f"bundled models: {', '.join(bundled_names())}"
        )
    return path
