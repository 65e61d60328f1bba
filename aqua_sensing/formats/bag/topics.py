"""The topics and decoded messages of a ROS 2 bag: a folder of files, or one file by itself.

`metadata.yaml` is never needed, since a recorder that was killed leaves none.
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.bag.db3_file import SqliteBagFile
from aqua_sensing.formats.bag.mcap_file import MCAP_MAGIC, McapFile
from aqua_sensing.formats.bag.message_types import decoder
from aqua_sensing.formats.bag.storage import ZSTD_MAGIC, BagFile, BagTopic, decompress, unpack
from aqua_sensing.formats.pictures.images import natural_order
from aqua_sensing.formats.polar import MAX_FRAME_BYTES, DamagedFrame
from aqua_sensing.formats.reader import Losses

_PART = re.compile(r"((?!\.).+\.(?:mcap|db3))(\.zstd?)?", re.IGNORECASE)


def bag_files(folder: Path) -> list[Path]:
    """In order. A recorder killed while compressing a file leaves both; the plain one is whole."""
    with os.scandir(folder) as entries:
        names = sorted((entry.name for entry in entries), reverse=True)
    parts = {part[1]: folder / part[0] for part in map(_PART.fullmatch, names) if part}
    return [parts[name] for name in sorted(parts, key=lambda name: natural_order(Path(name)))]


def _missing_files(paths: list[Path]) -> int:
    """rosbag2 numbers its files. People may keep any run of them, but not one with holes."""
    numbered = [re.fullmatch(r"(.*)_(\d{1,6})\.\D.*", path.name) for path in paths]
    if len({found and found[1] for found in numbered}) > 1:
        return 0
    numbers = {int(found[2]) for found in numbered if found}
    return max(numbers) - min(numbers) + 1 - len(numbers) if numbers else 0


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(MCAP_MAGIC))


class BagTopics:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._files: list[BagFile] = []
        self.cut = False
        paths = bag_files(path) if path.is_dir() else [path]
        self._missing_files = _missing_files(paths)
        for part in paths:
            try:
                self._files.append(self._open(part))
            except FileError:
                # A recorder killed just after starting a new file leaves that one useless.
                if not self._files or part != paths[-1]:
                    raise
                self.cut = True
        self.cut |= any(file.cut for file in self._files)
        self.topics = self._list(thorough=False)

    def _open(self, part: Path) -> BagFile:
        if not _start(part).startswith(ZSTD_MAGIC):
            return McapFile(part) if _start(part) == MCAP_MAGIC else SqliteBagFile(part)
        # Both kinds of file are read by seeking, which a compressed one does not allow.
        plain = self._scratch / str(len(self._files))
        unpack(part, plain)
        try:
            return McapFile(plain) if _start(plain) == MCAP_MAGIC else SqliteBagFile(plain)
        except FileError as error:
            raise FileError(part, error.cause) from None

    @cached_property
    def _scratch(self) -> Path:
        folder = tempfile.mkdtemp(prefix="aqua-bag-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    def list_thoroughly(self) -> None:
        """Also find the topics that begin late in a large file with no index."""
        if any(topic.estimated for topic in self.topics.values()):
            self.topics = self._list(thorough=True)

    def _list(self, *, thorough: bool) -> dict[str, BagTopic]:
        topics: dict[str, BagTopic] = {}
        for file in self._files:
            for name, part in file.topics(thorough=thorough).items():
                topic = topics.setdefault(name, BagTopic(part.type, part.definition))
                topic.count += part.count
                topic.estimated |= part.estimated
        return topics

    def names(self, kind: str) -> list[str]:
        """The topics of one type that hold any message."""
        return [name for name, topic in self.topics.items() if topic.type == kind and topic.count]

    def messages(self, name: str, losses: Losses) -> Iterator[tuple[int, Any]]:
        """Each message, after the time in nanoseconds at which it was recorded."""
        for file in self._files:
            for time_ns, data in file.messages(name, losses):
                with losses.skipping():
                    yield time_ns, self._decode(name, data)
        losses.cut |= self.cut
        losses.missing_files = self._missing_files

    def all_of(self, kind: str) -> Iterator[Any]:
        for name in self.names(kind):
            yield from (message for _, message in self.messages(name, Losses()))

    def last_message(self, name: str) -> tuple[int, Any]:
        for file in reversed(self._files):
            if last := file.last_message(name):
                return last[0], self._decode(name, last[1])
        raise DamagedFrame("it cannot be found")

    def _decode(self, name: str, data: bytes) -> Any:
        topic = self.topics[name]
        try:
            decode = decoder(topic.type, topic.definition)
        except DamagedFrame as error:
            raise FileError(self._path, str(error)) from None
        if data.startswith(ZSTD_MAGIC):
            data = decompress(data, "zstd", MAX_FRAME_BYTES)
        return decode(data)
