"""The seabed's angle is given outright, so that any sea and any error can be tried."""

from types import SimpleNamespace

import numpy as np
import pytest

from aqua_sensing.navigation.navigator import Navigator
from aqua_sensing.navigation.readings import Reading
from aqua_sensing.reef import clock
from aqua_sensing.reef.types import Seabed
from aqua_sensing.settings.site import Site


def sea(time_s):
    return np.sin(np.multiply.outer(time_s, (1.3, 1.57, 1.9, 2.2, 2.71)) + range(5)).sum(-1) / 2


def swell(time_s):
    return 1.5 * np.sin(time_s * 2 * np.pi / 5)


@pytest.fixture
def errors_s(monkeypatch):
    monkeypatch.setattr(clock, "find_seabed", lambda frame: frame.seabed)

    def errors_s(logged, seen):
        navigator, times = Navigator(Site()), np.arange(-200, 200, 0.2)
        pitches = zip(times, logged(times), strict=True)
        navigator.add(Reading("attitude", t, (0, pitch)) for t, pitch in pitches)
        times = np.arange(0, 40, 0.2)
        angles = np.radians(47 + seen(times) + np.random.default_rng(0).normal(0, 0.1, len(times)))
        frames = (
            SimpleNamespace(info=SimpleNamespace(time_s=t), seabed=Seabed(20, -angle))
            for t, angle in zip(times, angles, strict=True)
        )
        return clock.clock_errors_s([frames], navigator)

    return errors_s


@pytest.mark.parametrize("late_s", [0.6, -2, 18, -120])
def test_the_error_is_found(errors_s, late_s):
    assert errors_s(sea, lambda t: sea(t + late_s)) == pytest.approx([late_s], abs=0.11)


def test_a_regular_swell_leaves_the_error_open(errors_s):
    assert errors_s(swell, lambda t: swell(t + 1.5))[:2] == pytest.approx([1.5, -3.5], abs=0.11)


@pytest.mark.parametrize(
    ("logged", "seen"),
    [
        (sea, sea),
        (swell, swell),
        (swell, lambda t: -swell(t)),
        (sea, np.zeros_like),
        (np.zeros_like, sea),
    ],
    ids=["sea", "swell", "pitch of the other sign", "a stabilised sonar", "no pitch logged"],
)
def test_a_right_clock_is_left_alone(errors_s, logged, seen):
    assert errors_s(logged, seen) == []
