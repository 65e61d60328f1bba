import array

import numpy as np
import pytest
from geometry_msgs.msg import Vector3
from rclpy.qos import qos_profile_sensor_data

from aqua_sensing import msg
from aqua_sensing.formats.bag.ros_messages import sonar_frame
from aqua_sensing.nodes.runtime import messages
from aqua_sensing.nodes.runtime.links import type_name, type_named
from aqua_sensing.nodes.sonar_bridge import PING_TYPES

# An Oculus counts bearings positive to starboard. The target is at 2 m, 20 degrees that way.
BEARINGS_DEG = np.linspace(-40, 40, 65)
ECHO = np.zeros((100, 65), np.uint8)
ECHO[49:52, 47:50] = 250


def projected():
    message = pytest.importorskip("marine_acoustic_msgs.msg").ProjectedSonarImage()
    angles = np.radians(BEARINGS_DEG)
    message.beam_directions = [Vector3(y=-np.sin(b), z=np.cos(b)) for b in angles]
    message.ranges = array.array("f", (np.arange(100) + 0.5) * 0.04)
    message.image.beam_count, message.image.data = 65, messages.packed("B", ECHO)
    return message


def oculus():
    return pytest.importorskip("oculus_interfaces.msg").Ping(
        range_resolution=0.04,
        n_ranges=100,
        n_beams=65,
        step=65,
        sample_size=1,
        bearings=messages.packed("h", BEARINGS_DEG * 100),
        ping_data=messages.packed("B", ECHO),
    )


def raw():
    message = pytest.importorskip("marine_acoustic_msgs.msg").RawSonarImage(samples_per_beam=100)
    message.ping_info.sound_speed, message.sample_rate = 1500.0, 1500 / 2 / 0.04
    message.rx_angles = array.array("f", np.radians(BEARINGS_DEG))
    message.image.beam_count, message.image.data = 65, messages.packed("B", ECHO)
    return message


def sonar_oculus():
    return pytest.importorskip("sonar_oculus.msg").OculusPingUncompressed(
        range_resolution=0.04,
        num_ranges=100,
        num_beams=65,
        bearings=messages.packed("h", BEARINGS_DEG * 100),
        ping=messages.image(ECHO, messages.header(0, "")),
    )


def fan_picture():
    v, u = np.mgrid[:200, :270]
    x, y = (199.5 - v) / 50, (134.5 - u) / 50
    inside = (np.hypot(x, y) < 4) & (np.abs(np.arctan2(y, x)) < np.radians(40))
    picture = inside * np.random.default_rng(0).integers(40, 90, inside.shape, np.uint8)
    picture[np.hypot(x - 1.88, y + 0.68) < 0.07] = 250
    return messages.image(picture, messages.header(0, ""))


@pytest.mark.parametrize("make", [projected, raw, oculus, sonar_oculus, fan_picture])
def test_another_drivers_ping_keeps_starboard_at_negative_y(launch, layout, peer, make):
    message = make()
    message.header = messages.header(1234.5, "vessel_sonar")
    frames = peer.collect(msg.SonarFrame, "frames")
    publisher = peer.create_publisher(type(message), "/vessel/sonar", qos_profile_sensor_data)
    graph = launch(layout("sonar_bridge context", sonar_topic="/vessel/sonar"), range_m=4)
    graph.until(lambda: publisher.publish(message) or frames)

    frame = sonar_frame(frames[0])
    rows, columns = np.nonzero(frame.echo > 200)
    fan = frame.info.geometry
    assert fan.ranges_m[rows].mean() == pytest.approx(2, abs=0.06)
    assert np.degrees(fan.bearings_rad[columns].mean()) == pytest.approx(-20, abs=1)
    assert frame.info.time_s == 1234.5
    assert not frame.info.placement.settled
    assert frames[0].header.frame_id == "vessel_sonar"

    if make is fan_picture:
        assert peer.set_parameter("sonar_bridge", "range_m", 8).successful
        graph.until(
            lambda: publisher.publish(message) or sonar_frame(frames[-1]).info.geometry.far_m > 7.9
        )


@pytest.mark.parametrize("kind", PING_TYPES)
def test_every_ping_type_of_a_bag_can_be_subscribed_to(kind):
    pytest.importorskip(kind.split("/")[0])
    assert type_name(type_named(kind)) == kind
