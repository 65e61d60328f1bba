"""Training pictures: short simulated clips, passed through the real preprocessing."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.context import FrameInfo, Placement
from aqua_sensing.core.cores import usable_threads
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.detection.temporal import temporal_picture
from aqua_sensing.imaging.fan import usual_scale
from aqua_sensing.imaging.preprocess import Preprocessor
from aqua_sensing.imaging.settings import ImagingSettings
from aqua_sensing.settings.site import Site
from aqua_sensing.simulation.pond.scene import Scene
from aqua_sensing.simulation.pond.shoal import Shoal, together
from aqua_sensing.simulation.pond.view import FishTruth
from aqua_sensing.simulation.simulation import Simulation
from aqua_sensing.training.sonar_fish.backgrounds import Backgrounds, View, real_backgrounds, varied
from aqua_sensing.training.sonar_fish.labels import labels
from aqua_sensing.training.sonar_fish.scenes import (
    Random,
    log_uniform,
    random_scene,
    stocked,
    with_black_floor,
    with_other_bodies,
)
from aqua_sensing.training.sonar_fish.schools import random_export, random_schools, random_strays

Example = tuple[Pixels, Boxes]
"""A temporal picture and its boxes in pixels, with the scores of `labels`."""

REAL_GAMMA = 0.6
CLIPS = 3600


def training_examples(data: Path, clips: int = CLIPS) -> list[Example]:
    """The clips' seeds count from 0, so any seed from `clips` on is an unseen scene."""
    with ProcessPoolExecutor(usable_threads(), get_context("spawn")) as pool:
        made = pool.map(partial(_examples_of_clip, data), range(clips), chunksize=20)
        return list(chain.from_iterable(made))


def _examples_of_clip(data: Path, seed: int) -> list[Example]:
    cv2.setNumThreads(1)
    return list(clip_examples(seed, real_backgrounds(data)))


def clip_examples(seed: int, backgrounds: Backgrounds | None = None) -> Iterator[Example]:
    random = np.random.default_rng([seed, 11])
    schooling = random.random() < 0.28
    river = random.random() < (0.5 if schooling else 0.35)
    scene = random_scene(seed, river=river, small=schooling and random.random() < 0.8)
    real: View = []
    if river and backgrounds and random.random() < (0.25 if schooling else 0.45):
        views = backgrounds[random.integers(len(backgrounds))]
        real = varied(views[random.integers(len(views))], random)
        scene = _as_bright_as(real[0], scene, random)
    elif random.random() < 0.35:
        scene = (with_black_floor if river else with_other_bodies)(scene, random)
    shoals = random_schools(scene, random) if schooling else []
    if random.random() < 0.45:
        shoals += random_strays(scene, random)
        # A large fish's echo is often broken into a few bright pieces.
        mottle = max(scene.echo.mottle, min(random.uniform(0, 1.4), 1))
        scene = scene.model_copy(update={"echo": scene.echo.model_copy(update={"mottle": mottle})})
    if seed % 19 and not schooling:
        scene = stocked(scene, _random_coverage(random, river), seed)
    simulation = Simulation(scene, seed)
    # Users choose their own smoothing, and their labelled frames keep it.
    imaging = ImagingSettings(
        pixels_per_m=usual_scale(simulation.fan) * _random_zoom(scene, random),
        gaussian_px=random.choice([0, 0.6, 0.6, 0.6]),
        morphology=random.random() < 0.04,
    )
    preprocessor, export = Preprocessor(imaging, Site()), None
    exported = not real and random.random() < (0.6 if scene.sonar.fov_deg < 40 else 0.15)
    for frame, truth, kept in _clip(simulation, shoals, real, random):
        if exported:
            export = export or random_export(frame, random)
            frame = export.apply(frame)
        (fan,) = preprocessor.step(frame)
        if kept:
            yield temporal_picture(fan), labels(fan, truth)


def _random_coverage(random: Random, river: bool) -> float:
    if river:
        return log_uniform(random, 0.002, 0.05)
    return log_uniform(random, 0.004, 0.12) if random.random() < 0.6 else random.uniform(0.04, 0.35)


