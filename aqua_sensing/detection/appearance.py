"""What each detection looks like, as a unit vector."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.errors import FileError
from aqua_sensing.detection.onnx_session import open_session
from aqua_sensing.tracking.settings import TrackingSettings

# The middle of a box is sampled, since its corners are background.
SAMPLES = (8, 16)
MIDDLE = 0.8
BINS = 16
# What FastReID and Torchreid networks are trained on.
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_SD = np.array([0.229, 0.224, 0.225], np.float32)
DEFAULT_CROP = (128, 128)


class Appearance:
    """A histogram of each box's colours, or the output of the user's embedding network."""

    def __init__(self, settings: TrackingSettings) -> None:
        self._network = _Embedding(settings.embedding) if settings.embedding else None
        self.wanted = settings.method in ("bot-sort", "strong-sort") or (
            settings.method == "likelihood" and self._network is not None
        )
        """Whether the tracking method asks for appearances."""

    def describe(self, picture: Pixels, boxes: Boxes) -> Boxes:
        """Add appearances to boxes given in the pixels of a grey or BGR picture."""
        if not len(boxes):
            return boxes
        if self._network:
            vectors = self._network.embed(_crops(picture, boxes.xylwa, self._network.crop, 1.0))
        else:
            vectors = _histograms(_crops(picture, boxes.xylwa, SAMPLES, MIDDLE))
        norms = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return replace(boxes, appearance=(vectors / norms).astype(np.float32))


def _crops(picture: Pixels, xylwa: Floats, shape: tuple[int, int], share: float) -> Pixels:
    """N x rows x columns x channels, with each box's length along the columns."""
    rows, columns = shape
    crops = np.empty((len(xylwa), rows, columns, *picture.shape[2:]), picture.dtype)
    for crop, (u, v, length, width, angle) in zip(crops, xylwa.tolist(), strict=True):
        along = complex(np.cos(angle), np.sin(angle)) * share
        right, down = along * length / columns, along * 1j * width / rows
        corner = complex(u, v) - right * (columns - 1) / 2 - down * (rows - 1) / 2
        to_picture = np.array(
            [[right.real, down.real, corner.real], [right.imag, down.imag, corner.imag]]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(picture, to_picture, (columns, rows), crop, flags, cv2.BORDER_REPLICATE)
    return crops.reshape(len(xylwa), rows, columns, -1)


def _histograms(crops: Pixels) -> Floats:
    """Square roots of counts, so that a dot product is the Bhattacharyya coefficient."""
    count, channels = len(crops), crops.shape[3]
    first_bin = (np.arange(count)[:, None, None, None] * channels + np.arange(channels)) * BINS
    bins = first_bin + crops // (256 // BINS)
    return np.sqrt(np.bincount(bins.ravel(), minlength=count * channels * BINS).reshape(count, -1))


class _Embedding:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise FileError(path, "tracking.embedding names no such file")
        self._path, self._session = path.absolute(), open_session(path)
        inputs = self._session.get_inputs()
        shape = [size if isinstance(size, int) else 0 for size in inputs[0].shape]
        if (
            len(inputs) != 1
            or len(shape) != 4
            or shape[1] != 3
            or inputs[0].type != "tensor(float)"
        ):
            raise FileError(path, "should take one input: float32 crops, N x 3 x height x width")
        self._input, self._batch = inputs[0].name, shape[0]
        self.crop = (shape[2] or DEFAULT_CROP[0], shape[3] or DEFAULT_CROP[1])

    def __reduce__(self) -> tuple[type[_Embedding], tuple[Path]]:
        return _Embedding, (self._path,)

    def embed(self, crops: Pixels) -> Floats:
        rgb = (crops[..., ::-1].astype(np.float32) / 255 - IMAGENET_MEAN) / IMAGENET_SD
        planes, batch = rgb.transpose(0, 3, 1, 2), self._batch or len(crops)
        # A network with a fixed batch size gets its last batch filled up with repeats.
        batches = np.resize(planes, (-(-len(crops) // batch), batch, *planes.shape[1:]))
        outputs = [self._session.run(None, {self._input: each})[0] for each in batches]
        return np.concatenate(outputs).reshape(len(batches) * batch, -1)[: len(crops)]
