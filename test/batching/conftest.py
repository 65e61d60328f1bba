import shutil
import time
from contextlib import suppress

import psutil
import pytest

from aqua_sensing.formats.oculus.log import write_oculus_log
from aqua_sensing.simulation.presets import load_scene
from aqua_sensing.simulation.simulation import Simulation

NAMES = ["day_2.oculus", "day_10.oculus", "étang/=a.OCULUS"]
SCENE = ["sonar.beams=64", "sonar.samples=100", "plan.tiers=[0.8]", "plan.dwell_s=1.5"]


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("season")
    (folder / "étang").mkdir()
    for seed, name in enumerate(NAMES):
        frames = Simulation(load_scene("pond", SCENE), seed).frames()
        write_oculus_log(folder / name, (frame for frame, _ in frames))
    (folder / "notes.txt").write_text("calm")
    return folder


@pytest.fixture
def season(recordings, tmp_path):
    return shutil.copytree(recordings, tmp_path / "season")


@pytest.fixture
def kill_one():
    """Freezes the first worker that writes results, and kills it once another is at work too."""

    def writes(worker):
        with suppress(OSError, psutil.Error):
            return any(".unfinished-" in file.path for file in worker.open_files())

    def catch(workers, is_running):
        while not (busy := next(filter(writes, workers()), None)):
            assert is_running(), "the batch ended before two workers had shared it"
            time.sleep(0.005)
        return busy

    def kill(workers, is_running):
        (first := catch(workers, is_running)).suspend()
        try:
            catch(lambda: set(workers()) - {first}, is_running)
        finally:
            first.kill()

    return kill
