"""Finds the slips in `site.yaml` that would scale an estimate many times over."""

from __future__ import annotations

import numpy as np

from aqua_sensing.abundance.tally import SurveyTally

# An enclosure this wide, in metres and in sonar ranges, is more likely given in centimetres.
WIDEST_M, WIDEST_IN_RANGES = 150, 75
LONGEST_RANGE_IN_WIDTHS = 10
# What imaging sonars are sold with. An Oculus has 12 or 20 degrees; others take special lenses.
APERTURES_DEG = {"oculus": (7.0, 30.0), "": (2.5, 30.0)}
SHALLOWEST_SWEEP_IN_DEPTHS = 0.2
LONGEST_FISH_IN_RANGES = 0.4


def likely_slip(tally: SurveyTally, *, calibrated: bool) -> str:
    """Why the site's figures cannot be believed, or an empty string.

    A calibration made with the same size and aperture has absorbed them, right or wrong.
    """
    if tally.site.confirm_unusual:
        return ""
    checks = (
        [_length_slip] if calibrated else [_size_slip, _aperture_slip, _depth_slip, _length_slip]
    )
    slip = next(filter(None, (check(tally) for check in checks)), "")
    return slip and f"{slip}. If the figure is right, add 'confirm_unusual: true' to site.yaml"


def _range_m(tally: SurveyTally) -> float:
    return max(tier.beam.fan.far_m for tier in tally.tiers)


def _size_slip(tally: SurveyTally) -> str:
    across_m, range_m = float(np.ptp(tally.water.outline(), axis=0).max()), _range_m(tally)
    too_wide = across_m > max(WIDEST_M, WIDEST_IN_RANGES * range_m)
    if not too_wide and range_m <= LONGEST_RANGE_IN_WIDTHS * across_m:
        return ""
    return (
        f"the enclosure is {across_m:.4g} m across and the sonar's range is {range_m:.3g} m, so "
        "one of them seems to be in centimetres. Write metres in site.yaml"
    )


def _aperture_slip(tally: SurveyTally) -> str:
    for tier in tally.tiers:
        low, high = APERTURES_DEG.get(tier.info.sonar.device, APERTURES_DEG[""])
        if not low <= tier.beam.aperture_deg <= high:
            return (
                f"sonar.vertical_aperture_deg is {tier.beam.aperture_deg:g}, but such sonars have "
                f"{low:g} to {high:g} degrees. Give the beam's vertical opening from the data "
                "sheet, not the width of the fan"
            )
    return ""


def _depth_slip(tally: SurveyTally) -> str:
    depths_m, water_m = {tier.beam.depth_m for tier in tally.tiers}, tally.water.depth_m
    if len(depths_m) < 3 or max(depths_m) >= SHALLOWEST_SWEEP_IN_DEPTHS * water_m:
        return ""
    return (
        f"enclosure.depth_m is {water_m:g} m, but the deepest tier is at {max(depths_m):g} m, "
        "which leaves nearly all of the water unseen. Check the depth in site.yaml"
    )


def _length_slip(tally: SurveyTally) -> str:
    """The typed length matters only where no fish were measured."""
    typed_m, range_m = tally.site.stock.length_m or 0.0, _range_m(tally)
    if tally.measured_length_m or typed_m <= LONGEST_FISH_IN_RANGES * range_m:
        return ""
    return (
        f"stock.length_m is {typed_m:g} m, which is too long for a sonar range of {range_m:.3g} m. "
        "Write the length of one fish in metres"
    )
