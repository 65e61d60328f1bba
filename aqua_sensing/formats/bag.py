"""ROS 2 bags in MCAP or SQLite: a folder of one or several files, or one file by itself.

`metadata.yaml` is never needed, since a recorder that was killed leaves none.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from aqua_sensing.core.errors import FileError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.formats import foreign_messages as foreign
from aqua_sensing.formats import ros_messages
from aqua_sensing.formats.bag_mcap import MCAP_MAGIC, McapFile
from aqua_sensing.formats.bag_sqlite import SqliteBagFile
from aqua_sensing.formats.bag_storage import BagFile, Topic, decompress
from aqua_sensing.formats.images import natural_order
from aqua_sensing.formats.pictures import Picture, PictureRecording
from aqua_sensing.formats.polar import MAX_FRAME_BYTES, DamagedFrame, checked_geometry
from aqua_sensing.formats.reader import Extent, Losses
from aqua_sensing.formats.schedule import Schedule
from aqua_sensing.formats.sqlite_file import SQLITE_MAGIC, SqliteFile

_PICTURE_TYPES = (foreign.IMAGE, foreign.COMPRESSED_IMAGE)
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def _files_in(folder: Path) -> list[Path]:
    files = [path for path in folder.iterdir() if not path.name.startswith(".")]
    stored = [path for path in files if path.suffix.lower() in (".mcap", ".db3")]
    if not stored and any(path.name.endswith((".mcap.zstd", ".db3.zstd")) for path in files):
        raise FileError(folder, "is a compressed bag; unpack its files with 'zstd -d' first")
    return sorted(stored, key=natural_order)


class Bag(PictureRecording):
    format = "rosbag2"
    # In order of preference: pings say more than pictures of them.
    _types: tuple[str, ...] = (ros_messages.SONAR_FRAME, *foreign.CONVERTERS, *_PICTURE_TYPES)

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        if head.startswith(b"#ROSBAG"):
            raise FileError(path, "is a ROS 1 bag; 'rosbags-convert' makes a ROS 2 bag of it")
        if head.startswith(b"rosbag2_bagfile_information"):
            raise FileError(path, "only describes a bag; name the folder that it is in")
        if head.startswith(SQLITE_MAGIC):
            return {"topics", "messages"} <= SqliteFile(path).tables()
        return bool(_files_in(path)) if path.is_dir() else head.startswith(MCAP_MAGIC)

    def as_pictures(self) -> PictureRecording:
        self._types = _PICTURE_TYPES
        return self

    @cached_property
    def _files(self) -> tuple[list[BagFile], Losses]:
        """The files that open, and the loss of those that do not."""
        files: list[BagFile] = []
        losses, paths = Losses(), _files_in(self.path) if self.path.is_dir() else [self.path]
        for path in paths:
            with path.open("rb") as file:
                head = file.read(len(SQLITE_MAGIC))
            try:
                files.append(McapFile(path) if head.startswith(MCAP_MAGIC) else SqliteBagFile(path))
            except FileError:
                # A recorder killed just after starting a new file leaves that one useless.
                if not files or path != paths[-1]:
                    raise
                losses.cut = True
        return files, losses

    def _topics(self, losses: Losses, *, thorough: bool = False) -> dict[str, Topic]:
        files, lost = self._files
        losses.cut |= lost.cut
        topics: dict[str, Topic] = {}
        for file in files:
            for name, part in file.topics(losses, thorough=thorough).items():
                topic = topics.setdefault(name, Topic(part.type, part.definition))
                topic.count += part.count
                topic.estimated |= part.estimated
        return topics

    @cached_property
    def _overview(self) -> tuple[dict[str, Topic], Losses]:
        losses = Losses()
        topics = self._topics(losses)
        if not self._candidates(topics) and any(topic.estimated for topic in topics.values()):
            topics = self._topics(losses, thorough=True)
        return topics, losses

    def _candidates(self, topics: dict[str, Topic]) -> list[str]:
        for kind in self._types:
            names = [name for name, topic in topics.items() if topic.type == kind and topic.count]
            if self.topic:
                names = [name for name in names if name.strip("/") == self.topic.strip("/")]
            if names:
                return names
        return []

    @cached_property
    def _chosen(self) -> tuple[str, Topic]:
        topics, losses = self._overview
        names = self._candidates(topics)
        if len(names) == 1:
            return names[0], topics[names[0]]
        if names:
            raise FileError(self.path, f"choose a topic with --topic: {', '.join(names)}")
        held = [f"{name} ({topic.type})" for name, topic in topics.items() if topic.count]
        if not held:
            raise self._no_frames(losses)
        wanted = "pictures" if self._types == _PICTURE_TYPES else "sonar pings or pictures"
        where = f" on {self.topic}" if self.topic else ""
        raise FileError(self.path, f"has no {wanted}{where}. It holds {', '.join(held[:20])}")

    @cached_property
    def _decoders(self) -> dict[str, Callable[[bytes], Any]]:
        return {}

    def _decode(self, topic: Topic, data: bytes) -> Any:
        if topic.type not in self._decoders:
            try:
                self._decoders[topic.type] = foreign.decoder(topic.type, topic.definition)
            except DamagedFrame as error:
                raise FileError(self.path, str(error)) from None
        if data.startswith(_ZSTD_MAGIC):
            data = decompress(data, "zstd", MAX_FRAME_BYTES)
        return self._decoders[topic.type](data)

    def _messages(self, name: str, topic: Topic, losses: Losses) -> Iterator[tuple[int, Any]]:
        losses.cut |= self._overview[1].cut
        for file in self._files[0]:
            for time_ns, data in file.messages(name, losses):
                with losses.skipping():
                    yield time_ns, self._decode(topic, data)

    def _all_of(self, kind: str, topics: dict[str, Topic], losses: Losses) -> Iterator[Any]:
        for name, topic in topics.items():
            if topic.type == kind and topic.count:
                yield from (message for _, message in self._messages(name, topic, losses))

    @cached_property
    def site_settings(self) -> Any:
        """The SiteSettings message of one of our own bags, else None."""
        with self._naming_the_file(), _other_layout(self.path):
            stored = next(
                self._all_of(ros_messages.SITE_SETTINGS, self._overview[0], Losses()), None
            )
            if stored and stored.format_version > ros_messages.BAG_FORMAT_VERSION:
                raise FileError(self.path, "was recorded by a newer aqua_sensing; update this one")
        return stored

    @property
    def site_yaml(self) -> str | None:
        return str(self.site_settings.site_yaml) if self.site_settings else None

    @cached_property
    def _has_stamps(self) -> bool:
        """Some publishers leave their headers blank, or never update them."""
        stamps = [
            foreign.stamp_s(each) for _, each in islice(self._messages(*self._chosen, Losses()), 3)
        ]
        return len(set(stamps)) > 1 if len(stamps) > 1 else any(stamps)

    def _time_s(self, time_ns: int, message: Any) -> float:
        if self._chosen[1].type == ros_messages.SONAR_FRAME:
            return float(message.info.time_s)
        return foreign.stamp_s(message) if self._has_stamps else time_ns * 1e-9

    def _pictures(self, losses: Losses, *, grey: bool = False) -> Iterator[Picture]:
        for time_ns, message in self._messages(*self._chosen, losses):
            with losses.skipping(), _other_layout(self.path):
                yield self._time_s(time_ns, message), foreign.image_pixels(message)

    def _pings(self, losses: Losses) -> Iterator[SonarFrame]:
        convert = foreign.CONVERTERS.get(self._chosen[1].type, _own_frame)
        for time_ns, message in self._messages(*self._chosen, losses):
            with losses.skipping(), _other_layout(self.path):
                yield convert(message, self._time_s(time_ns, message))

    def _read(self, losses: Losses) -> Iterator[SonarFrame]:
        if self._chosen[1].type in _PICTURE_TYPES:
            return super()._read(losses)
        if self._chosen[1].type == ros_messages.SONAR_FRAME:
            return self._placed(losses)
        return self._pings(losses)

    def _placed(self, losses: Losses) -> Iterator[SonarFrame]:
        """Our own pings, placed by the dwells that were finished."""
        _ = self.site_settings  # Refuses a newer layout.
        topics, schedule = self._topics(losses, thorough=True), None
        if any(topic.type == ros_messages.DWELL for topic in topics.values()):
            with _other_layout(self.path):
                dwells = self._all_of(ros_messages.DWELL, topics, Losses())
                schedule = Schedule(map(ros_messages.dwell, dwells))
        expected, damaged = None, losses.damaged
        for frame in self._pings(losses):
            gap = 0 if expected is None else frame.info.sequence - expected
            losses.missed += max(gap - (losses.damaged - damaged), 0)
            expected, damaged = frame.info.sequence + 1, losses.damaged
            yield schedule.place(frame) if schedule else frame

    def _first_fan(self) -> FanGeometry | None:
        if self._chosen[1].type in _PICTURE_TYPES:
            return super()._first_fan()
        losses = Losses()
        for frame in self._pings(losses):
            return frame.info.geometry
        raise self._no_frames(losses)

    def _extent(self, losses: Losses) -> Extent:
        (name, topic), duration_s = self._chosen, 0.0
        losses.cut |= self._overview[1].cut
        first = next(self._messages(name, topic, Losses()))
        for file in reversed(self._files[0]):
            if last := file.last_message(name):
                with losses.skipping(), _other_layout(self.path):
                    last_s = self._time_s(last[0], self._decode(topic, last[1]))
                    duration_s = last_s - self._time_s(*first)
                break
        return Extent(topic.count, duration_s, topic.estimated)


def _own_frame(message: Any, time_s: float) -> SonarFrame:
    try:
        frame = ros_messages.sonar_frame(message)
    except ValueError as error:
        raise DamagedFrame(str(error)) from None
    fan = frame.info.geometry
    checked_geometry(fan.bearings_rad, fan.near_m, fan.step_m, fan.samples)
    return frame


@contextmanager
def _other_layout(path: Path) -> Iterator[None]:
    """A bag defines its own types, and a fork of a driver may have named the fields otherwise."""
    try:
        yield
    except AttributeError as error:
        raise FileError(path, f"its messages have no field '{error.name}'") from None
