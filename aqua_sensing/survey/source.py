"""Opens a survey: a folder of recordings or counts, or the bag of a live run."""

from __future__ import annotations

import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.settings import parse
from aqua_sensing.formats.bag.reader import Bag
from aqua_sensing.formats.bag.ros_messages import DWELL
from aqua_sensing.formats.bag.topics import BagTopics
from aqua_sensing.formats.recording import Recording, open_recording
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site, load_site
from aqua_sensing.survey.counts import CountedVisit, read_counts
from aqua_sensing.survey.tiers import TierRow, find_file, read_tiers
from aqua_sensing.survey.water import Water

# Time stamps near 2e9 s are only good to a fraction of a microsecond.
_STAMP_SLACK_S = 1e-4
REEF_ORIGIN = "/reef/origin"


@dataclass(eq=False)
class Survey:
    path: Path
    site: Site
    inputs: list[Path]
    recordings: list[tuple[Recording, list[TierRow]]] = field(default_factory=list)
    """With no rows, the recording is a bag that holds its own placements."""
    counts: list[CountedVisit] | None = None
    """In place of recordings, where the counts were made elsewhere."""
    settings: Settings = field(default_factory=Settings)
    """For the bag of a live run, the settings of that run."""
    calibration_yaml: str = ""
    """For the bag of a live run, the text of its calibration file."""

    @property
    def frame_count(self) -> int:
        """For progress: it is an estimate where tiers are parts of a recording."""
        total = 0.0
        for recording, rows in self.recordings:
            info = recording.info()
            spans = [min(row.end_s, info.duration_s) - row.start_s for row in rows]
            total += info.frames * (sum(spans) / info.duration_s if rows and info.duration_s else 1)
        return round(total) + sum(len(visit.counts) for visit in self.counts or ())

    def frames(self) -> Iterator[SonarFrame]:
        if self.counts is not None:
            raise FileError(self.path, "holds counts and no recordings; use 'aqua stock' on it")
        for recording, rows in self.recordings:
            yield from self._tier_frames(recording, rows) if rows else recording.frames()

    def _tier_frames(self, recording: Recording, rows: list[TierRow]) -> Iterator[SonarFrame]:
        rows = sorted(rows, key=lambda row: row.start_s)
        unused, first_s, starts_s = set(rows), None, [row.start_s for row in rows]
        for frame in recording.frames():
            first_s = frame.info.time_s if first_s is None else first_s
            elapsed_s = max(frame.info.time_s - first_s, 0) + _STAMP_SLACK_S
            row = rows[bisect.bisect_right(starts_s, elapsed_s) - 1]
            if row.start_s <= elapsed_s < row.end_s:
                unused.discard(row)
                yield SonarFrame(replace(frame.info, placement=row.placement), frame.echo)
        if unused:
            row = min(unused, key=lambda row: row.line)
            raise FileError(
                self.inputs[1],
                f"{row.file.name} has no frame from {row.start_s:g} s on. "
                "start_s and end_s count from the recording's first frame",
                row.line,
            )


def is_survey(path: str | Path) -> bool:
    """A folder with tiers or counts, or the bag of a live pond or reef survey."""
    path = Path(path)
    if path.is_dir() and (find_file(path, "tiers.csv") or find_file(path, "counts.csv")):
        return True
    try:
        if open_recording(bag_of(path)).site_yaml is None:
            return False
    except AquaError:
        return False
    # The bag of a fish tracker holds its site too.
    topics = BagTopics(bag_of(path)).topics
    return any(topic.type == DWELL or name.endswith(REEF_ORIGIN) for name, topic in topics.items())


def open_survey(path: str | Path, site_path: Path | None = None) -> Survey:
    """`site_path` stands in for the survey's own site file."""
    path = Path(path)
    if not path.exists():
        raise FileError(path, "no such file or folder")
    names = ("site.yaml", "tiers.csv", "counts.csv")
    if path.name.lower() in names:
        raise FileError(path, "is only a part of a survey; name the folder that it is in")
    own_site, tiers, counts = (find_file(path, name) if path.is_dir() else None for name in names)
    if tiers and counts:
        raise FileError(path, "holds both tiers.csv and counts.csv; move one of them away")
    table = tiers or counts
    if table is None:
        return _open_bag(bag_of(path), site_path)
    site_path = site_path or own_site
    if site_path is None:
        raise FileError(path, "has no site.yaml; 'aqua init' writes one")
    site = load_site(site_path)
    water = _checked_water(site, site_path)
    if counts:
        return Survey(path, site, [site_path, table], counts=read_counts(table, water))

    by_file: dict[Path, list[TierRow]] = {}
    for row in read_tiers(table, water):
        by_file.setdefault(row.file, []).append(row)
    recordings = [(open_recording(file, site.sonar), rows) for file, rows in by_file.items()]
    return Survey(path, site, [site_path, table, *by_file], recordings)


def bag_of(path: Path) -> Path:
    """A live run's folder stands for the bag in it."""
    return path / "bag" if (path / "bag").is_dir() else path


def _open_bag(path: Path, site_path: Path | None) -> Survey:
    no_survey = FileError(
        path,
        "is not a survey: that is a bag recorded by pond_survey, or a folder with site.yaml and "
        "tiers.csv, which 'aqua init' makes from your recordings",
    )
    if path.is_dir() and not any(path.glob("*.mcap")) and not any(path.glob("*.db3")):
        raise no_survey
    recording = open_recording(path)
    stored = recording.site_settings if isinstance(recording, Bag) else None
    if stored is None:
        raise no_survey
    site = load_site(site_path) if site_path else parse(Site, stored.site_yaml, path)
    _checked_water(site, site_path or path)
    return Survey(
        path,
        site,
        [path, *filter(None, [site_path])],
        [(recording, [])],
        settings=parse(Settings, stored.settings_yaml, path),
        calibration_yaml=stored.calibration,
    )


def _checked_water(site: Site, origin: Path) -> Water:
    """Refuses an incomplete site file before any ping is analysed."""
    try:
        if site.sonar.vertical_aperture_deg is None:
            site.sonar.aperture_deg("")
        return Water(site)
    except AquaError as error:
        raise FileError(origin, str(error).removeprefix("site.yaml ")) from None
