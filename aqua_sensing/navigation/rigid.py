"""Rigid motions as 4 x 4 matrices, with the axes and angles of REP 103."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.context import Pose


def from_pose(pose: Pose) -> Floats:
    """Roll about x, then pitch about y, then yaw about z, all axes fixed."""
    sr, cr = math.sin(pose.roll_rad), math.cos(pose.roll_rad)
    sp, cp = math.sin(pose.pitch_rad), math.cos(pose.pitch_rad)
    sy, cy = math.sin(pose.yaw_rad), math.cos(pose.yaw_rad)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, pose.x_m],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, pose.y_m],
            [-sp, cp * sr, cp * cr, pose.z_m],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def to_pose(motion: Floats) -> Pose:
    (xx, xy, xz, x), (yx, yy, yz, y), (zx, _, _, z), _ = motion.tolist()
    yaw = math.atan2(yx, xx)
    # Taking the roll after the yaw keeps the two consistent for a sonar that looks straight down.
    sy, cy = math.sin(yaw), math.cos(yaw)
    roll = math.atan2(sy * xz - cy * yz, cy * yy - sy * xy)
    return Pose(x, y, z, roll, math.atan2(-zx, math.hypot(xx, yx)), yaw)


def from_quaternion(values: Sequence[float]) -> Floats:
    """From x, y, z, w, with or without a position before them."""
    norm = math.hypot(*values[-4:])
    x, y, z, w = (part / norm for part in values[-4:])
    east, north, up = values[:-4] or (0.0, 0.0, 0.0)
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), east],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), north],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), up],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def turn(yaw_rad: float) -> Floats:
    return from_pose(Pose(0.0, 0.0, yaw_rad=yaw_rad))
