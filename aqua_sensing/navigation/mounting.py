"""Where the sonar and the other sensors sit on the hull: by its tf tree, or else by site.yaml."""

from __future__ import annotations

import re
from math import radians

import numpy as np
from scipy.linalg import block_diag

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.context import Pose
from aqua_sensing.navigation import rigid
from aqua_sensing.navigation.tf_tree import TfTree, upright
from aqua_sensing.settings.site import Site

PAPER_TILT_DEG, UPRIGHT_ROLL_DEG = 45.0, 90.0
# marine_acoustic_msgs has z along the middle beam and y to starboard; we have x and y to port.
_FROM_Z_FORWARD = np.array([[0, 0, 1, 0], [0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1.0]])


class Mounting:
    """Without a tree, the hull's origin is at the waterline under the antenna."""

    def __init__(
        self, site: Site, tree: TfTree, sonar_frame: str, *, level_fan: bool = False
    ) -> None:
        """By default the fan is upright and looks down, as for reefs; with `level_fan`, level."""
        self._vessel = vessel = site.vessel
        self._tree, self._level_fan = tree, level_fan
        self.name_sonar(sonar_frame)
        self.from_tf = False
        stated = (site.sonar.tilt_deg or None) if vessel.tilt_deg is None else vessel.tilt_deg
        self._tilt_stated = stated is not None
        usual_tilt_deg, usual_roll_deg = (0, 0) if level_fan else (PAPER_TILT_DEG, UPRIGHT_ROLL_DEG)
        self.tilt_deg = usual_tilt_deg if stated is None else stated
        roll_deg = usual_roll_deg if vessel.roll_deg is None else vessel.roll_deg
        place = (vessel.forward_m, -vessel.starboard_m, -vessel.draft_m)
        angles = map(radians, (roll_deg, self.tilt_deg, -vessel.yaw_deg))
        self._given = rigid.from_pose(Pose(*place, *angles))

    def name_sonar(self, frame: str, axes: Floats | None = None) -> None:
        """The frame that the pings name. `axes`, 3 x 3, takes points of the fan to that frame."""
        self._named = (self._vessel.sonar_frame or frame).strip("/")
        # The pings say nothing of the axes of a frame that is not theirs.
        known = axes is not None and self._named == frame.strip("/")
        self._axes = block_diag(axes, 1) if known else None

    @property
    def tilt_is_assumed(self) -> bool:
        return not (self._tilt_stated or self.from_tf)

    def describe(self) -> str:
        if self.from_tf:
            return f"from the vessel's tf tree: {self.hull} to {self._sonar_frame()}"
        vessel = self._vessel
        return (
            f"tilted {self.tilt_deg:g} degrees ({'stated' if self._tilt_stated else 'assumed'}), "
            f"{vessel.forward_m:g} m ahead of the antenna and {vessel.starboard_m:g} m to "
            f"starboard, {vessel.draft_m:g} m deep"
        )

    def cautions(self) -> list[str]:
        if self.from_tf or not (self._tree.has_mountings or self._vessel.sonar_frame):
            return []
        return [
            f"The tf tree does not hold the sonar's frame '{self._named}'; it holds "
            f"{', '.join(self._tree.frames[:12]) or 'no frame'}. So the sonar was taken to be "
            f"{self.describe()}. Publish its transform, or name its frame as vessel.sonar_frame."
        ]

    def sonar(self, time_s: float) -> Floats | None:
        """Takes points in the fan's frame to the hull's. None in a gap of a moving mount."""
        frame, hull = self._sonar_frame(), self.hull
        self.from_tf = frame != hull and self._tree.lineage(frame)[-1] in self._tree.lineage(hull)
        if not self.from_tf:
            return self._given
        mount = self._in_hull(frame, time_s)
        if mount is None:
            return None
        if self._axes is not None and frame == self._named:
            return mount @ self._axes
        if self._level_fan:
            return mount
        # Over a reef the middle beam looks down, and the axis across the fan is level.
        return mount @ _FROM_Z_FORWARD if mount[2, 2] < mount[2, 0] - 0.01 else mount

    def antenna(self, frame: str, time_s: float) -> Floats:
        found = self._in_hull(frame, time_s) if frame and self.from_tf else None
        return np.array([0, 0, self._vessel.antenna_height_m]) if found is None else found[:3, 3]

    def hull_in(self, frame: str, time_s: float) -> Floats:
        """A sensor that the tree does not hold is taken to be square with the hull."""
        found = self._in_hull(frame, time_s)
        return np.eye(4) if found is None else np.linalg.inv(found)

    def hull_in_world(self, time_s: float) -> Floats | None:
        hull = self.hull
        found = self._tree.in_world(hull, time_s)
        return None if found is None else found @ upright(hull)

    def _sonar_frame(self) -> str:
        """As the site or the pings name it, or else the tree's only frame that is named so."""
        frames = self._tree.frames
        if self._named in frames or self._vessel.sonar_frame:
            return self._named
        likely = {frame for frame in frames if re.search("sonar|oculus", frame, re.IGNORECASE)}
        likely -= {parent for frame in likely for parent in self._tree.lineage(frame)[1:]}
        return likely.pop() if len(likely) == 1 else self._named

    @property
    def hull(self) -> str:
        """REP 105's base_link, or else the frame that moves in the world."""
        named = [frame for frame in self._tree.frames if frame.endswith("base_link")]
        line = self._tree.lineage(self._sonar_frame())
        odometers = [name for name, edge in self._tree.moving.items() if edge.about.rank]
        moving = [name for name in self._tree.moving if not name.endswith("odom")]
        choices = [*(name for name in named if name in line), *named, *odometers, *moving]
        return choices[0] if choices else line[-1]

    def _in_hull(self, frame: str, time_s: float) -> Floats | None:
        hull = self.hull
        found = self._tree.between(hull, frame, time_s)
        return None if found is None else upright(hull) @ found
