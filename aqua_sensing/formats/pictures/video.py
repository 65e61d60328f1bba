"""Video files, decoded by FFmpeg through PyAV."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.pictures.dates import Start, date_in
from aqua_sensing.formats.pictures.reader import (
    MAX_PICTURE_PIXELS,
    Picture,
    PictureRecording,
    check_picture_size,
)
from aqua_sensing.formats.polar import DamagedFrame
from aqua_sensing.formats.reader import Extent, Losses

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
}
_COUNTED_BYTES = 32 * 2**20
_SEEKS = 6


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
            kind = _container(file.read(1024))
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

    def _period_s(self, stream: VideoStream) -> float:
        if self.sonar and self.sonar.fps:
            return 1 / self.sonar.fps
        return 1 / float(stream.average_rate or stream.guessed_rate or self._assumed_fps())

    def _pictures(self, losses: Losses, *, grey: bool = False) -> Iterator[Picture]:
        with self._open() as (container, stream):
            period_s, pixels = self._period_s(stream), frame_converter(grey=grey)
            # An export often plays at another rate than the sonar pinged, so a given rate wins.
            stamped = not (self.sonar and self.sonar.fps)
            time_s, start_s = -period_s, None
            for frame in _decode(container, stream, losses):
                stamp_s = frame.time if stamped and frame.pts is not None else None
                start_s = stamp_s if start_s is None else start_s
                if stamp_s is not None and start_s is not None and stamp_s - start_s > time_s:
                    time_s = stamp_s - start_s
                else:
                    time_s += period_s
                yield time_s, pixels(frame)

    def _samples(self) -> Iterable[Pixels]:
        import av

        yield from super()._samples()
        pixels = frame_converter(grey=False)
        # The opening seconds may be blank, or hold too few echoes to show a faint fan's reach.
        with self._open() as (container, stream), suppress(av.FFmpegError):
            for part in range(1, _SEEKS + 1 if container.duration else 0):
                container.seek((container.duration or 0) * part // (_SEEKS + 1))
                yield from map(pixels, islice(_decode(container, stream, Losses()), 1))

    def _extent(self, losses: Losses) -> Extent:
        with self._open() as (container, stream):
            period_s, stated_s = self._period_s(stream), _stated_duration_s(container, stream)
            if self.path.stat().st_size > _COUNTED_BYTES and stated_s:
                frames = stream.frames or round(stated_s * float(stream.guessed_rate or 1))
                return Extent(frames, (frames - 1) * period_s, estimated=not stream.frames)
            stamps = [_stamp_s(packet) for packet in _packets(container, stream, losses)]
            span_s = max(stamps) - min(stamps)
            if not span_s or (self.sonar and self.sonar.fps):
                span_s = (len(stamps) - 1) * period_s
            return Extent(len(stamps), span_s)


def frame_converter(*, grey: bool) -> Callable[[VideoFrame], Pixels]:
    from av.video.reformatter import VideoReformatter

    # Setting one up takes longer than converting a frame.
    reformatter = VideoReformatter()

    def convert(frame: VideoFrame) -> Pixels:
        stored = frame.format.name
        if stored.startswith("gray"):
            wanted = "gray" if stored == "gray" else "gray16le"
        else:
            wanted = "gray" if grey else "bgr24"
        return reformatter.reformat(frame, format=wanted).to_ndarray()

    return convert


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
