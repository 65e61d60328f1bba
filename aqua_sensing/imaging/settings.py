"""Settings of sonar preprocessing."""

from typing import Literal

from pydantic import Field

from aqua_sensing.core.settings import Group


class ImagingSettings(Group):
    """The bundled network was trained with and without the Gaussian and the morphology."""

    pixels_per_m: float | None = Field(None, gt=0, le=5000)
    """Higher shows smaller fish and runs slower. Unset: from the fan and its echoes."""
    median_samples: Literal[1, 3, 5] = 3
    """Side of the median filter; 1 is off. It acts only on samples finer than a pixel."""
    gaussian_px: float = Field(0.6, ge=0, le=5)
    """Sigma of the Gaussian filter. Higher calms speckle but merges neighbouring fish."""
    morphology: bool = False
    """Close, then open, with a 3 x 3 disc: fills gaps in echoes, and merges close fish."""
    background_s: float = Field(12.0, ge=1, le=600)
    """The background's memory. Higher keeps fish that linger over the bed, but adapts later."""
    quality_figures: bool = False
    """Add PSNR, SSIM, edge preservation, variance and noise reduction to `summary.json`."""
