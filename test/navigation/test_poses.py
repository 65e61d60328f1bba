"""A point of the fan, pushed through every kind of navigation, lands where scipy puts it."""

import math
from types import SimpleNamespace as Message

import numpy as np
import pytest
from pyproj import Transformer
from scipy.spatial.transform import Rotation

from aqua_sensing.core.context import FrameInfo, Pose
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.formats.bag.message_types import IMU, NAV_SAT_FIX, ODOMETRY, TF_MESSAGE
from aqua_sensing.navigation import rigid
from aqua_sensing.navigation.local_frame import LocalFrame
from aqua_sensing.navigation.navigator import Navigator
from aqua_sensing.navigation.readings import Reading, direction
from aqua_sensing.navigation.ros import MessageReader
from aqua_sensing.navigation.stage import NavigationStage
from aqua_sensing.settings.site import Site

HOME = LocalFrame(-41.3, 179.9999)
AT_HOME = {"latitude": HOME.latitude, "longitude": HOME.longitude}
LEVEL = Rotation.identity()


def navigator(frame="", **vessel):
    return Navigator(Site(vessel=vessel), frame)


def fix(time_s, east=0.0, north=0.0, source="", rank=0):
    latitude, longitude = HOME.to_degrees(east, north)
    return Reading("fix", time_s, (latitude, *direction(longitude)), source, rank)


def angle(kind, time_s, degrees):
    return Reading(kind, time_s, direction(degrees))


def compass(pose):
    """The bearing of the middle beam."""
    return (90 - math.degrees(pose.yaw_rad)) % 360


def from_home(nav, pose):
    return [*HOME.to_metres(*nav.origin.to_degrees(pose.x_m, pose.y_m)), pose.z_m]


def header(time_s, frame):
    return Message(stamp=Message(sec=time_s, nanosec=0), frame_id=frame)


def named(values):
    return Message(**dict(zip("xyzw", map(float, values), strict=False)))


def send(nav, topic, kind, **fields):
    nav.add(MessageReader(topic, kind).readings(Message(**fields), 0.0))


def send_tf(nav, topic, time_s, parent, child, place, turn):
    transform = Message(translation=named(place), rotation=named(turn.as_quat()))
    edge = Message(header=header(time_s, parent), child_frame_id=child, transform=transform)
    send(nav, topic, TF_MESSAGE, transforms=[edge])


def send_fix(nav, time_s, place, status=0, error_m=0.0):
    latitude, longitude = HOME.to_degrees(*place[:2])
    where = {"latitude": latitude, "longitude": longitude, "altitude": 47.0}
    where |= {"position_covariance": [error_m**2] * 9, "position_covariance_type": 2}
    send(
        nav,
        "/fix",
        NAV_SAT_FIX,
        header=header(time_s, "gps"),
        status=Message(status=status),
        **where,
    )


def send_imu(nav, time_s, turn, variance=0.1):
    facts = {"orientation": named(turn.as_quat()), "orientation_covariance": [variance]}
    send(nav, "/imu", IMU, header=header(time_s, "imu"), **facts)


def send_odometry(nav, time_s, place, turn, parent="odom", child="base_link"):
    pose = Message(pose=Message(position=named(place), orientation=named(turn.as_quat())))
    send(nav, "/odom", ODOMETRY, header=header(time_s, parent), child_frame_id=child, pose=pose)


@pytest.mark.parametrize("seed", range(20))
def test_rigid_motions_agree_with_scipy(seed):
    angles = np.random.default_rng(seed).uniform(-3, 3, 3)
    angles[1] = angles[1] if seed else math.pi / 2
    turn, motion = Rotation.from_euler("xyz", angles), rigid.from_pose(Pose(1, 2, 3, *angles))
    assert motion[:3, :3] == pytest.approx(turn.as_matrix())
    assert rigid.from_quaternion([1, 2, 3, *2 * turn.as_quat()]) == pytest.approx(motion)
    assert rigid.from_pose(rigid.to_pose(motion)) == pytest.approx(motion)


