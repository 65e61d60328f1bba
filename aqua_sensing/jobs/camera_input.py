"""Opens whatever a camera job is given, as one stream of frames for each camera."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from aqua_sensing.core.camera import CameraFrame, CameraInfo
from aqua_sensing.formats.recording import open_pictures
from aqua_sensing.settings.cameras import Camera
from aqua_sensing.settings.site import Site

Sources = str | Path | Sequence[str | Path]


class CameraInput:
    def __init__(
        self, name: str, facts: Camera, sources: Sequence[str], fps: float | None, topic: str | None
    ) -> None:
        self.name, self.mm_per_px = name, facts.scale
        self.shown = list(sources)
        self.live = False
        self._recordings = [open_pictures(source, fps, topic) for source in sources]
        self.frame_count: int | None = sum(one.info().frames for one in self._recordings)

    def frames(self) -> Iterator[CameraFrame]:
        sequence = 0
        for segment, recording in enumerate(self._recordings):
            for time_s, picture in recording.pictures():
                yield CameraFrame(CameraInfo(self.name, time_s, False, sequence, segment), picture)
                sequence += 1

    def notes(self) -> list[str]:
        return [note for recording in self._recordings for note in recording.info().notes]


def open_cameras(
    sources: Sources, site: Site, *, fps: float | None = None, topic: str | None = None
) -> list[CameraInput]:
    """A camera for each name among the sources."""
    given = [sources] if isinstance(sources, str | Path) else sources
    named: dict[str, list[str]] = {}
    for source in map(str, given):
        known = (name for name in site.cameras if name in source or len(site.cameras) == 1)
        named.setdefault(next(known, Path(source).stem), []).append(source)
    return [
        CameraInput(name, site.cameras.get(name, Camera()), own, fps, topic)
        for name, own in named.items()
    ]
