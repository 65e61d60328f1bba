"""Where a vehicle's sonar was at each ping, by its tf tree or odometry."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.formats.bag.reader import Bag
from aqua_sensing.formats.recording import Recording
from aqua_sensing.navigation import rigid
from aqua_sensing.navigation.navigator import Navigator
from aqua_sensing.navigation.ros import bag_readings
from aqua_sensing.navigation.tf_tree import FROM_NED, upright
from aqua_sensing.settings.site import Site

# A live ping cannot wait for the next odometry, so the latest motion is extrapolated this far.
MAX_EXTRAPOLATION_S, VELOCITY_BASELINE_S = 0.6, 0.2
# A localiser's correction from odom to map changes slowly, and may be published seldom.
MAX_CORRECTION_AGE_S = 10.0


class VehicleMotion:
    """Tracking needs smooth motion, so GNSS fixes play no part in it. They only place the map."""

    def __init__(self, navigator: Navigator) -> None:
        self.navigator = navigator

    @property
    def odom_frame(self) -> str:
        """REP 105's odom, or else the highest level frame above the hull. Empty if none moves."""
        tree = self.navigator.tree
        line = tree.lineage(self.navigator.mounting.hull)
        moving = [place for place, name in enumerate(line[:-1]) if name in tree.moving]
        if not moving:
            return ""
        above = [name for name in line[moving[0] + 1 :] if name not in ("earth", "ecef")]
        return next((name for name in above if "odom" in name), above[-1] if above else "")

    def place(self, frame: SonarFrame) -> SonarFrame:
        """The ping with its pose in the odom frame, z up. Unchanged if that is not known."""
        odom = self.odom_frame
        fan = self.fan_in(odom, frame.info.time_s) if odom else None
        if fan is None:
            return frame
        pose = rigid.to_pose(FROM_NED @ fan if odom.endswith("_ned") else fan)
        placement = replace(frame.info.placement, pose=pose)
        return SonarFrame(replace(frame.info, placement=placement), frame.echo)

    def fan_in(self, target: str, ping_s: float) -> Floats | None:
        """The 4 x 4 matrix that takes points of the fan to a tf frame, if the tree joins them."""
        time_s, mounting = ping_s + self.navigator.clock_offset_s, self.navigator.mounting
        hull, odom, tree = mounting.hull, self.odom_frame, self.navigator.tree
        mount = mounting.sonar(time_s)
        if not odom or hull in tree.lineage(target):
            hull_in_target = tree.between(target, hull, time_s)
        else:
            correction = self._last_known(target, odom, time_s)
            motion = self._extrapolated(odom, hull, time_s)
            hull_in_target = None if correction is None or motion is None else correction @ motion
        if mount is None or hull_in_target is None:
            return None
        return hull_in_target @ upright(hull) @ mount

    def cautions(self) -> list[str]:
        """Warnings about the mounting. Ask only after a ping has been placed."""
        mounting = self.navigator.mounting
        if mounting.from_tf or not mounting.tilt_is_assumed:
            return mounting.cautions()
        return mounting.cautions() or [
            "Nothing says how the sonar is mounted, so it was taken to look level and straight "
            "ahead. Publish its transform on /tf_static, or give vessel: in a site file."
        ]

    def _known_until_s(self, target: str, frame: str) -> float:
        tree = self.navigator.tree
        edges = set(tree.lineage(target)) ^ set(tree.lineage(frame))
        return min(
            (tree.moving[name].span_s[1] for name in edges & tree.moving.keys()), default=math.inf
        )

    def _last_known(self, target: str, frame: str, time_s: float) -> Floats | None:
        known_s = min(time_s, self._known_until_s(target, frame))
        fresh = time_s - known_s <= MAX_CORRECTION_AGE_S
        return self.navigator.tree.between(target, frame, known_s) if fresh else None

    def _extrapolated(self, target: str, frame: str, time_s: float) -> Floats | None:
        tree, known_s = self.navigator.tree, self._known_until_s(target, frame)
        if time_s <= known_s:
            return tree.between(target, frame, time_s)
        last, before = (
            tree.between(target, frame, known_s - ago_s) for ago_s in (0, VELOCITY_BASELINE_S)
        )
        if last is None or before is None or time_s - known_s > MAX_EXTRAPOLATION_S:
            return None
        step, share = np.linalg.inv(before) @ last, (time_s - known_s) / VELOCITY_BASELINE_S
        step[:3, :3] = Rotation.from_rotvec(
            share * Rotation.from_matrix(step[:3, :3]).as_rotvec()
        ).as_matrix()
        step[:3, 3] *= share
        return last @ step


def recorded_motion(recordings: Sequence[Recording], site: Site) -> VehicleMotion | None:
    """From the navigation in the recordings' own bags, if they hold a moving vehicle's."""
    bags = [each for each in recordings if isinstance(each, Bag)]
    if not bags:
        return None
    navigator = Navigator(site, level_fan=True)
    for bag in bags:
        navigator.add(bag_readings(bag.path))
    if not navigator.span_s:
        return None
    navigator.mounting.name_sonar(bags[0].frame_id, bags[0].fan_axes)
    return VehicleMotion(navigator)