def test_the_local_frame_is_east_north_up():
    origin = f"+lat_0={HOME.latitude} +lon_0={HOME.longitude} +ellps=WGS84"
    enu = Transformer.from_pipeline(
        f"+proj=pipeline +step +proj=cart +step +proj=topocentric {origin}"
    )
    for east, north in np.random.default_rng(0).uniform(-2000, 2000, (20, 2)):
        latitude, longitude = HOME.to_degrees(east, north)
        assert enu.transform(longitude, latitude, 0)[:2] == pytest.approx((east, north), abs=0.01)
        assert HOME.to_metres(latitude, longitude) == pytest.approx((east, north), abs=1e-6)


def test_mounting_from_the_site():
    nav = navigator(forward_m=3, starboard_m=1, draft_m=0.5, clock_offset_s=-3600, origin=AT_HOME)
    nav.add([fix(0), fix(1, 2), angle("heading", 0, 90), angle("heading", 1, 90)])
    nav.add([Reading("heave", 0.5, (0.2,))])
    motion = rigid.from_pose(nav.pose_at(3600.5))
    # Heading east, starboard is south. The middle beam looks 45 degrees down, and port is up.
    assert motion[:3, 3] == pytest.approx([4, -1, -0.3], abs=1e-4)
    assert pytest.approx(np.array([[1, 0, -1], [1, 0, 1]])) == motion[:3, :2].T * 2**0.5


def test_rolling_to_starboard_swings_the_antenna_that_way():
    nav = navigator(antenna_height_m=10, origin=AT_HOME)
    nav.add([fix(0), angle("heading", 0, 0), Reading("attitude", 0, (30.0, 0.0))])
    assert nav.pose_at(0).x_m == pytest.approx(-5)
    nav.add([fix(9), angle("heading", 9, 0), Reading("attitude", 9, (0.0, 10.0))])
    assert math.degrees(nav.pose_at(9).pitch_rad) == pytest.approx(35)


def test_heading_turns_through_north():
    nav = navigator()
    nav.add([fix(1), fix(0), angle("heading", 0, 356), angle("heading", 1, 8)])
    assert compass(nav.pose_at(0.5)) == pytest.approx(2)


@pytest.mark.parametrize(
    ("stated", "heard", "true"), [(None, 10, 110), (-5, 10, 95), (None, None, 70)]
)
def test_variation(stated, heard, true):
    nav = navigator(magnetic_variation_deg=stated)
    nav.add([fix(0), angle("magnetic", 0, 100), angle("course", 0, 70)])
    nav.add([Reading("variation", -99, (heard,))] if heard else [])
    assert compass(nav.pose_at(0)) == pytest.approx(true)
    assert ("magnetic_variation_deg" in "".join(nav.notes)) == (true == 70)


def test_no_position_is_invented():
    nav = navigator()
    nav.add(fix(second, 5000 * (second == 22) + second) for second in [*range(9), *range(15, 30)])
    known = [second for second in range(-2, 32) if nav.pose_at(second + 0.5)]
    assert not {-2, -1, *range(8, 15), 21, 22, 29, 30} & set(known)
    assert {1, 2, 3, 16, 17, 26} <= set(known)
    assert compass(nav.pose_at(3.5)) == pytest.approx(90)
    still = navigator()
    still.add(map(fix, range(9)))
    assert still.pose_at(4) is None


def test_two_receivers_are_not_mixed():
    nav = navigator(origin=AT_HOME)
    nav.add(angle("heading", second, 0) for second in range(9))
    nav.add(fix(second + 0.5, 4, source="plotter", rank=2) for second in range(9))
    nav.add(fix(second, 0, source="survey") for second in range(4))
    assert [round(nav.pose_at(at).x_m, 3) for at in (1.4, 2.5, 6)] == [0, 0, 4]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("source", ["fix and imu", "odometry", "tf", "ned"])
