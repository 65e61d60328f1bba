"""Video files, decoded by FFmpeg through PyAV."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.pictures.dates import Start, date_in
from aqua_sensing.formats.pictures.reader import (
    MAX_PICTURE_PIXELS,
    SAMPLED_FROM_RECORDING,
    Picture,
    PictureRecording,
    check_picture_size,
    spread_over,
)
from aqua_sensing.formats.polar import DamagedFrame
from aqua_sensing.formats.reader import HEAD_BYTES, Extent, Losses

if TYPE_CHECKING:
    from av import Packet, VideoFrame, VideoStream
    from av.container import InputContainer

# Left to guess, FFmpeg would show a text file as a video, and follow a playlist to the network.
_CONTAINERS = {
    "avi": rb"RIFF....AVI",
    "mov": rb"....(?:ftyp|moov|mdat|wide)",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "asf": rb"\x30\x26\xb2\x75",
    "mpeg": rb"\0\0\x01\xba",
    "mpegts": rb"(?:G.{187}){4}|(?:....G.{187}){4}",
    "flv": rb"FLV\x01",
    "gif": rb"GIF8[79]a",
    # Bare streams, as small cameras write them. One that was split may begin at any frame.
    "hevc": rb"(?=\0\0\0?\x01).*?\0\0\x01\x40\x01\x0c",
    "h264": rb"(?=\0\0\0?\x01).*?\0\0\x01[\x27\x47\x67]",
    # JPEG after JPEG. A photograph, with Exif or MPF data, may also have a second one appended.
    "mjpeg": rb"\xff\xd8\xff(?!\xe1|.*MPF\0).*?\xff\xd9\xff\xd8\xff",
}
_UNSTAMPED = ("h264", "hevc", "mjpeg")
_COUNTED_BYTES = 32 * 2**20
# Up to this many frames are all decoded to sample them. A longer video is sampled by seeking.
_DECODED_FRAMES = 400


def _container(head: bytes) -> str | None:
    return next((name for name, start in _CONTAINERS.items() if re.match(start, head, re.S)), None)


class Video(PictureRecording):
    format = "video"

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return _container(head) is not None

    @contextmanager
    def _open(self) -> Iterator[tuple[InputContainer, VideoStream]]:
        import av

        with self.path.open("rb") as file:
            kind = _container(file.read(HEAD_BYTES))
        limit = {"max_pixels": str(MAX_PICTURE_PIXELS)}
        try:
            container = av.open(
                f"file:{self.path}", format=kind, options=limit, metadata_errors="replace"
            )
        except av.FFmpegError:
            cause = "; an MP4 or MOV that was cut off has no index" if kind == "mov" else ""
            raise FileError(self.path, f"is a damaged video that cannot be opened{cause}") from None
        with container:
            stream = next(iter(container.streams.video), None)
            if stream is None or stream.codec_context is None:
                raise FileError(self.path, "holds no video that FFmpeg can decode")
            try:
                check_picture_size(stream.width, stream.height)
            except DamagedFrame as error:
                raise FileError(self.path, str(error)) from None
            stream.codec_context.options = limit
            yield container, stream

    def start(self) -> Start | None:
        named = super().start()
        if named and named.timed:
            return named
        with self._open() as (container, _):
            stored = date_in(container.metadata.get("creation_time", ""))
        return named or stored

    def _fps(self, stream: VideoStream) -> float:
        if self.sonar and self.sonar.fps:
            return self.sonar.fps
        if stream.container.format.name in _UNSTAMPED:
            # FFmpeg makes up 25 frames a second where the stream itself states no rate.
            stated = stream.name != "mjpeg" and stream.codec_context.framerate
            return float(stated or self._assumed_fps())
        return float(stream.average_rate or stream.guessed_rate or self._assumed_fps())

    def _uses_stamps(self, container: InputContainer) -> bool:
        """An export often plays at another rate than the sonar pinged, so a given rate wins."""
        return not (self.sonar and self.sonar.fps) and container.format.name not in _UNSTAMPED

    def _pictures(self, losses: Losses) -> Iterator[Picture]:
        with self._open() as (container, stream):
            fps, pixels = self._fps(stream), frame_converter()
            stamped = self._uses_stamps(container)
            time_s, start_s = -1 / fps, None
            for index, frame in enumerate(_decode(container, stream, losses)):
                stamp_s = frame.time if stamped and frame.pts is not None else None
                start_s = stamp_s if start_s is None else start_s
                if stamp_s is not None and start_s is not None and stamp_s - start_s > time_s:
                    time_s = stamp_s - start_s
                else:
                    time_s = time_s + 1 / fps if stamped else index / fps
                yield time_s, pixels(frame)

    def _samples(self) -> Iterable[Pixels]:
        import av

        yield next(self._good_pictures(Losses()))[1]
        frames, pixels = self._extent(Losses()).frames, frame_converter()
        with self._open() as (container, stream), suppress(av.FFmpegError):
            seeking = frames > _DECODED_FRAMES and container.duration
            # Seeking fails in some files, so the opening frames are always among the sample.
            opening = SAMPLED_FROM_RECORDING if seeking else min(frames, _DECODED_FRAMES)
            wanted = set(range(4, opening, 4)) if seeking else spread_over(opening) - {0}
            for index, frame in enumerate(islice(_decode(container, stream, Losses()), opening)):
                if index in wanted:
                    yield pixels(frame)
            for part in range(1, SAMPLED_FROM_RECORDING if seeking else 0):
                container.seek((container.duration or 0) * part // SAMPLED_FROM_RECORDING)
                yield from map(pixels, islice(_decode(container, stream, Losses()), 1))

    def _extent(self, losses: Losses) -> Extent:
        with self._open() as (container, stream):
            period_s, stated_s = 1 / self._fps(stream), _stated_duration_s(container, stream)
            if self.path.stat().st_size > _COUNTED_BYTES and stated_s:
                frames = stream.frames or round(stated_s * float(stream.guessed_rate or 1))
                return Extent(frames, (frames - 1) * period_s, estimated=not stream.frames)
            # A trimmed video keeps packets that are decoded but never shown.
            packets = _packets(container, stream, losses)
            stamps = [_stamp_s(packet) for packet in packets if not packet.is_discard]
            span_s = max(stamps, default=0) - min(stamps, default=0)
            if not span_s or not self._uses_stamps(container):
                span_s = (len(stamps) - 1) * period_s
            return Extent(len(stamps), span_s)


def frame_converter() -> Callable[[VideoFrame], Pixels]:
    """Gives the frames of one stream as a player shows them."""
    from av.video.reformatter import VideoReformatter

    # Setting one up takes longer than converting a frame.
    reformatter = VideoReformatter()
    matrix: tuple[int, ...] = ()

    def convert(frame: VideoFrame) -> Pixels:
        nonlocal matrix
        matrix = matrix or _display_matrix(frame)
        stored = frame.format.name
        wanted = "gray" if stored == "gray" else "gray16le" if "gray" in stored else "bgr24"
        # Waking its threads would cost more than the conversion.
        converted = reformatter.reformat(frame, format=wanted, threads=1)
        return _as_displayed(converted.to_ndarray(), *matrix)

    return convert


def _display_matrix(frame: VideoFrame) -> tuple[int, ...]:
    """A camera held another way up stores its pictures as they were, with this to turn them."""
    stored = frame.side_data.get("DISPLAYMATRIX")
    return struct.unpack_from("=2i4x2i", bytes(stored)) if stored else (1, 0, 0, 1)


def _as_displayed(picture: Pixels, a: int, b: int, c: int, d: int) -> Pixels:
    """The stored pixel (p, q) is shown at (a p + c q, b p + d q), to the nearest right angle."""
    if abs(b) > abs(a):
        picture, a, d = picture.swapaxes(0, 1), c, b
    return np.ascontiguousarray(picture[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])


def _stamp_s(packet: Packet[VideoStream]) -> float:
    ticks = packet.dts if packet.pts is None else packet.pts
    return float((ticks or 0) * (packet.time_base or 0))


def _stated_duration_s(container: InputContainer, stream: VideoStream) -> float:
    if stream.frames and stream.average_rate:
        return float(stream.frames / stream.average_rate)
    return (container.duration or 0) / 1e6


def _packets(
    container: InputContainer, stream: VideoStream, losses: Losses
) -> Iterator[Packet[VideoStream]]:
    import av

    count, partial, first_s, last_s = 0, 0, float("inf"), 0.0
    try:
        for packet in container.demux(stream):
            if packet.is_corrupt:
                partial += 1
            elif packet.size:
                losses.add("part of it is missing", partial)
                count, partial = count + 1, 0
                first_s, last_s = min(first_s, _stamp_s(packet)), max(last_s, _stamp_s(packet))
                yield packet
    except (av.FFmpegError, IndexError):  # PyAV's IndexError: damage that reads as a new stream
        losses.cut = True
    missing_s = _stated_duration_s(container, stream) - (last_s - first_s)
    slack_s = 1.5 / float(stream.average_rate or 1)
    if stream.frames:
        # An AVI also counts the frames that its writer dropped.
        short = count < stream.frames and missing_s > slack_s
    else:
        short = len(container.streams) == 1 and missing_s > 2 * slack_s + first_s
    losses.cut |= short or partial > 0


def _decode(container: InputContainer, stream: VideoStream, losses: Losses) -> Iterator[VideoFrame]:
    import av

    for packet in _packets(container, stream, losses):
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            losses.add("it cannot be decoded")
        else:
            yield from frames
    with suppress(av.FFmpegError):
        for frame in stream.decode(None):
            frame.time_base = stream.time_base
            yield frame
