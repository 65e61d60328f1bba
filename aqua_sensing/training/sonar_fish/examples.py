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
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.detection.detector import boxes_in_pixels
from aqua_sensing.detection.onnx_session import usable_threads
from aqua_sensing.detection.temporal import temporal_picture
from aqua_sensing.imaging.preprocess import Preprocessor
from aqua_sensing.imaging.settings import ImagingSettings
from aqua_sensing.settings.site import Site, Stock
from aqua_sensing.simulation.pond.view import FishTruth
from aqua_sensing.simulation.simulation import Simulation
from aqua_sensing.training.sonar_fish.backgrounds import Backgrounds, View, real_backgrounds, varied
from aqua_sensing.training.sonar_fish.scenes import (
    Random,
    log_uniform,
    random_scene,
    stocked,
    visible,
    with_black_floor,
    with_other_bodies,
)

Example = tuple[Pixels, Boxes]
"""A temporal picture and its boxes in pixels. A box of score 0 is neither asked for nor wrong."""

# Fish are taught a little fainter than they are scored; fainter still, they are left open.
TAUGHT_DB = 4.0
OPEN_DB = 0.0
REAL_GAMMA = 0.6
CLIPS = 3000


def training_examples(data: Path, clips: int = CLIPS) -> list[Example]:
    """The clips' seeds count from 0, so any seed from `clips` on is an unseen scene."""
    workers = usable_threads()
    shares = [range(first, clips, workers) for first in range(workers)]
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        made = dict(chain.from_iterable(pool.map(partial(_numbered_clips, data), shares)))
    return [example for seed in range(clips) for example in made[seed]]


def _numbered_clips(data: Path, seeds: range) -> list[tuple[int, list[Example]]]:
    cv2.setNumThreads(1)
    backgrounds = real_backgrounds(data)
    return [(seed, list(clip_examples(seed, backgrounds))) for seed in seeds]


def clip_examples(seed: int, backgrounds: Backgrounds | None = None) -> Iterator[Example]:
    random = np.random.default_rng([seed, 11])
    river = random.random() < 0.38
    scene, stated_m = random_scene(seed, river=river)
    if river:
        wanted = log_uniform(random, 0.002, 0.05)
    else:
        wanted = log_uniform(random, 0.004, 0.12) if seed % 5 < 3 else random.uniform(0.04, 0.35)
    real: View = []
    if river and backgrounds and random.random() < 0.45:
        views = backgrounds[random.integers(len(backgrounds))]
        real = varied(views[random.integers(len(views))], random)
    elif random.random() < 0.35:
        scene = (with_black_floor if river else with_other_bodies)(scene, random)
    if real:
        floor, bright = np.maximum(np.percentile(real[0], [20, 99]), (4, 60))
        fish_db = 20 / REAL_GAMMA * np.log10(bright * random.uniform(0.8, 2.5) / floor)
        greys = {"gamma": REAL_GAMMA, "log_range_db": None, "floor_grey": float(floor)}
        # Stronger side lobes would light up a floor that the real display shows black.
        greys["side_lobe_db"] = random.uniform(-60, -35)
        echo = scene.echo.model_copy(update={**greys, "fish_db": float(np.clip(fish_db, 15, 50))})
        scene = scene.model_copy(update={"echo": echo})
    simulation = Simulation(stocked(scene, wanted, seed) if seed % 23 else scene, seed)
    # Users choose their own smoothing, and their labelled frames keep it.
    imaging = ImagingSettings(gaussian_px=random.choice([0, 0.6]), morphology=random.random() < 0.1)
    preprocessor = Preprocessor(imaging, Site(stock=Stock(length_m=stated_m)))
    for frame, truth, kept in _clip(simulation, real, random):
        (fan,) = preprocessor.step(frame)
        if kept:
            truth = truth[truth.level_db >= OPEN_DB]
            xylwa = boxes_in_pixels(truth.xylwa, fan.grid) + np.array([0.5, 0.5, 0, 0, 0])
            scores = visible(truth, TAUGHT_DB).astype(np.float32)
            yield temporal_picture(fan), Boxes(xylwa.astype(np.float32), scores)


def _clip(
    simulation: Simulation, real: View, random: Random
) -> Iterator[tuple[SonarFrame, FishTruth, bool]]:
    """Bursts of pings with gaps between, so that a few pings reach a settled background."""
    period_s = 1 / random.choice([2, 5, 10, 10, 10, 10, 15, 25])
    gaps_s = np.zeros(13)
    gaps_s[[3, 5, 7, 10]] = random.uniform(0.3, 1.7) * np.array([0.5, 1, 2, 2])
    fan, scene = simulation.fan, simulation.scene
    view = simulation.viewpoint(scene.depths_m[0])
    moves = scene.scenery.bed and not real and random.random() < 0.3
    speed_m_s = turn_rad_s = 0.0
    if moves:  # The ground could not be followed across a gap.
        gaps_s, period_s = np.zeros(16), min(period_s, 0.15)
        speed_m_s, turn_rad_s = fan.far_m * log_uniform(random, 0.01, 0.1), random.normal(0, 0.03)
    times_s = np.cumsum(gaps_s) + period_s * np.arange(len(gaps_s))
    placement = Placement(tier=None if moves else 0)
    stripes = random.uniform(0, 0.12) * (random.random() < 0.4)
    flicker = random.uniform(0, 0.04) * (random.random() < 0.3)
    speckle = random.uniform(0.03, 0.25) * (len(real) == 1)
    for index, time_s in enumerate(times_s.tolist()):
        heading_rad = view.heading_rad + turn_rad_s * time_s
        now = replace(view, x_m=view.x_m + speed_m_s * time_s, heading_rad=heading_rad)
        background = None
        if real:
            ping = real[index % len(real)]
            grain = random.normal(1, speckle, (len(ping), ping.shape[1] // 2))
            grained = ping * cv2.resize(grain, ping.shape[::-1])
            background = cv2.convertScaleAbs(cv2.resize(grained, (fan.beams, fan.samples)))
        reach = simulation.renderer.reach
        fish = next(simulation.population.seen_from(now, reach, np.array([time_s])))
        echo, truth = simulation.renderer.render(fish, now, time_s, background)
        if stripes or flicker:  # Real beams and pings waver in gain, most visibly in the noise.
            wavering = random.normal(0, stripes, fan.beams) * random.random()
            noise = np.minimum(echo, np.uint8(np.median(echo[::8, ::8])))
            echo = echo * np.float32(random.normal(1, flicker)) + noise * wavering.astype("f4")
        kept = random.random() < (0.15 if gaps_s[index] else 0.55 if moves else 0.85)
        yield SonarFrame(FrameInfo(time_s, fan, placement=placement), echo), truth, kept
