"""What has changed since a census, and how far each change moves the count."""

from __future__ import annotations

import math

import numpy as np

from aqua_sensing.abundance.census import Census, SurveyReading
from aqua_sensing.abundance.density.walls import chance_of_change

# The share of the crowding correction, or of its change since a census, that may be wrong...
CROWDING_UNCERTAINTY = 0.25
# ...and of the Poisson correction, which knows nothing of the detector behind the counts.
POISSON_UNCERTAINTY = 1.0
# Larger fish are seen further off the beam's axis: the count goes with length to this power.
GROWTH_WIDENING = 0.13
GROWTH_UNCERTAINTY = 0.08
# For each unit of falloff, the logarithm of the count also moves by this much with that of
# length, with shade, and with the falloff itself. All three were fitted in simulation.
FAINT_GROWTH = 0.8
FAINT_SHADE = -0.055
FAINT_STEEPENING = -0.35
FAINT_UNCERTAINTY = 0.2
# With bright echoes a census reads this many times its stock. Only a lower reading shows that
# a falloff is due to faint echoes.
BRIGHT_READING = 1.38
FALLOFF_PER_SHORTFALL = 1.5
# The fish's own distribution can look like a falloff, so it is never known better than this.
FALLOFF_UNCERTAINTY = 0.1
# Counts made elsewhere have no range profile. This covers a small change in use of the walls.
UNSEEN_WALL_CHANGE = 0.045


def wall_change(then: SurveyReading, now: SurveyReading) -> tuple[float, float]:
    """A shift of the logarithm, and its error.

    If the fish use the walls as they did, the two wall corrections differ only by noise, and
    the shift takes that difference out again.
    """
    was, was_sd, found, found_sd = np.array(
        [then.wall_profile, then.wall_profile_sd, now.wall_profile, now.wall_profile_sd], float
    )
    if np.isnan(found - was).all():
        return 0.0, UNSEEN_WALL_CHANGE
    changed = chance_of_change(found - was, was_sd**2 + found_sd**2)
    difference = math.log(now.wall_correction / then.wall_correction)
    if_changed = (1 - changed) * difference**2 + then.wall_error**2 + now.wall_error**2
    # The cube root overweights a change, so that the interval also holds on the day of one.
    variance = changed ** (1 / 3) * if_changed
    return (changed - 1) * difference, math.sqrt(variance)


def echo_change(census: Census, now: SurveyReading) -> tuple[float, float]:
    """How much more of the stock is counted than at a census, as a logarithm, and its error."""
    then = census.reading
    growth = log_ratio(now.length_m, then.length_m)
    shading = 0.0 if now.shade is None or then.shade is None else now.shade - then.shade
    # Bright echoes can fall off too, but then the census counted more fish than the beam holds.
    shortfall = FALLOFF_PER_SHORTFALL * math.log(BRIGHT_READING * census.known / then.fish)
    falloff = max(min(((now.falloff or 0) + (then.falloff or 0)) / 2, shortfall), 0)
    chance_sd = math.hypot(now.falloff_sd, then.falloff_sd)
    # A steepening within its own error says little.
    steepening = ((now.falloff or 0) - (then.falloff or 0)) / (
        1 + (chance_sd / FALLOFF_UNCERTAINTY) ** 2
    )
    faint = FAINT_GROWTH * growth, FAINT_SHADE * shading, FAINT_STEEPENING * steepening
    crowding_uncertainty = POISSON_UNCERTAINTY if now.falloff is None else CROWDING_UNCERTAINTY
    return GROWTH_WIDENING * growth + falloff * sum(faint), math.hypot(
        crowding_uncertainty * log_ratio(now.crowding_correction, then.crowding_correction),
        GROWTH_UNCERTAINTY * growth,
        FAINT_UNCERTAINTY * falloff * math.hypot(*faint),
        math.hypot(FALLOFF_UNCERTAINTY, chance_sd / 2) * sum(faint),
    )


def log_ratio(now: float | None, then: float | None) -> float:
    return math.log(now / then) if now and then else 0.0
