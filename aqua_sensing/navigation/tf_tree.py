"""The vessel's own transforms, from /tf, /tf_static and Odometry. They are only ever read."""

from __future__ import annotations

import numpy as np

from aqua_sensing.core.arrays import Floats
from aqua_sensing.navigation import rigid
from aqua_sensing.navigation.readings import Reading, ReadingSeries

# REP 103 names a north-east-down frame so, and drivers name a forward-right-down one likewise.
FROM_NED = np.array([[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, -1, 0], [0, 0, 0, 1.0]])
_FROM_FRD = np.diag([1, -1, -1, 1.0])


class TfTree:
    def __init__(self, max_gap_s: float, *, live: bool) -> None:
        self._max_gap_s, self._live = max_gap_s, live
        self._fixed: dict[str, tuple[str, Floats]] = {}
        self.moving: dict[str, ReadingSeries] = {}
        """By the child frame."""

    def add(self, reading: Reading) -> None:
        child = reading.frame
        if reading.kind == "mounting":
            self._fixed[child] = reading.parent, rigid.from_quaternion(reading.values)
            return
        # A frame has one parent: that of /tf, or else of the first Odometry topic.
        if child not in self.moving or reading.rank < self.moving[child].about.rank:
            self.moving[child] = ReadingSeries(reading, live=self._live)
        about = self.moving[child].about
        if (about.source, about.parent) == (reading.source, reading.parent):
            self.moving[child].add(reading)

    @property
    def frames(self) -> list[str]:
        parents = [parent for parent, _ in self._fixed.values()]
        return list(dict.fromkeys([*self.moving, *parents, *self._fixed]))

    @property
    def has_mountings(self) -> bool:
        return bool(self._fixed)

    def lineage(self, frame: str) -> list[str]:
        """The frame and its ancestors, up to the root."""
        line = [frame]
        while (parent := self._parent(line[-1])) and parent not in line:
            line.append(parent)
        return line

    def between(self, target: str, frame: str, time_s: float) -> Floats | None:
        """Takes points in `frame` to `target`. None unless the tree joins them at that time."""
        ours, theirs = self.lineage(frame), self.lineage(target)
        shared = next((name for name in ours if name in theirs), None)
        if shared is None:
            return None
        up, down = (self._up(line[: line.index(shared)], time_s) for line in (ours, theirs))
        if up is None or down is None:
            return None
        return up if shared == target else np.linalg.inv(down) @ up

    def in_world(self, frame: str, time_s: float) -> Floats | None:
        """The frame in its tree's east-north-up root, if anything moves between the two."""
        line = self.lineage(frame)
        if not any(name in self.moving for name in line):
            return None
        # Under `earth` lies a local frame such as `map`, which is the level one.
        root = line[-2] if line[-1] in ("earth", "ecef") else line[-1]
        found = self.between(root, frame, time_s)
        return FROM_NED @ found if found is not None and root.endswith("_ned") else found

    def _parent(self, frame: str) -> str:
        if frame in self._fixed:
            return self._fixed[frame][0]
        return self.moving[frame].about.parent if frame in self.moving else ""

    def _up(self, children: list[str], time_s: float) -> Floats | None:
        motion = np.eye(4)
        for child in children:
            if child in self._fixed:
                motion = self._fixed[child][1] @ motion
            elif values := self.moving[child].at(time_s, self._max_gap_s):
                motion = rigid.from_quaternion(values) @ motion
            else:
                return None
        return motion


def upright(frame: str) -> Floats:
    """Takes points in forward-left-up axes to those of a hull's frame."""
    return _FROM_FRD if frame.endswith(("_frd", "_ned")) else np.eye(4)
