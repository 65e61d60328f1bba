"""Rigid motions as 4 x 4 matrices, with the axes and angles of REP 103."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.context import Pose


def from_pose(pose: Pose) -> Floats:
    turn = Rotation.from_euler("xyz", (pose.roll_rad, pose.pitch_rad, pose.yaw_rad))
    return _motion(turn, (pose.x_m, pose.y_m, pose.z_m))


def from_quaternion(values: Sequence[float]) -> Floats:
    """From x, y, z, w, with or without a position before them."""
    return _motion(Rotation.from_quat(values[-4:]), values[:-4] or (0, 0, 0))


def to_pose(motion: Floats) -> Pose:
    """Not by `Rotation.as_euler`, which warns at every ping of a sonar that looks straight down."""
    (xx, xy, xz, x), (yx, yy, yz, y), (zx, _, _, z), _ = motion.tolist()
    yaw = math.atan2(yx, xx)
    sine, cosine = math.sin(yaw), math.cos(yaw)
    roll = math.atan2(sine * xz - cosine * yz, cosine * yy - sine * xy)
    return Pose(x, y, z, roll, math.atan2(-zx, math.hypot(xx, yx)), yaw)


def _motion(turn: Rotation, position: Sequence[float]) -> Floats:
    motion = np.eye(4)
    motion[:3, :3], motion[:3, 3] = turn.as_matrix(), position
    return motion
