"""The depths of a sweep."""

from __future__ import annotations

import math

from aqua_sensing.core.errors import AquaError
from aqua_sensing.devices.rigs.base import RigFault, check_travel
from aqua_sensing.settings.deployment import RigSettings, SurveyPlan
from aqua_sensing.settings.site import Site
from aqua_sensing.survey.water import Water

BOTTOM_CLEARANCE_M = 0.2


def tier_depths(plan: SurveyPlan, rig: RigSettings, site: Site) -> list[float]:
    """From the top down. Refuses a plan that the site or the rig cannot carry out."""
    water = Water(site)
    water.station(plan.station)
    bottom_m = water.depth_m - BOTTOM_CLEARANCE_M if plan.bottom_m is None else plan.bottom_m
    if bottom_m > water.depth_m:
        raise AquaError(
            f"survey.bottom_m is {bottom_m:g} m, but the site is only {water.depth_m:g} m deep"
        )
    count = math.floor(round((bottom_m - plan.top_m) / plan.step_m, 6)) + 1
    if count < 1:
        raise AquaError(
            f"no tier fits between survey.top_m, {plan.top_m:g} m, "
            f"and survey.bottom_m, {bottom_m:g} m"
        )
    depths = [round(plan.top_m + tier * plan.step_m, 6) for tier in range(count)]
    for depth_m, key in ((depths[0], "top_m"), (depths[-1], "bottom_m")):
        try:
            check_travel(depth_m, rig)
        except RigFault as fault:
            raise AquaError(f"the tier at {fault}; change survey.{key}") from None
    return depths
