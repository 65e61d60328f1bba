"""A vessel sails east at 2 m/s for a minute, and one instrument fails for part of it."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.navigation import health
from aqua_sensing.navigation.local_frame import LocalFrame
from aqua_sensing.navigation.navigator import Navigator
from aqua_sensing.navigation.nmea_log import NmeaLog, NmeaStream
from aqua_sensing.navigation.readings import Reading, direction
from aqua_sensing.navigation.stage import NavigationStage
from aqua_sensing.settings.site import Site

HOME = LocalFrame(10.0, 10.0)
SITE = Site(vessel={"origin": {"latitude": 10, "longitude": 10}})


def epoch(second, east=None, north=0.0, hdop=0.9, heading=90.0, knots=3.9, digits=5):
    place = HOME.to_degrees(2 * second if east is None else east, north)
    latitude, longitude = (f"{(each - 10) * 60 % 60:0{digits + 3}.{digits}f}" for each in place)
    latitude = "00.000" if abs(north) < 0.1 else latitude
    at, clock = f"10{latitude},N,010{longitude},E", f"12{second // 60:02}{second % 60:02}"
    rmc = f"$GPRMC,{clock},A,{at},{knots},90,010127,,\n" if knots is not None else ""
    return f"$GPGGA,{clock},{at},1,9,{hdop},5,M,30,M,,\n{rmc}$HEHDT,{heading},T\n"


def sail(changes, *, live=False):
    navigator, stream = Navigator(SITE, live=live), NmeaStream()
    epochs = [list(stream.readings(epoch(t, **changes(t)), t)) for t in range(61)]
    stage, frames = NavigationStage(navigator), []
    navigator.add([] if live else [reading for each in epochs for reading in each])
    for second, readings in enumerate(epochs):
        navigator.add(readings if live else [])
        frames += stage.step(SonarFrame(FrameInfo(second - 0.5, None), None)) if second else []
    poses = {f.info.time_s: f.info.placement.pose for f in frames + stage.flush()}
    return {time_s: pose for time_s, pose in poses.items() if pose}, " ".join(navigator.notes)


@pytest.mark.parametrize(
    ("fault", "cause", "live"),
    [
        ({"east": 40}, health.STUCK_FIX, False),
        ({"east": 40}, health.STUCK_FIX, True),
        ({"east": 40, "knots": None}, health.STUCK_FIX, False),
        ({"east": 40, "knots": 0}, health.STUCK_FIX, False),
        ({"north": 8, "hdop": 25}, health.POOR_FIX, False),
        ({"north": 8, "hdop": 25}, health.POOR_FIX, True),
        ({"north": 20}, health.JUMPED_FIX, False),
        ({"north": 20}, health.JUMPED_FIX, True),
    ],
)
def test_a_failed_fix_gives_no_position_and_is_named(fault, cause, live):
    poses, notes = sail(lambda t: fault if 20 <= t < 40 else {}, live=live)
    assert cause in notes and {10.5, 18.5, 41.5, 59.5} <= poses.keys()
    # Live, a fix is only known to be stuck once the vessel has left it behind.
    worst_m = 5 if live and cause == health.STUCK_FIX else 0.1
    assert max(math.hypot(pose.x_m - 2 * t, pose.y_m) for t, pose in poses.items()) < worst_m


def test_a_fix_that_is_stuck_throughout_or_jumps_for_good_places_nothing():
    assert not sail(lambda t: {"east": 0})[0]
    assert not sail(lambda t: {"north": 40 * (t > 30)})[0]
    assert min(sail(lambda t: {"north": 40 * (t < 3)})[0]) == 3.5


@pytest.mark.parametrize("live", [False, True])
def test_the_course_replaces_a_stuck_heading(live):
    poses, notes = sail(lambda t: {"heading": 270}, live=live)
    assert health.STUCK_HEADING in notes
    assert all(abs(pose.yaw_rad) < 0.01 for t, pose in poses.items() if t > 15 * live)


def test_a_frozen_imu_is_a_stuck_heading():
    navigator, stream = Navigator(SITE), NmeaStream()
    north = tuple(Rotation.from_euler("z", 90, degrees=True).as_quat())
    for t in range(30):
        navigator.add(stream.readings(epoch(t, heading=""), t))
        navigator.add([Reading("imu", t, north)])
    assert navigator.pose_at(9).yaw_rad == pytest.approx(0, abs=0.01)
    assert navigator.fault == health.STUCK_HEADING


def test_odometry_exposes_a_stuck_fix_and_carries_on():
    navigator = Navigator(Site())
    for t in range(60):
        latitude, longitude = HOME.to_degrees(2 * min(t, 30), 0)
        moved = Reading("transform", t, (2 * t, 0, 0, 0, 0, 0, 1), "odom", 1, "base_link", "odom")
        navigator.add([Reading("fix", t, (latitude, *direction(longitude))), moved])
    assert navigator.pose_at(50).x_m == pytest.approx(100, abs=0.1)


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(
    "healthy",
    [
        lambda t: {"digits": 3},
        lambda t: {"heading": 110},
        lambda t: {"heading": 180 + t % 2},
        lambda t: {"east": 2 * (t - np.clip(t - 20, 0, 20)), "knots": 3.9 * (not 20 < t <= 40)},
        lambda t: {"east": 2 * t + 9 + np.random.default_rng(t).normal(0, 2), "hdop": 4},
    ],
    ids=["coarse", "cross current", "moving sideways", "stopping", "noisy"],
)
def test_healthy_navigation_is_left_alone(healthy, live):
    poses, notes = sail(healthy, live=live)
    assert (len(poses), notes) == (60, "")


def test_the_error_grows_with_the_hdop_or_as_the_receiver_states():
    navigator, stream = Navigator(SITE), NmeaStream()
    for t, hdop in enumerate((0.7, 4)):
        navigator.add(stream.readings(epoch(t, hdop=hdop), t))
    for t, error_m in ((20, 3.0), (30, 40.0)):
        navigator.add([Reading("fix", t, (10, *direction(10)), "/fix")])
        navigator.add([Reading("fix_error", t, (error_m,), "/fix")])
    assert [navigator.fix_error_m(t, 0.5) for t in (0, 1, 20)] == pytest.approx([0.5, 2, 3], 0.01)
    assert (navigator.pose_at(30), navigator.fault) == (None, health.POOR_FIX)


@pytest.mark.parametrize("name", ["gofree-merrimac.log", "gps.log"])
def test_real_logs_are_healthy(shared_data, name):
    navigator = Navigator(Site())
    navigator.add(NmeaLog(shared_data / "nmea-logs" / name).readings())
    seconds = np.arange(*navigator.span_s)
    assert not any(navigator.sources.fault(each, t) for each in navigator.sources for t in seconds)
