"""Opens a recording of any format, told by its content and never by its name."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.bag.reader import Bag
from aqua_sensing.formats.oculus.database import OculusDatabase
from aqua_sensing.formats.oculus.log import OculusLog
from aqua_sensing.formats.oculus.stream import OculusStream
from aqua_sensing.formats.pictures.images import Images
from aqua_sensing.formats.pictures.reader import PictureRecording
from aqua_sensing.formats.pictures.video import Video
from aqua_sensing.formats.reader import HEAD_BYTES, Recording, RecordingInfo
from aqua_sensing.formats.sound_metrics.aris import Aris
from aqua_sensing.formats.sound_metrics.didson import Didson

if TYPE_CHECKING:
    from aqua_sensing.settings.site import Sonar

__all__ = ["Recording", "RecordingInfo", "is_recording", "open_pictures", "open_recording"]

# The first that recognises a file reads it, so formats with a signature come first.
FORMATS: tuple[type[Recording], ...] = (
    OculusLog,
    Aris,
    Didson,
    Bag,
    OculusDatabase,
    Video,
    Images,
    OculusStream,
)


def open_recording(
    path: str | Path, sonar: Sonar | None = None, topic: str | None = None
) -> Recording:
    """`sonar` gives what videos and images do not store; `topic` chooses within a bag."""
    path = Path(path)
    try:
        head = _head(path)
        for reader in FORMATS:
            if reader.recognises(path, head):
                return reader(path, sonar, topic)
    except OSError as error:
        raise FileError(path, error.strerror or str(error)) from None
    if path.is_dir():
        raise FileError(
            path, "holds neither images nor a ROS 2 bag; name one recording, or use 'aqua batch'"
        )
    if path.suffix.lower() == ".dat":
        raise FileError(
            path,
            "cannot be read. If it is from a Hanjie sonar: their DAT format is not public. "
            "Export the recording as a video in the sonar's own software, and open that with "
            "--range-m and --fov-deg",
        )
    raise FileError(
        path,
        "is not a recording in a known format (Oculus log or raw stream, ARIS, DIDSON, "
        "ROS 2 bag, video or images)",
    )


def is_recording(path: str | Path) -> bool:
    """By the first bytes alone, so reading it may still fail."""
    try:
        open_recording(path)
    except FileError:
        return False
    return True


def open_pictures(
    path: str | Path, fps: float | None = None, topic: str | None = None
) -> PictureRecording:
    """A camera's video, images or image topic. `fps` overrides or supplies the frame rate."""
    from aqua_sensing.core.settings import validate
    from aqua_sensing.settings.site import Sonar

    recording = open_recording(path, validate(Sonar, {"fps": fps}, "--fps"), topic)
    if not isinstance(recording, PictureRecording):
        raise FileError(path, "holds sonar pings, not pictures")
    return recording.as_pictures()


def _head(path: Path) -> bytes:
    if path.is_dir():
        return b""
    if path.exists() and not path.is_file():
        raise FileError(path, "is a pipe or a device; save the recording to a file first")
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise FileError(path, "is empty")
    return head
