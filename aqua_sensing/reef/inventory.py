"""Collects a survey's pings into one record for each unit."""

from __future__ import annotations

from itertools import compress
from statistics import median

from aqua_sensing.core.errors import AquaError
from aqua_sensing.navigation.local_frame import LocalFrame
from aqua_sensing.navigation.mounting import Mounting
from aqua_sensing.reef.coverage import Lines, swath_point
from aqua_sensing.reef.following import UnitFollower
from aqua_sensing.reef.locating import STEEPEST_DEG, Locator
from aqua_sensing.reef.merging import lag_m, merge
from aqua_sensing.reef.passes import Pass
from aqua_sensing.reef.settings import ReefSettings
from aqua_sensing.reef.types import ReefPing
from aqua_sensing.reef.units import Errors, ReefUnit, describe
from aqua_sensing.settings.site import Site

# An Oculus's at its low frequency. It only sizes position errors and the swath.
USUAL_APERTURE_DEG = 20.0
# Shares of the survey's usual score and usual number of sightings, and of a pass's own pings.
FAINT, BRIEF, PATCHY = 0.6, 0.3, 0.6


class Inventory:
    """Keeps a small record and a picture for each pass over a unit, and nothing for a ping."""

    def __init__(self, settings: ReefSettings, site: Site) -> None:
        self._site, self._sure_score = site, settings.sure_score
        self.errors = Errors(settings.gnss_error_m, USUAL_APERTURE_DEG)
        self.locator = Locator()
        self.follower = UnitFollower(settings)
        self.track, self.swath = Lines(), Lines()
        self.frames = self.with_seabed = self.with_pose = 0
        self._lag_m = 0.0
        self.doubtful = 0
        """How many the latest list of units left out, as too faint beside the others."""

    def add(self, ping: ReefPing) -> list[int]:
        """Gives each of the ping's units a number, which it keeps while it stays in view."""
        info, cut = ping.info, self.locator.cut(ping)
        if not self.frames:
            self.errors = self.errors._replace(aperture_deg=self._aperture_deg(info.sonar.mode))
        self.frames += 1
        self.with_seabed += ping.seabed is not None
        if pose := info.placement.pose:
            self.with_pose += 1
            self.track.add(info.time_s, pose.x_m, pose.y_m)
        if cut:
            self.swath.add(info.time_s, *swath_point(cut, info.geometry, self.errors.aperture_deg))
        return self.follower.add(ping, cut)

    def units(self, origin: LocalFrame | None, *, fit_tilt: bool = False) -> list[ReefUnit]:
        """So far. With `fit_tilt`, the seabed corrects a sonar tilt that was only assumed."""
        error_deg = self.locator.tilt_error_deg if fit_tilt else 0.0
        passes = self.follower.passes + self.follower.in_view()
        located = [each.corrected(error_deg) for each in passes if each.place]
        self._lag_m = lag_m(located, self.errors)
        merged = merge([each.corrected(ahead_m=self._lag_m) for each in located], self.errors)
        found = [(unit.passes, unit.doubt_m) for unit in merged]
        found += [([each], 0.0) for each in passes if not each.place]
        sure = _convincing([seen for seen, _ in found], self._sure_score)
        found, self.doubtful = list(compress(found, sure)), sure.count(False)
        draft_m = self._site.vessel.draft_m
        return [
            describe(number, seen, self.errors, origin, draft_m=draft_m, doubt_m=doubt_m)
            for number, (seen, doubt_m) in enumerate(found, 1)
        ]

    def cautions(
        self, units: list[ReefUnit], origin: LocalFrame | None, mounting: Mounting
    ) -> list[str]:
        notes, locator = mounting.cautions(), self.locator
        if self.with_seabed < self.frames / 2:
            notes.append(
                f"Only {self.with_seabed:,} of {self.frames:,} pings show a seabed. The fan must "
                "stand upright, and its range must reach the bottom."
            )
        if not self.with_pose:
            notes.append(
                "No ping has a position, so the units have none, and one that was passed twice "
                "is listed twice. Navigation comes from --nav FILE, or from the folder or bag."
            )
        elif lost := sum(not unit.located for unit in units):
            notes.append(
                f"Units passed in a gap of the navigation: {lost:,}. They have no position, and "
                "may also be listed from another line."
            )
        if self.with_pose and not origin:
            notes.append(
                "The navigation is odometry without a fix, so positions are in its own metres. "
                "For latitude and longitude, give vessel.origin in site.yaml."
            )
        if locator.refused > locator.located / 4:
            notes.append(
                f"In {locator.refused:,} pings the mounting would stand the seabed on a slope of "
                f"over {STEEPEST_DEG:.0f} degrees, so they place no unit. Check its tilt and roll."
            )
        if error_deg := locator.tilt_error_deg:
            notes.append(
                f"The seabed shows a sonar tilt of {mounting.tilt_deg + error_deg:.0f} degrees, "
                "which was used. State it as vessel.tilt_deg in site.yaml."
                if mounting.tilt_is_assumed
                else f"The seabed suggests that the sonar looks {abs(error_deg):.0f} degrees "
                f"further {'down' if error_deg > 0 else 'up'} than its mounting says. If so, "
                "units are misplaced along each line."
            )
        if self.doubtful:
            notes.append(
                f"Objects left out as much fainter or briefer than the units: {self.doubtful:,}. "
                "Most are rocks; --set reef.sure_score=0 lists them."
            )
        if self._lag_m:
            notes.append(
                f"Lines sailed both ways disagreed, so every unit was moved {abs(self._lag_m):.1f} "
                f"m {'ahead' if self._lag_m > 0 else 'back'} along its line. Check "
                "vessel.forward_m and vessel.clock_offset_s in site.yaml."
            )
        return notes

    def _aperture_deg(self, mode: str) -> float:
        try:
            return self._site.sonar.aperture_deg(mode)
        except AquaError:
            return USUAL_APERTURE_DEG


def _convincing(units: list[list[Pass]], sure_score: float) -> list[bool]:
    """Judged against the survey's other units, since scores fall in unfamiliar water."""
    best = [max(passes, key=lambda each: each.score * each.sightings) for passes in units]
    if not (best and sure_score):
        return [True] * len(best)
    usual = [each for each in best if each.score >= sure_score] or best
    score, count = median(p.score for p in usual), median(p.sightings for p in usual)
    return [
        each.score >= min(sure_score, FAINT * score)
        and (
            each.sightings >= BRIEF * count
            or (each.score >= sure_score and each.presence >= PATCHY)
        )
        for each in best
    ]
