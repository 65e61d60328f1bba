"""Writes an indexed and compressed rosbag2 MCAP that can be read however the writing ends.

A crash loses only the chunk in progress, which `sync` ends.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import yaml
from mcap.writer import CompressionType, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from aqua_sensing.core.errors import FileError

_FILE = "bag_0.mcap"


class BagWriter:
    """`definitions` is the folder of our .msg files, which the bag embeds."""

    def __init__(self, folder: Path, definitions: Path) -> None:
        self._types = get_typestore(Stores.ROS2_JAZZY)
        for path in definitions.glob("*.msg"):
            name = f"aqua_sensing/msg/{path.stem}"
            self._types.register(get_types_from_msg(path.read_text(encoding="utf-8"), name))
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            raise FileError(folder, "is already there: choose another out:=") from None
        self._folder = folder
        self._file = (folder / _FILE).open("xb")
        self._writer = Writer(self._file, compression=CompressionType.ZSTD)
        self._writer.start(profile="ros2", library="aqua_sensing")
        self._topics: dict[int, dict[str, Any]] = {}
        self._times_ns: tuple[int, int] | None = None

    def add_topic(self, name: str, typename: str, *, depth: int = 10, latched: bool = False) -> int:
        definition, _ = self._types.generate_msgdef(typename, ros_version=2)
        digest, qos = self._types.hash_rihs01(typename), [_qos(depth, latched)]
        schema = self._writer.register_schema(typename, "ros2msg", definition.encode())
        about = {"offered_qos_profiles": yaml.safe_dump(qos), "topic_type_hash": digest}
        channel = self._writer.register_channel(name, "cdr", schema, about)
        self._topics[channel] = {
            "topic_metadata": {
                "name": name,
                "type": typename,
                "serialization_format": "cdr",
                "offered_qos_profiles": qos,
                "type_description_hash": digest,
            },
            "message_count": 0,
        }
        return channel

    def write(self, channel: int, time_ns: int, data: bytes) -> None:
        # A file that lacks its index is played in its stored order, so times may not go back.
        first_ns, last_ns = self._times_ns or (time_ns, time_ns)
        time_ns = max(time_ns, last_ns)
        self._writer.add_message(channel, time_ns, data, time_ns)
        self._times_ns = (first_ns, time_ns)
        self._topics[channel]["message_count"] += 1

    def sync(self) -> None:
        """Once this returns, what was written outlives a power cut."""
        self._writer.flush()  # type: ignore[no-untyped-call]
        os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file:
            metadata = self._metadata()
            self._writer.add_metadata("rosbag2", {"serialized_metadata": yaml.safe_dump(metadata)})
            self._writer.finish()  # type: ignore[no-untyped-call]
            self._file.flush()
            os.fsync(self._file.fileno())
        staged = self._folder / ".metadata.yaml"
        staged.write_text(yaml.safe_dump({"rosbag2_bagfile_information": metadata}))
        staged.replace(self._folder / "metadata.yaml")

    def abandon(self) -> None:
        """After a failed write: a footer behind half a record would hide the cut."""
        self._file.raw.close()

    def discard(self) -> None:
        """Remove a bag that holds nothing worth keeping."""
        self.abandon()
        (self._folder / _FILE).unlink()
        self._folder.rmdir()

    def _metadata(self) -> dict[str, Any]:
        first_ns, last_ns = self._times_ns or (0, 0)

        def extent() -> dict[str, Any]:
            return {
                "starting_time": {"nanoseconds_since_epoch": first_ns},
                "duration": {"nanoseconds": last_ns - first_ns},
                "message_count": sum(topic["message_count"] for topic in self._topics.values()),
            }

        return extent() | {
            "version": 9,
            "storage_identifier": "mcap",
            "ros_distro": "jazzy",
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [_FILE],
            "files": [extent() | {"path": _FILE}],
            "topics_with_message_count": list(self._topics.values()),
            "custom_data": None,
        }


def _qos(depth: int, latched: bool) -> dict[str, Any]:
    return {
        "history": "keep_last",
        "depth": depth,
        "reliability": "reliable",
        "durability": "transient_local" if latched else "volatile",
        "deadline": {"sec": 0, "nsec": 0},
        "lifespan": {"sec": 0, "nsec": 0},
        "liveliness": "automatic",
        "liveliness_lease_duration": {"sec": 0, "nsec": 0},
        "avoid_ros_namespace_conventions": False,
    }
