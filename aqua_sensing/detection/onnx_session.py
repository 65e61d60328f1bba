"""Opening a model file in ONNX Runtime, which then neither reports usage nor spins."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from aqua_sensing.core.cores import usable_threads
from aqua_sensing.core.errors import AquaError, FileError


def require_train_extra(purpose: str) -> None:
    if not all(map(find_spec, ("torch", "ultralytics", "timm", "onnx"))):
        raise AquaError(
            f"{purpose} needs the train extra: run `pip install '.[train]'` in the "
            "aqua_sensing folder"
        )


def model_source(path: Path) -> str | bytes:
    """What ONNX Runtime is given: the file's name, or a `.pt` file's converted content."""
    if path.suffix.lower() == ".pt":
        return _converted(path, path.stat().st_mtime_ns)
    return str(path.absolute())


def open_session(path: Path, threads: int | None = None, source: str | bytes | None = None) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read on import.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or usable_threads()
    options.log_severity_level = 4
    # A spinning worker would take a core from the other stages between frames.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Named one by one: the default list includes a provider that calls a cloud service.
    providers = [
        name
        for name in ("CUDAExecutionProvider", "CPUExecutionProvider")
        if name in onnxruntime.get_available_providers()
    ]
    source = source or model_source(path)
    try:
        return onnxruntime.InferenceSession(source, options, providers)
    except Exception as error:  # Its errors share no narrower base class.
        cause = str(error).strip().splitlines()[0].rpartition(" : ")[2]
        raise FileError(path, f"is not an ONNX model that can be run ({cause})") from None


@lru_cache(maxsize=1)
def _converted(path: Path, modified_ns: int) -> bytes:
    """Export in another process: importing Ultralytics changes OpenCV's threads and readers."""
    require_train_extra(f"reading {path}")
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "model.onnx"
        command = [sys.executable, "-m", "aqua_sensing.training.export", str(path), str(target)]
        run = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if run.returncode:
            lines = run.stderr.strip().splitlines()
            raise AquaError(lines[-1] if lines else f"{path}: converting it to ONNX was stopped")
        return target.read_bytes()
