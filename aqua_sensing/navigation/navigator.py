"""Joins every source of navigation, and the sonar's mounting, into a pose for each ping."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
from scipy.spatial.transform import Rotation

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.context import Pose
from aqua_sensing.navigation import rigid
from aqua_sensing.navigation.local_frame import LocalFrame
from aqua_sensing.navigation.mounting import Mounting
from aqua_sensing.navigation.readings import Reading, ReadingSeries, Values, degrees_of
from aqua_sensing.navigation.sources import Sources
from aqua_sensing.navigation.tf_tree import TfTree
from aqua_sensing.settings.site import Site

# Odometry is tied to the fixes that lie this close in time to the nearest one.
TIE_S, TIE_EVERY_S = 60.0, 10.0
# Its turn against north is fitted only from fixes that are spread this far about their middle.
TIE_SPREAD_M = 8.0
# Without any stated course, one is taken from the fixes this long before and after.
COURSE_S, COURSE_M = 3.0, 2.0


class Navigator:
    """Poses are east, north and up from `origin`, with z = 0 at the water's surface."""

    def __init__(
        self, site: Site, sonar_frame: str = "", *, live: bool = False, level_fan: bool = False
    ) -> None:
        self.live = live
        self._vessel = vessel = site.vessel
        self.tree = TfTree(vessel.max_gap_s, live=live)
        self.mounting = Mounting(site, self.tree, sonar_frame, level_fan=level_fan)
        self.sources = Sources(vessel, self.mounting, live=live)
        self.clock_offset_s = vessel.clock_offset_s
        """Added to a ping's stamp to give the navigation's time."""
        self.withheld = False
        """Set to give no ping a pose, as when their clock is known to be wrong."""
        self.fault = ""
        """Why a source could not be believed at the latest ping; empty if all were healthy."""
        self._tie: tuple[float, Floats | None] = (math.nan, None)
        given = vessel.origin
        self.origin = LocalFrame(given.latitude, given.longitude) if given else None
        """Unless the site gives it, the first fix that is used. None for odometry alone."""
        self.notes: dict[str, None] = {}
        """What had to be assumed or left out, as sentences for the user."""

    def add(self, readings: Iterable[Reading]) -> int:
        """Gives how many there were."""
        count = 0
        for reading in readings:
            count += 1
            if reading.kind in ("transform", "mounting"):
                self.tree.add(reading)
            else:
                self.sources.add(reading)
        return count

    @property
    def span_s(self) -> tuple[float, float] | None:
        """From the first position to the last, on the navigation's clock."""
        positions = self.sources.ranked["fix"] or self.tree.moving.values()
        spans = [each.span_s for each in positions]
        return (min(spans)[0], max(end for _, end in spans)) if spans else None

    def awaits(self, ping_s: float) -> bool:
        """Whether a source that is still sending has no reading after this ping yet."""
        time_s = ping_s + self.clock_offset_s
        return any(0 < time_s - each.span_s[1] < self._vessel.max_gap_s for each in self._all())

    def forget_before(self, ping_s: float) -> None:
        for series in self._all():
            series.forget_before(ping_s + self.clock_offset_s, 3 * TIE_S)

    def pose_at(self, ping_s: float) -> Pose | None:
        """The sonar's, or None where position or heading is not known."""
        if self.withheld:
            return None
        faults: list[str] = []
        pose = self._pose(ping_s + self.clock_offset_s, faults)
        self.fault = faults[0] if faults else ""
        outcome = "Another source was used there" if pose else "Those pings have no position"
        for cause in faults:
            self._note(f"For some pings, {cause}. {outcome}.")
        return pose

    def fix_error_m(self, ping_s: float, usual_m: float) -> float:
        """One standard deviation of the position, given that of a fix with an HDOP of 1."""
        time_s = ping_s + self.clock_offset_s
        fix = self.sources.at("fix", time_s)
        hdop, stated_m = self.sources.fix_quality(fix[0], time_s) if fix else (0.0, 0.0)
        return max(usual_m, hdop * usual_m, stated_m)

    def beam_elevations(self, ping_s: float) -> tuple[Floats, Floats] | None:
        """The attitude sensor's whole record: ping times, and the middle beam's angle upwards."""
        time_s, ranked = ping_s + self.clock_offset_s, self.sources.ranked
        sensors, mount = ranked["imu"] or ranked["attitude"], self.mounting.sonar(time_s)
        if not sensors or mount is None:
            return None
        sensor = min(sensors, key=lambda each: abs(each.nearest(time_s)[0] - time_s) // 60)
        times, rows = sensor.table()
        if ranked["imu"]:
            turns = Rotation.from_quat(rows)
            mount = self.mounting.hull_in(sensor.about.frame, time_s) @ mount
        else:
            turns = Rotation.from_euler("xy", rows * (1, -1), degrees=True)
        return times - self.clock_offset_s, np.arcsin(turns.apply(mount[:3, 0])[:, 2].clip(-1, 1))

    def _pose(self, time_s: float, faults: list[str]) -> Pose | None:
        mount = self.mounting.sonar(time_s)
        odometry = self.mounting.hull_in_world(time_s)
        tied = bool(self._vessel.origin) or not self.sources.ranked["fix"]
        if odometry is not None and not tied and (tie := self._tie_at(time_s)) is not None:
            odometry, tied = tie @ odometry, True
        fix = self.sources.at("fix", time_s, faults)
        hull = self._orientation(time_s, odometry, faults)
        if hull is None or mount is None:
            return None
        if fix:
            antenna = hull[:3, :3] @ self.mounting.antenna(fix[0].frame, time_s)
            hull[:2, 3] = self._metres(fix[1]) - antenna[:2]
        elif odometry is not None and tied:
            hull[:2, 3] = odometry[:2, 3]
        else:
            return None
        heave = self.sources.at("heave", time_s)
        hull[2, 3] = odometry[2, 3] if odometry is not None else heave[1][0] if heave else 0.0
        return rigid.to_pose(hull @ mount)

    def _all(self) -> list[ReadingSeries]:
        return [*self.sources, *self.tree.moving.values()]

    def _metres(self, fix: Values) -> Floats:
        self.origin = self.origin or LocalFrame(fix[0], degrees_of(fix))
        return np.array(self.origin.to_metres(fix[0], degrees_of(fix)))

    def _orientation(
        self, time_s: float, odometry: Floats | None, faults: list[str]
    ) -> Floats | None:
        """Of the hull. Roll and pitch, and the heading, each come from their best source."""
        sensed, yaw = None, None
        if imu := self.sources.at("imu", time_s, faults):
            sensed = rigid.from_quaternion(imu[1]) @ self.mounting.hull_in(imu[0].frame, time_s)
        level = rigid.to_pose(next((m for m in (sensed, odometry) if m is not None), np.eye(4)))
        roll, pitch = level.roll_rad, level.pitch_rad
        if sensed is None and (attitude := self.sources.at("attitude", time_s)):
            roll, pitch = math.radians(attitude[1][0]), -math.radians(attitude[1][1])

        north = self._vessel.imu_heading if sensed is not None else "none"
        if heading := self.sources.at("heading", time_s, faults):
            yaw = math.radians(90 - degrees_of(heading[1]))
        elif north == "true":
            yaw = level.yaw_rad
        elif north == "magnetic":
            yaw = self._true_yaw(level.yaw_rad, time_s)
        elif magnetic := self.sources.at("magnetic", time_s, faults):
            yaw = self._true_yaw(math.radians(90 - degrees_of(magnetic[1])), time_s)
        if yaw is None:
            yaw = self._course(time_s) if odometry is None else rigid.to_pose(odometry).yaw_rad
        return None if yaw is None else rigid.from_pose(Pose(0.0, 0.0, 0.0, roll, pitch, yaw))

    def _true_yaw(self, magnetic_yaw: float, time_s: float) -> float | None:
        variation = self._vessel.magnetic_variation_deg
        if variation is None and self.sources.ranked["variation"]:
            variation = self.sources.ranked["variation"][0].nearest(time_s)[1][0]
        if variation is None:
            self._note(
                "The compass is magnetic and its variation is not stated, so it was not used. "
                "Give vessel.magnetic_variation_deg in site.yaml."
            )
            return None
        return magnetic_yaw - math.radians(variation)

    def _course(self, time_s: float) -> float | None:
        if course := self.sources.at("course", time_s):
            east, north = course[1]
        else:
            ends = [self.sources.at("fix", time_s + step) for step in (-COURSE_S, 0, COURSE_S)]
            known = [self._metres(end[1]) for end in ends if end]
            if not known or math.dist(known[0], known[-1]) < COURSE_M:
                return None
            east, north = known[-1] - known[0]
        self._note(
            "Where there was no true heading, the course over the ground stood in for it. "
            "A cross current then moves units sideways."
        )
        return math.atan2(north, east)

    def _tie_at(self, time_s: float) -> Floats | None:
        """The turn and shift that lay the odometry on the fixes."""
        fixes = self.sources.ranked["fix"][0]
        middle_s = fixes.nearest(time_s)[0] // TIE_EVERY_S * TIE_EVERY_S
        if middle_s != self._tie[0]:
            self._tie = middle_s, self._fit_tie(fixes, middle_s)
        return self._tie[1]

    def _fit_tie(self, fixes: ReadingSeries, middle_s: float) -> Floats | None:
        pairs, last_s = [], -math.inf
        for time_s, fix in fixes.between(middle_s - TIE_S, middle_s + TIE_S):
            if time_s - last_s < 0.9 or (hull := self.mounting.hull_in_world(time_s)) is None:
                continue
            if self.sources.fault(fixes, time_s):
                continue
            antenna = hull[:3, :3] @ self.mounting.antenna(fixes.about.frame, time_s) + hull[:3, 3]
            pairs.append((complex(*antenna[:2]), complex(*self._metres(fix))))
            last_s = time_s
        if not pairs:
            return None
        ours, theirs = np.array(pairs).T
        yaw = 0.0
        if ours.std() > TIE_SPREAD_M:
            yaw = float(np.angle(np.vdot(ours - ours.mean(), theirs - theirs.mean())))
        shift = theirs.mean() - ours.mean() * np.exp(1j * yaw)
        return rigid.from_pose(Pose(shift.real, shift.imag, yaw_rad=yaw))

    def _note(self, sentence: str) -> None:
        self.notes[sentence] = None
