"""Fish stocks, reefs and shrimp from sonar and cameras. docs/python.md shows these names."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.4.0"

if TYPE_CHECKING:
    from aqua_sensing.core.errors import AquaError as AquaError
    from aqua_sensing.formats.recording import open_recording as open_recording
    from aqua_sensing.jobs.batch import batch as batch
    from aqua_sensing.jobs.calibrate import calibrate as calibrate
    from aqua_sensing.jobs.camera import camera as camera
    from aqua_sensing.jobs.count import count as count
    from aqua_sensing.jobs.reef import map_reef as map_reef
    from aqua_sensing.jobs.shrimp import measure_shrimp as measure_shrimp
    from aqua_sensing.jobs.sonar_pipeline import analyse as analyse
    from aqua_sensing.jobs.stock import stock as stock
    from aqua_sensing.jobs.trend import trend as trend
    from aqua_sensing.settings import Settings as Settings
    from aqua_sensing.settings.site import Site as Site
    from aqua_sensing.settings.site import Sonar as Sonar
    from aqua_sensing.settings.site import load_site as load_site

# Each is imported on first use, so that importing the package costs nothing.
_HOMES = {
    "AquaError": "core.errors",
    "Settings": "settings",
    "Site": "settings.site",
    "Sonar": "settings.site",
    "analyse": "jobs.sonar_pipeline",
    "batch": "jobs.batch",
    "calibrate": "jobs.calibrate",
    "camera": "jobs.camera",
    "count": "jobs.count",
    "load_site": "settings.site",
    "map_reef": "jobs.reef",
    "measure_shrimp": "jobs.shrimp",
    "open_recording": "formats.recording",
    "stock": "jobs.stock",
    "trend": "jobs.trend",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