def _random_zoom(scene: Scene, random: Random) -> float:
    """Preprocessing enlarges a wide fan whose echoes are small."""
    length_px = scene.fish.length_m * usual_scale(scene.sonar.fan())
    enlarged = scene.sonar.fov_deg > 40 and length_px < 9 and random.random() < 0.5
    return random.uniform(1.3, 2) if enlarged else 1.0


def _as_bright_as(real: Pixels, scene: Scene, random: Random) -> Scene:
    floor, bright = np.maximum(np.percentile(real, [20, 99]), (4, 60))
    fish_db = 20 / REAL_GAMMA * np.log10(bright * random.uniform(0.7, 2.5) / floor)
    changes = {"gamma": REAL_GAMMA, "log_range_db": None, "floor_grey": float(floor)}
    # Stronger side lobes would light up a floor that the real display shows black.
    changes |= {
        "side_lobe_db": random.uniform(-60, -35),
        "fish_db": float(np.clip(fish_db, 15, 50)),
    }
    return scene.model_copy(update={"echo": scene.echo.model_copy(update=changes)})


def _clip(
    simulation: Simulation, shoals: list[Shoal], real: View, random: Random
) -> Iterator[tuple[SonarFrame, FishTruth, bool]]:
    """Bursts of pings with gaps between, so that a few pings reach a settled background."""
    period_s = 1 / random.choice([1, 2, 5, 7, 10, 10, 10, 10, 15, 25])
    gaps_s = np.zeros(13)
    gaps_s[[3, 5, 7, 10]] = random.uniform(0.3, 1.7) * np.array([0.5, 1, 2, 2])
    fan, scene = simulation.fan, simulation.scene
    view = simulation.viewpoint(scene.depths_m[0])
    moves = scene.scenery.bed and not real and not shoals and random.random() < 0.4
    speed_m_s = turn_rad_s = 0.0
    if moves:  # The ground could not be followed across a gap.
        gaps_s, period_s = np.zeros(16), min(period_s, 0.15)
        speed_m_s, turn_rad_s = fan.far_m * log_uniform(random, 0.01, 0.1), random.normal(0, 0.03)
    times_s = np.cumsum(gaps_s) + period_s * np.arange(len(gaps_s))
    placement, navigated = Placement(tier=None if moves else 0), moves and random.random() < 0.6
    spikes = random.uniform(0, 0.002) * (random.random() < 0.08)
    stripes = random.uniform(0, 0.12) * (random.random() < 0.4)
    flicker = random.uniform(0, 0.04) * (random.random() < 0.3)
    speckle = random.uniform(0.03, 0.25) * (len(real) == 1)
    for index, time_s in enumerate(times_s.tolist()):
        heading_rad = view.heading_rad + turn_rad_s * time_s
        now = replace(view, x_m=view.x_m + speed_m_s * time_s, heading_rad=heading_rad)
        if navigated:
            placement = Placement(pose=now.pose)
        background = None
        if real:
            ping = real[index % len(real)]
            grain = random.normal(1, speckle, (len(ping), ping.shape[1] // 2))
            grained = ping * cv2.resize(grain, ping.shape[::-1])
            background = cv2.convertScaleAbs(cv2.resize(grained, (fan.beams, fan.samples)))
        reach = simulation.renderer.reach
        fish = next(simulation.population.seen_from(now, reach, np.array([time_s])))
        fish = together(fish, *(shoal.at(time_s) for shoal in shoals))
        echo, truth = simulation.renderer.render(fish, now, time_s, background)
        if stripes or flicker:  # Real beams and pings waver in gain, most visibly in the noise.
            wavering = random.normal(0, stripes, fan.beams) * random.random()
            noise = np.minimum(echo, np.uint8(np.median(echo[::8, ::8])))
            wavered = echo * np.float32(random.normal(1, flicker)) + noise * wavering.astype("f4")
            echo = np.clip(wavered + 0.5, 0, 255).astype(np.uint8)
        if spikes:  # Another sounder nearby.
            echo = np.where(random.random(echo.shape, np.float32) < spikes, np.uint8(255), echo)
        kept = random.random() < (0.1 if gaps_s[index] else 0.35 if moves else 0.5)
        yield SonarFrame(FrameInfo(time_s, fan, placement=placement), echo), truth, kept
