"""Random schools, strays of other sizes and video exports, after the look of real recordings."""

from __future__ import annotations

import cmath
import math
from dataclasses import replace

import numpy as np

from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.imaging.fan import usual_scale
from aqua_sensing.simulation.pond.export import Export
from aqua_sensing.simulation.pond.scene import Scene
from aqua_sensing.simulation.pond.shoal import Shoal
from aqua_sensing.training.sonar_fish.scenes import Random, log_uniform

MAX_SCHOOL = 2500
SHORTEST_PX, LONGEST_PX = 5, 120


def random_schools(scene: Scene, random: Random) -> list[Shoal]:
    """One or two, from loose to a solid ball, and from hovering to too quick to follow."""
    head, length_m = scene.sonar, scene.fish.length_m
    width_ratio = random.uniform(0.12, 0.3)
    schools = []
    for number in range(random.choice([1, 1, 2])):
        bearing = math.radians(head.fov_deg) * random.uniform(-0.4, 0.4)
        radii_m = [length_m * log_uniform(random, 3, 22) for _ in range(2)]
        milling = random.random() < 0.3
        if milling:
            radii_m[1] = radii_m[0] * random.uniform(0.7, 1.3)
        coverage = (
            log_uniform(random, 0.03, 0.6)
            if random.random() < 0.7
            else log_uniform(random, 0.6, 2.5)
        )
        count = coverage * 4 * math.prod(radii_m) / (length_m**2 * width_ratio)
        speed_m_s = length_m * log_uniform(random, 0.5, 18)
        schools.append(
            Shoal(
                count=min(math.ceil(count), MAX_SCHOOL),
                length_m=length_m,
                centre=cmath.rect(head.range_m * random.uniform(0.35, 0.9), bearing),
                radii_m=(radii_m[0], radii_m[1]),
                course_rad=random.choice([random.uniform(-3.2, 3.2), random.normal(1.57, 0.4)]),
                speed_m_s=speed_m_s,
                milling=milling,
                drift_m_s=cmath.rect(length_m * random.uniform(0, 2), random.uniform(0, 6.3)),
                crab_rad=random.normal(0, 0.7) * (not milling and random.random() < 0.4),
                disorder_rad=log_uniform(random, 0.04, 0.5),
                length_spread=random.uniform(0.05, 0.25),
                width_ratio=width_ratio,
                head_on_share=min(random.uniform(0.3, 1.3), 1),
                thickness_rad=math.radians(head.aperture_deg) * random.uniform(0.1, 0.7),
                first_id=100_000 * (number + 1),
                seed=int(random.integers(2**31)),
            )
        )
    return schools


def random_strays(scene: Scene, random: Random) -> list[Shoal]:
    """A few fish all over the fan, from a third to several times the stock's length."""
    head, pixel_m = scene.sonar, 1 / usual_scale(scene.sonar.fan())
    half_width_m = head.range_m * math.sin(math.radians(head.fov_deg / 2))
    anywhere = Shoal(0, 0, 0.6 * head.range_m, (max(half_width_m, 0.4 * head.range_m),) * 2)
    strays = []
    for number in range(random.integers(1, 4)):
        large = random.random() < 0.7
        length_px = log_uniform(random, *((32, LONGEST_PX) if large else (SHORTEST_PX, 32)))
        length_m = min(length_px * pixel_m, 0.45 * head.range_m)
        strays.append(
            replace(
                anywhere,
                count=int(random.integers(1, 8 if large else 9)),
                length_m=length_m,
                course_rad=random.uniform(-3.2, 3.2),
                speed_m_s=length_m * log_uniform(random, 0.05 if large else 0.4, 3),
                crab_rad=random.normal(0, 0.5) * (random.random() < 0.3),
                width_ratio=log_uniform(random, 0.035, 0.24)
                if large
                else random.uniform(0.12, 0.28),
                thickness_rad=math.radians(head.aperture_deg) * random.uniform(0.3, 0.8),
                first_id=100_000 * (number + 5),
                seed=int(random.integers(2**31)),
            )
        )
    return strays


def random_export(first: SonarFrame, random: Random) -> Export:
    water, rough, bright = np.percentile(first.echo[::4, ::4], [35, 60, 99.8]).tolist()
    noise = max(rough - water, 1.0)
    removal, black = 0.0, 0.0
    if random.random() < 0.4:
        removal, black = random.uniform(0.7, 1), noise * random.uniform(-3, 1)
    elif random.random() < 0.4:
        black = water + noise * random.uniform(-2.5, 1.5)
    # Whoever sets the display leaves room for fish, even if none is in view yet.
    span = max(bright - black - removal * water, 10 * noise, 40)
    fan = first.info.geometry
    rows = round(usual_scale(fan) * fan.far_m * log_uniform(random, 0.5, 1.5))
    return Export(
        removal=removal,
        black=black,
        gain=random.uniform(110, 300) / span,
        gamma=log_uniform(random, 0.55, 1.8),
        rows=rows if random.random() < 0.8 else None,
        quality=int(random.integers(35, 95)),
    )
