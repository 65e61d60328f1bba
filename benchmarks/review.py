"""Times a review of a long recording, made by repeating a simulated pond's pings.

python benchmarks/review.py FOLDER [--minutes 60]
"""

from __future__ import annotations

import argparse
import random
import resource
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from inputs import RATE_HZ, looped_pond

from aqua_sensing.counting.job import count
from aqua_sensing.review import edits, views
from aqua_sensing.review.echogram import draw_echogram
from aqua_sensing.review.frames import is_fish
from aqua_sensing.review.session import Review

SCENE = ["sonar.beams=256", "sonar.samples=250", "fish.school_size=1"]


@contextmanager
def timed(what: str) -> Iterator[None]:
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    yield
    wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
    print(f"{what}: {wall_s:.2f} s, {cpu_s:.2f} s of CPU", flush=True)


def typical(what: str, frames: int, work: Callable[[int], object]) -> None:
    times_ms = []
    for frame in random.Random(0).sample(range(frames), 15):
        start_s = time.thread_time()
        work(frame)
        times_ms.append(1000 * (time.thread_time() - start_s))
    print(f"{what}: {statistics.median(times_ms):.0f} ms of CPU", flush=True)


def measure(review: Review) -> None:
    def echogram(first: int, last: int) -> None:
        with review.marks() as marks:
            draw_echogram(marks, first, last, None)

    def delete(number: int) -> None:
        rows = review.cache.frame(number).rows
        spot = edits.Spot(frame=number, at=rows["box"][is_fish(rows)][0, :2].tolist())
        review.edit(edits.Delete(kind="delete", fish=spot))
        views.state(review)

    frames = review.cache.count
    typical("Seeking, with ten frames", frames, lambda at: views.frames(review, at, moving=True))
    typical("Echogram of 400 frames", frames, lambda at: echogram(at, at + 400))
    typical("Echogram of all", frames, lambda _: echogram(0, frames))
    typical("Saving a correction", frames, delete)
    with timed("Corrected results"):
        review.finish()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=60)
    given = parser.parse_args()
    given.folder.mkdir(parents=True)
    log, results = given.folder / "pond.oculus", given.folder / "results"
    looped_pond(SCENE, round(60 * given.minutes * RATE_HZ), given.folder)
    with timed("aqua count"):
        print(count(log, results)["in_view"])
    with timed("Reading it all"), closing(Review(results)) as review:
        with timed("First frame"):
            while not review.cache.count:
                time.sleep(0.01)
            views.frames(review, 0, moving=False)
        review.finish()
    with timed("Opening it again"):
        review = Review(results)
        views.frames(review, 0, moving=False)
    with closing(review):
        measure(review)
    print(f"Cache: {(results / '.review/frames.sqlite').stat().st_size / 1e6:.0f} MB")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")


if __name__ == "__main__":
    main()