def test_mounting_from_the_vessels_tree(seed, source):
    random = np.random.default_rng(seed)
    hull = Rotation.from_euler("xyz", random.uniform(-1, 1, 3) * (0.2, 0.2, 3))
    mount = Rotation.from_euler("xyz", [90, random.uniform(20, 70), 30], degrees=True)
    imu, (place, arm, mast) = (
        Rotation.from_rotvec(random.normal(size=3)),
        random.uniform(-9, 0, (3, 3)),
    )
    nav = navigator("/head" if seed < 3 else "other", forward_m=50, origin=AT_HOME)
    # Odd seeds have the middle beam along z, as marine_acoustic_msgs does.
    stored = mount * Rotation.from_matrix([[0, 0, 1], [0, -1, 0], [1, 0, 0]]) if seed % 2 else mount
    send_tf(nav, "/tf_static", 0, "base_link", "pole", arm, LEVEL)
    send_tf(nav, "/tf_static", 0, "pole", "head" if seed < 3 else "sonar_link", (0, 0, 0), stored)
    send_tf(nav, "/tf_static", 0, "base_link", "gps", mast, LEVEL)
    send_tf(nav, "/tf_static", 0, "base_link", "imu", (1, 1, 1), imu)
    for time_s, step in ((10, -1), (12, 1)):
        if source == "fix and imu":
            place[2] = 0
            send_fix(nav, time_s, place + step + hull.apply(mast))
            send_imu(nav, time_s, hull * imu)
        elif source == "odometry":
            send_odometry(nav, time_s, place + step, hull)
        elif source == "ned":
            swap = Rotation.from_rotvec(np.array([1, 1, 0]) * math.pi / 2**0.5)
            send_odometry(nav, time_s, swap.apply(place + step), swap * hull, "odom_ned")
        else:
            send_tf(nav, "/tf", time_s, "map", "odom", (5, 5, 0), LEVEL)
            send_tf(nav, "/tf", time_s, "odom", "base_link", place + step - (5, 5, 0), hull)
    motion = rigid.from_pose(nav.pose_at(11))
    assert motion[:3, 3] == pytest.approx(place + hull.apply(arm), abs=1e-4)
    assert motion[:3, :3] == pytest.approx((hull * mount).as_matrix())
    assert nav.pose_at(13) is None
    assert not nav.mounting.cautions()


@pytest.mark.parametrize(("north", "true"), [(True, 60), ("magnetic", 70), ("none", 0)])
def test_an_imus_yaw_counts_from_east(north, true):
    nav = navigator(imu_heading=north, magnetic_variation_deg=10)
    for time_s in range(1, 9):
        send_fix(nav, time_s, (0, time_s))
        send_imu(nav, time_s, Rotation.from_euler("z", 30, degrees=True))
    assert (compass(nav.pose_at(4)) + 1) % 360 == pytest.approx(true + 1)


def test_messages_that_say_they_know_nothing():
    nav = navigator()
    send_fix(nav, 1, (0, 0), status=-1)
    send_fix(nav, 1, (math.nan, 0))
    send_imu(nav, 1, LEVEL, variance=-1)
    send_odometry(nav, 1, (0, 0, 0), Message(as_quat=lambda: np.zeros(4)))
    assert (nav.span_s, nav.pose_at(1)) == (None, None)


def test_a_dive_on_odometry_is_tied_to_the_fixes_before_it():
    nav, askew = navigator(), Rotation.from_euler("z", 40, degrees=True)
    for time_s in range(1, 200):
        place = np.array([time_s, 0, -8 * (time_s > 50)])
        send_odometry(nav, time_s, np.add(askew.apply(place), (30, -20, 0)), askew)
        if time_s <= 50:
            send_fix(nav, time_s, place)
    pose = nav.pose_at(180)
    assert from_home(nav, pose) == pytest.approx([180, 0, -8], abs=0.01)
    assert compass(pose) == pytest.approx(90, abs=0.01)


def test_odometry_alone_has_no_latitude():
    nav = navigator()
    send_odometry(nav, 1, (3, 4, -5), LEVEL)
    assert (nav.pose_at(1).z_m, nav.origin) == (-5, None)


def test_live_pings_wait_for_the_next_fix_and_survive_a_loop():
    nav = Navigator(Site(vessel={"origin": AT_HOME}), live=True)
    stage, placed = NavigationStage(nav), []
    for tick in [*range(2000), *range(20)]:
        if tick % 4 == 0 and not 40 < tick < 80:
            nav.add([fix(tick / 4, tick), angle("heading", tick / 4, 90)])
        placed += stage.step(SonarFrame(FrameInfo(tick / 4, None), None))
    placed += stage.flush()
    assert [frame.info.time_s * 4 for frame in placed] == [*range(2000), *range(20)]
    for frame in placed[:1996] + placed[2000:2001]:
        pose, tick = frame.info.placement.pose, frame.info.time_s * 4
        assert (pose and round(pose.x_m, 3)) == (None if 40 < tick < 80 else tick)
    assert all(frame.info.placement.pose for frame in placed[2000:2016])
