"""Times `aqua camera` on 720p H.264, decoding included: `python benchmarks/camera.py [VIDEO]`.

Without a video it films the simulated pond. `--hours N` instead feeds N hours of small pictures
through the job as fast as it goes, and prints the memory as it runs.
"""

from __future__ import annotations

import argparse
import resource
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import av

import aqua_sensing
from aqua_sensing.simulation.pond_camera import pond_pictures

FRAMES, FPS, MEGABITS = 600, 30, 4


def film(path: Path, size: tuple[int, int], frames: int) -> Path:
    """A short loop, repeated without encoding it again."""
    loop = path.with_name("loop.mp4")
    with av.open(loop, "w") as video:
        stream = video.add_stream("h264", FPS, options={"preset": "veryfast", "bf": "0"})
        (stream.height, stream.width), stream.bit_rate = size, MEGABITS * 10**6
        for picture in islice(pond_pictures(fish=6, size=size, fps=FPS), 3 * FPS):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        video.mux(stream.encode())
    with av.open(loop) as source, av.open(path, "w") as video:
        stream = video.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux() if packet.size]
        for number, packet in enumerate(islice(cycle(packets), frames)):
            copy = av.Packet(bytes(packet))
            copy.stream, copy.time_base = stream, packet.time_base
            copy.pts = copy.dts = round(number / FPS / packet.time_base)
            copy.is_keyframe = packet.is_keyframe
            video.mux(copy)
    return path


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", nargs="?", type=Path)
    parser.add_argument("--model", default="camera-fish")
    parser.add_argument("--hours", type=float)
    given = parser.parse_args()
    settings = aqua_sensing.Settings.model_validate({"detection": {"model": given.model}})

    def show_memory(done: int, total: int | None) -> None:
        if given.hours and total and done % (total // 10) == 0:
            print(f"{done / FPS / 60:6.1f} min of video: {peak_mb():.0f} MB")

    with tempfile.TemporaryDirectory() as scratch:
        size, frames = (720, 1280), FRAMES
        if given.hours:
            size, frames = (216, 384), round(given.hours * 3600 * FPS)
        video = given.video or film(Path(scratch, "pond.mp4"), size, frames)
        began, cpu = time.perf_counter(), time.process_time()
        summary = aqua_sensing.camera(
            video, Path(scratch, "out"), settings=settings, progress=show_memory
        )
        seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    frames = summary["frames"]
    print(
        f"{frames / seconds:.1f} frames/s over {frames:,} frames, {summary['usable_frames']:,} of "
        f"them detected; {1000 * cpu / frames:.1f} ms of CPU a frame; {peak_mb():.0f} MB at most"
    )


if __name__ == "__main__":
    main()
