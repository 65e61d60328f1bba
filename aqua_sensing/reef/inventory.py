"""Collects a survey's pings into one record for each unit."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from statistics import median

from aqua_sensing.core.arrays import Floats
from aqua_sensing.core.errors import AquaError
from aqua_sensing.navigation.local_frame import LocalFrame
from aqua_sensing.reef.coverage import Lines, swath_point
from aqua_sensing.reef.following import UnitFollower
from aqua_sensing.reef.locating import Locator
from aqua_sensing.reef.merging import along_line_error_m, merge, suspected_shift_m
from aqua_sensing.reef.passes import Pass
from aqua_sensing.reef.settings import ReefSettings
from aqua_sensing.reef.types import ReefPing
from aqua_sensing.reef.units import ReefUnit, describe
from aqua_sensing.settings.site import Site

# An Oculus's at its low frequency. It only sizes position errors and the swath.
USUAL_APERTURE_DEG = 20.0
# An object is doubtful below these shares of the survey's usual score and number of sightings,
# unless it is clear and shows in this share of its own pass's pings.
FAINT_SHARE, BRIEF_SHARE, STEADY_SHARE = 0.6, 0.3, 0.6
# Where a boulder fits a section nearly as well as a cube, or neither fits, a score below this
# share of the usual decides.
NEARLY_ROUND, WEAK_SHARE = -0.15, 0.9
# Coverage is not trusted this long before and after a pass that the navigation misplaced.
MISPLACED_MARGIN_S = 30.0


class Inventory:
    """Keeps a small record and a picture for each pass over a unit, and nothing for a ping."""

    def __init__(self, settings: ReefSettings, site: Site) -> None:
        self._site, self._settings = site, settings
        self.aperture_deg = USUAL_APERTURE_DEG
        self.locator = Locator()
        self.follower = UnitFollower(settings)
        self.track, self._swath = Lines(), Lines()
        self.frames = self.with_seabed = self.with_pose = 0
        # What the latest list of units corrected or left out:
        self.moved_ahead_m = self.suspected_ahead_m = 0.0
        self.doubtful = self.boulders = 0
        self.misplaced: list[Pass] = []

    def add(self, ping: ReefPing, fix_error_m: float | None = None) -> list[int]:
        """Gives each of the ping's units a number, which it keeps while it stays in view."""
        info, cut = ping.info, self.locator.cut(ping, fix_error_m or self._settings.gnss_error_m)
        if not self.frames:
            with suppress(AquaError):
                self.aperture_deg = self._site.sonar.aperture_deg(info.sonar.mode)
        self.frames += 1
        self.with_seabed += ping.seabed is not None
        if pose := info.placement.pose:
            self.with_pose += 1
            self.track.add(info.time_s, pose.x_m, pose.y_m)
        if cut:
            self._swath.add(info.time_s, *swath_point(cut, info.geometry, self.aperture_deg))
        return self.follower.add(ping, cut, self.aperture_deg)

    def units(self, origin: LocalFrame | None, *, fit_tilt: bool = False) -> list[ReefUnit]:
        """The units so far.

        Where the seabed contradicts the sonar's tilt, `fit_tilt` corrects the positions by it.
        Otherwise either may be right, and their errors grow instead.
        """
        passes = self.follower.passes + self.follower.in_view()
        self.misplaced = [each for each in passes if each.is_misplaced]
        passes = [self._unless_misplaced(each) for each in passes]
        tilt_error_deg = self.locator.tilt_error_deg
        located = [each.corrected(tilt_error_deg * fit_tilt) for each in passes if each.place]
        self.moved_ahead_m = along_line_error_m(located)
        located = [each.corrected(ahead_m=self.moved_ahead_m) for each in located]
        merged, ahead_m = merge(located), suspected_shift_m(located)
        if ahead_m and len(merge([p.corrected(ahead_m=ahead_m) for p in located])) >= len(merged):
            ahead_m = 0.0
        self.suspected_ahead_m = ahead_m
        slip = 0.0 if fit_tilt else math.sin(math.radians(tilt_error_deg))
        found = [
            (unit.passes, math.hypot(unit.doubt_m, ahead_m, slip * unit.passes[0].altitude_m))
            for unit in merged
        ]
        found += [([each], 0.0) for each in passes if not each.place]
        verdicts = _verdicts([seen for seen, _ in found], self._settings.sure_score)
        self.doubtful, self.boulders = verdicts.count("doubtful"), verdicts.count("boulder")
        sure = [verdict == "unit" for verdict in verdicts]
        return [
            describe(number, seen, origin, draft_m=self._site.vessel.draft_m, doubt_m=doubt_m)
            for number, (seen, doubt_m) in enumerate(compress(found, sure), 1)
        ]

    def swaths(self) -> list[Floats]:
        """The seabed that was seen, and placed reliably, up to the latest list of units."""
        margin_s = MISPLACED_MARGIN_S
        return self._swath.arrays(
            [(p.start_s - margin_s, p.end_s + margin_s) for p in self.misplaced]
        )

    def _unless_misplaced(self, seen: Pass) -> Pass:
        """A fault of the navigation that one pass shows also affects those beside it."""
        middle_s = (seen.start_s + seen.end_s) / 2
        affected = any(each.start_s <= middle_s <= each.end_s for each in self.misplaced)
        return replace(seen, place=None) if affected else seen


def _verdicts(units: list[list[Pass]], sure_score: float) -> list[str]:
    """Judged against the survey's other units, since scores fall in unfamiliar water."""
    best = [max(passes, key=lambda each: each.score * each.sightings) for passes in units]
    if not (best and sure_score):
        return ["unit"] * len(best)
    cubic = [each for each in best if not (each.cube and each.cube.is_round)]
    usual = [each for each in cubic if each.score >= sure_score] or best
    score, count = median(p.score for p in usual), median(p.sightings for p in usual)

    def verdict(seen: Pass) -> str:
        weak = seen.score < WEAK_SHARE * score
        # The fewer the pings, the more the boulder's better fit may be speckle.
        if seen.cube and seen.cube.roundness > (NEARLY_ROUND if weak else 1 / seen.sightings):
            return "boulder"
        if weak and seen.picture is not None and not seen.cube:
            return "doubtful"
        steady = seen.score >= sure_score and seen.presence >= STEADY_SHARE
        clear = seen.score >= min(sure_score, FAINT_SHARE * score)
        return "unit" if clear and (steady or seen.sightings >= BRIEF_SHARE * count) else "doubtful"

    return list(map(verdict, best))
