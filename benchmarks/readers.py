"""Times every reader on synthetic pings: `python benchmarks/readers.py [--large GB]`.

Reading is CPU time a ping with the file in the page cache, and the growth of peak memory from
the short file to the long one. `aqua info` is timed as a whole command. With --large it is
instead timed on files of that size, written one at a time to the temporary folder.
"""

import argparse
import json
import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

WRITERS = Path(__file__).parents[1] / "test" / "formats" / "writers.py"
READ = """
import re, sys, time
from aqua_sensing.formats.recording import open_recording
from aqua_sensing.settings.site import Sonar
frames = open_recording(sys.argv[1], Sonar(range_m=10)).frames()
next(frames)
start = time.process_time()
count = sum(1 for _ in frames)
peak_kb = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(1e3 * (time.process_time() - start) / count, int(peak_kb) / 1024)
"""
SHAPES = {"aris": (2000, 128), "didson-4": (512, 96)}
PING_SHAPE = (700, 512)
LARGE = ("oculus-log", "oculus-raw", "oculus-sqlite", "aris", "mcap-own", "mcap-killed", "db3")
LARGE += ("didson-4",)


def run(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def time_info(path):
    """Wall time, CPU time and the answer."""
    start, cpu = time.perf_counter(), sum(os.times()[2:4])
    info = json.loads(run("-m", "aqua_sensing.cli", "info", path, "--json"))
    return time.perf_counter() - start, sum(os.times()[2:4]) - cpu, info


def formats(w):
    def gained(path, echoes):
        gains = w.np.arange(1, len(echoes[0]) + 1)
        path.write_bytes(w.ping(echoes[0], version=2, width=2, gains=gains) * len(echoes))

    def killed(path, echoes):
        w.mcap(path, w.on_topic(w.own_ping, echoes), finished=False)

    def avi(path, echoes):
        fans = [w.fan_picture(echo, 29, (400, 774)) for echo in echoes[:4]]
        w.video(path, fans * (len(echoes) // 4))

    names = ("oculus-log", "oculus-raw", "oculus-sqlite", "aris", "didson-4")
    names += ("mcap-own", "mcap", "mcap-zstd", "db3")
    more = {"oculus-16-bit-gain": gained, "mcap-killed": killed, "avi": avi}
    return {name: w.POLAR[name] for name in names} | more


def usual(w, folder):
    print("| Format | ms a ping | MB more at 10 times the length | info, CPU s | wall s |")
    for name, write in formats(w).items():
        path, figures = folder / name, []
        for count in (40, 400):
            path.unlink(missing_ok=True)
            write(path, w.scenes(4, *SHAPES.get(name, PING_SHAPE)) * (count // 4))
            figures.append([float(word) for word in run("-c", READ, path).split()])
        (_, short_mb), (ms, long_mb) = figures
        wall_s, cpu_s = min(time_info(path)[:2] for _ in range(2))
        print(f"| {name} | {ms:.2f} | {long_mb - short_mb:.1f} | {cpu_s:.2f} | {wall_s:.2f} |")
        path.unlink()


def large(w, folder, gigabytes, names):
    print("| Format | Frames | Reported | info, CPU s | wall s | wall s, not cached |")
    for name in names or LARGE:
        path, (echo,) = folder / name, w.scenes(1, *SHAPES.get(name, PING_SHAPE))
        count = int(gigabytes * 1e9 / echo.size)
        formats(w)[name](path, [echo] * count)
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        (cold_s, *_), (wall_s, cpu_s, info) = time_info(path), time_info(path)
        reported = f"{'about ' * info['frames_estimated']}{info['frames']}"
        print(f"| {name} | {count} | {reported} | {cpu_s:.2f} | {wall_s:.2f} | {cold_s:.2f} |")
        path.unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=float, metavar="GB")
    parser.add_argument("--only", nargs="+", choices=LARGE, help="the formats for --large")
    options = parser.parse_args()
    writers = SimpleNamespace(**runpy.run_path(str(WRITERS)))
    with tempfile.TemporaryDirectory() as scratch:
        if options.large:
            large(writers, Path(scratch), options.large, options.only)
        else:
            usual(writers, Path(scratch))
