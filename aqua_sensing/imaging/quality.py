"""Five figures of what denoising does to a ping."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from aqua_sensing.core.arrays import Flags, Floats, Pixels
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.imaging.denoise import Denoiser
from aqua_sensing.imaging.settings import ImagingSettings

_SSIM_CONSTANTS = ((0.01 * 255) ** 2, (0.03 * 255) ** 2)
_MIN_ERROR = 1 / 12  # That of rounding to grey levels.


def quality_figures(raw: Pixels, denoised: Pixels, inside: Flags) -> dict[str, float]:
    """Compares two pictures on one grey scale. The darker half of the fan is its background."""
    before, after = raw.astype(np.float64), denoised.astype(np.float64)
    around = _local_mean(after)
    quiet = inside & (around <= np.median(around[inside]))
    error = max(float(np.mean((before - after)[inside] ** 2)), _MIN_ERROR)
    edges = [_edges(picture)[inside] for picture in (before, after)]
    edges = [each - each.mean() for each in edges]
    norms = np.linalg.norm(edges[0]) * np.linalg.norm(edges[1])
    grain = [np.abs(cv2.Laplacian(each, cv2.CV_64F))[quiet].mean() for each in (before, after)]
    return {
        "psnr_db": float(10 * np.log10(255**2 / error)),
        "ssim": float(_ssim(before, after)[inside].mean()),
        "edge_preservation": float(edges[0] @ edges[1] / norms) if norms else 1.0,
        "variance_reduction_percent": _reduction(before[quiet].var(), after[quiet].var()),
        "noise_reduction_percent": _reduction(*grain),
    }


class QualityMeter:
    """Averages the figures over the frames that pass it, if the settings ask for them."""

    def __init__(self, settings: ImagingSettings) -> None:
        self._wanted = settings.quality_figures
        self._denoiser = Denoiser(settings)
        self._sums: dict[str, float] = {}
        self._frames = 0

    def watch(self, frames: Iterable[SonarFrame]) -> Iterator[SonarFrame]:
        for frame in frames:
            if self._wanted:
                self.add(frame)
            yield frame

    def add(self, frame: SonarFrame) -> None:
        self._denoiser.reset()
        resampler = self._denoiser.resampler(frame.info.geometry)
        denoised = self._denoiser.denoise(frame.echo, resampler)
        raw = self._denoiser.stretch(resampler.draw(frame.echo))
        # The fan's border is an edge in neither picture.
        inside = cv2.erode(resampler.inside, np.ones((11, 11), np.uint8)) > 0
        if inside.any():
            self._frames += 1
            for name, value in quality_figures(raw, denoised, inside).items():
                self._sums[name] = self._sums.get(name, 0.0) + value

    def summary(self) -> dict[str, float] | None:
        return {name: total / self._frames for name, total in self._sums.items()} or None


def _local_mean(picture: Pixels) -> Floats:
    mean: Pixels = cv2.GaussianBlur(picture, (11, 11), 1.5)
    return mean


def _ssim(a: Floats, b: Floats) -> Floats:
    """As defined by Wang, Bovik, Sheikh and Simoncelli (2004)."""
    c1, c2 = _SSIM_CONSTANTS
    mean_a, mean_b = _local_mean(a), _local_mean(b)
    squares = mean_a**2 + mean_b**2
    variances = _local_mean(a * a + b * b) - squares
    covariance = _local_mean(a * b) - mean_a * mean_b
    return (2 * mean_a * mean_b + c1) * (2 * covariance + c2) / ((squares + c1) * (variances + c2))


def _edges(picture: Floats) -> Floats:
    strength: Floats = np.hypot(*cv2.spatialGradient(picture.astype(np.uint8)), dtype=np.float64)
    return strength


def _reduction(before: float, after: float) -> float:
    return float(100 * (1 - after / before)) if before else 0.0
