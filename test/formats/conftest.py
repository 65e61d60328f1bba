import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

WRITERS = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("writers.py"))))


def pytest_generate_tests(metafunc):
    kinds = {"polar_kind": WRITERS.POLAR, "any_kind": WRITERS.POLAR | WRITERS.PICTURED}
    for name in kinds.keys() & metafunc.fixturenames:
        metafunc.parametrize(name, list(kinds[name]))


@pytest.fixture(scope="session")
def w():
    """The writers of every format."""
    return WRITERS


@pytest.fixture
def path(tmp_path):
    """A name that says nothing of the format, and that URIs and shells would trip over."""
    return tmp_path / "étang 1 #2 50%?.BIN"


@pytest.fixture(scope="session")
def target():
    """Finds a frame's bright spot, as x and y in metres."""

    def find(frame):
        echo, fan = frame.echo.astype(float), frame.info.geometry
        rows, columns = np.nonzero(echo > (echo.max() + np.median(echo)) / 2)
        distance, bearing = fan.ranges_m[rows].mean(), fan.bearings_rad[columns].mean()
        return distance * np.cos(bearing), distance * np.sin(bearing)

    return find
