"""Turn a model into the ONNX file that surveys run."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path
from typing import Any

from aqua_sensing.core.errors import FileError
from aqua_sensing.detection.model_card import ModelCard, find_model
from aqua_sensing.detection.onnx_session import require_train_extra
from aqua_sensing.detection.runtime import Model


def export(model: str | Path, target: Path, *, overwrite: bool = False, **card: Any) -> ModelCard:
    """`card` changes fields of the model's card, such as `sensor` or `min_score`."""
    source = find_model(model)
    require_train_extra("exporting")
    if target.exists() and not overwrite:
        raise FileError(target, "already exists: choose another --out, or add --overwrite")
    if source.suffix.lower() != ".pt":
        Model(source)  # For its plain refusal of a file that is no model.
    from aqua_sensing.training.export import export as write

    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        staged = Path(folder) / target.name
        written = write(source, staged, **card)
        shutil.move(staged, target)
    return written
