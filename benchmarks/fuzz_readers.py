"""Damages files of every format at random: `python benchmarks/fuzz_readers.py [--cases N]`.

A case passes if it gives sound frames or one of our own errors, within a few seconds and a fixed
address space. Each failure is printed with the seed that repeats it.
"""

import argparse
import logging
import resource
import runpy
import signal
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.recording import open_recording
from aqua_sensing.settings.site import Sonar

WRITERS = Path(__file__).parents[1] / "test" / "formats" / "writers.py"
CPU_LIMIT_S = 5
ADDRESS_SPACE_BYTES = 3 * 2**30
FRAMES = 5
# A picture case costs this many polar ones.
PICTURE_COST = 5


class Hang(BaseException):
    pass


def hang(*_):
    raise Hang


def read(path):
    recording = open_recording(path, Sonar(range_m=3, fov_deg=60))
    assert recording.info().duration_s >= 0
    count = 0
    for frame in recording.frames():
        fan = frame.info.geometry
        assert frame.echo.shape == (fan.samples, fan.beams)
        assert np.isfinite(frame.echo).all()
        assert 0 < fan.area_m2 < 1e8
        count += 1
    return count


def outcome(path, case):
    signal.setitimer(signal.ITIMER_PROF, CPU_LIMIT_S)
    try:
        return "every frame" if read(path) >= FRAMES else "some frames"
    except FileError:
        return "clear error"
    except (Exception, Hang):
        print(case, traceback.format_exc(limit=-3), sep="\n")
        return "FAILED"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def fuzz(w, folder, seeds, kinds):
    total = Counter()
    for kind, write in (w.POLAR | w.PICTURED).items():
        if kinds and kind not in kinds:
            continue
        path = folder / kind
        write(path, w.scenes(FRAMES, samples=24))
        victim = min(path.iterdir()) if path.is_dir() else path
        whole, outcomes = victim.read_bytes(), Counter()
        for seed in seeds[:: PICTURE_COST if kind in w.PICTURED else 1]:
            victim.write_bytes(w.mutate(whole, np.random.default_rng(seed)))
            outcomes[outcome(path, f"--only {kind} --seed {seed} --cases 1")] += 1
        print(kind, dict(outcomes), flush=True)
        total += outcomes
    return total


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1000, help="for each polar format")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", metavar="FORMAT")
    options = parser.parse_args()
    writers = SimpleNamespace(**runpy.run_path(str(WRITERS)))
    logging.disable()
    warnings.simplefilter("error", RuntimeWarning)
    signal.signal(signal.SIGPROF, hang)
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE_BYTES, ADDRESS_SPACE_BYTES))
    with tempfile.TemporaryDirectory() as scratch:
        cases = range(options.seed, options.seed + options.cases)
        results = fuzz(writers, Path(scratch), cases, options.only)
    print(f"{results.total()} cases: {dict(results)}")
    sys.exit(results["FAILED"] > 0)
