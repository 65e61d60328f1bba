import array

import numpy as np
import pytest
from geometry_msgs.msg import Vector3
from rclpy.qos import qos_profile_sensor_data

from aqua_sensing import msg
from aqua_sensing.formats.bag.ros_messages import sonar_frame
from aqua_sensing.nodes.runtime import messages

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


def fan_picture():
    v, u = np.mgrid[:200, :270]
    x, y = (199.5 - v) / 50, (134.5 - u) / 50
    inside = (np.hypot(x, y) < 4) & (np.abs(np.arctan2(y, x)) < np.radians(40))
    picture = inside * np.random.default_rng(0).integers(40, 90, inside.shape, np.uint8)
    picture[np.hypot(x - 1.88, y + 0.68) < 0.07] = 250
    return messages.image(picture, messages.header(0, ""))


@pytest.mark.parametrize("make", [projected, oculus, fan_picture])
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
