"""Fish stocks, reefs and shrimp from sonar and cameras. See docs/reference/python.md."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.7.1"

if TYPE_CHECKING:
    from aqua_sensing.abundance.jobs.calibrate import calibrate as calibrate
    from aqua_sensing.abundance.jobs.stock import stock as stock
    from aqua_sensing.abundance.jobs.trend import trend as trend
    from aqua_sensing.batching.job import batch as batch
    from aqua_sensing.cameras.job import camera as camera
    from aqua_sensing.core.errors import AquaError as AquaError
    from aqua_sensing.counting.job import count as count
    from aqua_sensing.counting.pipeline import analyse as analyse
    from aqua_sensing.formats.recording import open_recording as open_recording
    from aqua_sensing.reef.job import map_reef as map_reef
    from aqua_sensing.settings import Settings as Settings
    from aqua_sensing.settings.site import Site as Site
    from aqua_sensing.settings.site import Sonar as Sonar
    from aqua_sensing.settings.site import load_site as load_site
    from aqua_sensing.shrimp.job import measure_shrimp as measure_shrimp

# Each is imported on first use, so that importing the package costs nothing.
_HOMES = {
    "AquaError": "core.errors",
    "Settings": "settings",
    "Site": "settings.site",
    "Sonar": "settings.site",
    "analyse": "counting.pipeline",
    "batch": "batching.job",
    "calibrate": "abundance.jobs.calibrate",
    "camera": "cameras.job",
    "count": "counting.job",
    "load_site": "settings.site",
    "map_reef": "reef.job",
    "measure_shrimp": "shrimp.job",
    "open_recording": "formats.recording",
    "stock": "abundance.jobs.stock",
    "trend": "abundance.jobs.trend",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
