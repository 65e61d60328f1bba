#!/usr/bin/env python3
"""A simulated boat's own drivers: two sonars, odometry, GNSS and a tf tree.

It publishes only standard types. aqua_sensing's simulators merely draw the pings.
"""

import array
import contextlib
import math
import os
import sys

import numpy as np
import rclpy
from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from marine_acoustic_msgs.msg import ProjectedSonarImage
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import NavSatFix
from tf2_msgs.msg import TFMessage

from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.launching.environment import dds_environment
from aqua_sensing.settings.site import Enclosure
from aqua_sensing.simulation.pond.clips import Clip
from aqua_sensing.simulation.pond.echo import Echo
from aqua_sensing.simulation.pond.scenery import Scenery
from aqua_sensing.simulation.pond.stocking import Stocking
from aqua_sensing.simulation.pond.view import Viewpoint
from aqua_sensing.simulation.reef.scene import ReefScene
from aqua_sensing.simulation.reef.survey import ReefSurvey

RATE_HZ, LENGTH_M = 10, 300.0
FORWARD_TILT_DEG, DEPTH_M = 10.0, 0.8
# marine_acoustic_msgs has z along the middle beam, y to starboard and x up.
Z_FORWARD = Rotation.from_matrix([[0, 0, 1], [0, -1, 0], [1, 0, 0]])


def fish_pings(speed_m_s):
    clip = Clip(
        FanGeometry(np.radians(np.linspace(40, -40, 256)), 0.0, 0.02, 300),
        Echo(),
        Enclosure(shape="rectangle", length_m=LENGTH_M + 30, width_m=20, depth_m=10),
        Stocking(count=3000, length_m=0.3, layer_depth_m=1.5),
        Scenery(),
        Viewpoint(10, 10, 0, DEPTH_M, math.radians(FORWARD_TILT_DEG)),
        aperture_deg=20,
        ping_rate_hz=RATE_HZ,
        speed_m_s=speed_m_s,
    )
    return (ping for ping, _ in clip.frames(round(LENGTH_M / speed_m_s * RATE_HZ)))


def reef_survey(speed_m_s):
    """One line due east in calm water, so that odom's axes are the reef's."""
    sailing = {"lines": 1, "crossing_lines": 0, "heading_deg": 90, "roll_deg": 0, "heave_m": 0}
    scene = ReefScene(
        seabed={"depth_m": 12, "slope_deg": 0},
        reef={"units_per_line": 6},
        sailing=sailing | {"speed_m_s": speed_m_s},
        sonar={"beams": 256, "samples": 400, "range_m": 26},
    )
    return ReefSurvey(scene, seed=0)


def transform(parent, child, position, turn):
    x, y, z, w = turn.as_quat().tolist()
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id = parent
    message.transform.translation = Vector3(x=position[0], y=position[1], z=position[2])
    message.transform.rotation = Quaternion(x=x, y=y, z=z, w=w)
    return message


def ping_message(ping, stamp, frame_id):
    fan, message = ping.info.geometry, ProjectedSonarImage()
    message.header.stamp, message.header.frame_id = stamp, frame_id
    message.beam_directions = [Vector3(y=-math.sin(b), z=math.cos(b)) for b in fan.bearings_rad]
    message.ranges = array.array("f", fan.ranges_m)
    message.image.beam_count = fan.beams
    message.image.data = array.array("B", ping.echo.tobytes())
    return message


class Boat(Node):
    def __init__(self):
        super().__init__("driver")
        self.speed_m_s = self.declare_parameter("speed_m_s", 1.0).value
        self.fish, self.reef = fish_pings(self.speed_m_s), reef_survey(self.speed_m_s)
        self.forward, self.down = (
            self.create_publisher(ProjectedSonarImage, f"{name}/ping", qos_profile_sensor_data)
            for name in ("forward_sonar", "down_sonar")
        )
        self.odometry = self.create_publisher(Odometry, "odom", qos_profile_sensor_data)
        self.fixes = self.create_publisher(NavSatFix, "fix", qos_profile_sensor_data)
        self.tf = self.create_publisher(TFMessage, "/tf", 100)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_publisher(TFMessage, "/tf_static", latched).publish(self.mountings())
        self.start, self.ticks = None, 0
        self.create_timer(1 / RATE_HZ, self.tick)

    def mountings(self):
        vessel = self.reef.scene.vessel
        self.arm = (vessel.forward_m, -vessel.starboard_m, -vessel.draft_m)
        level = Rotation.from_euler("y", FORWARD_TILT_DEG, degrees=True)
        upright = Rotation.from_euler("xy", (vessel.roll_deg, vessel.tilt_deg), degrees=True)
        return TFMessage(
            transforms=[
                transform("base_link", "fls_link", (2.5, 0.0, -DEPTH_M), level * Z_FORWARD),
                transform("base_link", "down_link", self.arm, upright * Z_FORWARD),
                transform("base_link", "gps", (0.0, 0.0, 2.5), Rotation.identity()),
            ]
        )

    def tick(self):
        """The boat waits until both sonars are listened to. A slow computer slows its clock."""
        if self.start is None:
            if not (self.forward.get_subscription_count() and self.down.get_subscription_count()):
                return
            self.start = self.get_clock().now()
        if (ping := next(self.fish, None)) is None:
            sys.exit()
        time_s = self.ticks / RATE_HZ
        stamp = (self.start + Duration(seconds=time_s)).to_msg()
        self.navigate(time_s, stamp)
        self.forward.publish(ping_message(ping, stamp, "fls_link"))
        if self.ticks % 2 == 0:
            self.down.publish(ping_message(self.reef.ping(time_s)[0], stamp, "down_link"))
        self.ticks += 1

    def navigate(self, time_s, stamp):
        moved = transform(
            "odom", "base_link", (self.speed_m_s * time_s, 0.0, 0.0), Rotation.identity()
        )
        moved.header.stamp = stamp
        self.tf.publish(TFMessage(transforms=[moved]))
        odometry = Odometry(header=moved.header, child_frame_id="base_link")
        odometry.pose.pose.position.x = moved.transform.translation.x
        self.odometry.publish(odometry)
        if self.ticks % 5 == 0:
            antenna = self.reef.voyage.sonar_pose(time_s).position - self.arm
            latitude, longitude = self.reef.voyage.degrees(*antenna[:2].tolist())
            fix = NavSatFix(latitude=latitude, longitude=longitude)
            fix.header.stamp, fix.header.frame_id = stamp, "gps"
            fix.status.status = fix.status.STATUS_FIX
            self.fixes.publish(fix)


if __name__ == "__main__":
    os.environ.update(dds_environment(os.environ))  # The example stays on this computer.
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Boat())
