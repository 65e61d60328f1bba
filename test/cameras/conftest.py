import csv
from itertools import islice

import pytest

from aqua_sensing.report.video import VideoWriter
from aqua_sensing.simulation.pond_camera import pond_pictures


@pytest.fixture(scope="session")
def pond():
    """Four seconds of three fish, at 10 frames a second."""
    return list(islice(pond_pictures(size=(216, 384), fps=10), 40))


@pytest.fixture(scope="session")
def film():
    def write(path, pictures, fps=10):
        path.parent.mkdir(parents=True, exist_ok=True)
        writer = VideoWriter(path)
        for number, picture in enumerate(pictures):
            writer.add(picture, number / fps)
        writer.close()
        return path

    return write


@pytest.fixture
def rows():
    return lambda path: list(csv.DictReader(path.read_text("utf-8").splitlines()))
