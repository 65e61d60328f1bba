"""The topics and decoded messages of a ROS 2 bag: a folder of files, or one file by itself.

`metadata.yaml` is never needed, since a recorder that was killed leaves none.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.bag.db3_file import SqliteBagFile
from aqua_sensing.formats.bag.mcap_file import MCAP_MAGIC, McapFile
from aqua_sensing.formats.bag.message_types import decoder
from aqua_sensing.formats.bag.storage import BagFile, Topic, decompress
from aqua_sensing.formats.pictures.images import natural_order
from aqua_sensing.formats.polar import MAX_FRAME_BYTES, DamagedFrame
from aqua_sensing.formats.reader import Losses

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def bag_files(folder: Path) -> list[Path]:
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if entry.name[0] != "."]
    stored = [folder / name for name in names if name.lower().endswith((".mcap", ".db3"))]
    if not stored and any(name.endswith((".mcap.zstd", ".db3.zstd")) for name in names):
        raise FileError(folder, "is a compressed bag; unpack its files with 'zstd -d' first")
    return sorted(stored, key=natural_order)


class BagTopics:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._files: list[BagFile] = []
        self.cut = False
        paths = bag_files(path) if path.is_dir() else [path]
        for part in paths:
            with part.open("rb") as file:
                is_mcap = file.read(len(MCAP_MAGIC)) == MCAP_MAGIC
            try:
                self._files.append(McapFile(part) if is_mcap else SqliteBagFile(part))
            except FileError:
                # A recorder killed just after starting a new file leaves that one useless.
                if not self._files or part != paths[-1]:
                    raise
                self.cut = True
        self.cut |= any(file.cut for file in self._files)
        self.topics = self._list(thorough=False)

    def list_thoroughly(self) -> None:
        """Also find the topics that begin late in a large file with no index."""
        if any(topic.estimated for topic in self.topics.values()):
            self.topics = self._list(thorough=True)

    def _list(self, *, thorough: bool) -> dict[str, Topic]:
        topics: dict[str, Topic] = {}
        for file in self._files:
            for name, part in file.topics(thorough=thorough).items():
                topic = topics.setdefault(name, Topic(part.type, part.definition))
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
        if data.startswith(_ZSTD_MAGIC):
            data = decompress(data, "zstd", MAX_FRAME_BYTES)
        return decode(data)
