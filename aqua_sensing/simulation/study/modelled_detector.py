"""Stands in for pictures and detector in the study's unrendered surveys.

It finds a fish by the level of its echo, and loses one that lies close to a brighter one.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist

from aqua_sensing.core.arrays import Flags, Floats
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.detections import Boxes, Crowding
from aqua_sensing.core.tracks import Tracks, Verdict
from aqua_sensing.counting.probes import probe_places
from aqua_sensing.simulation.pond.view import FishTruth

THRESHOLD_DB = 6.0
THRESHOLD_SPREAD_DB = 1.5
MERGE_LENGTHS = 0.3
PROBE_EVERY = 3


def modelled_tracks(info: FrameInfo, truth: FishTruth, random: np.random.Generator) -> Tracks:
    threshold = random.normal(THRESHOLD_DB, THRESHOLD_SPREAD_DB, len(truth))
    visible = truth[truth.in_fan & (truth.level_db > threshold)]
    fish, crowding = visible, Crowding()
    if len(visible):
        centres = np.column_stack([visible.x_m, visible.y_m])
        length_m = float(visible.length_m.mean())
        distinct = _distinct(centres, visible.level_db, length_m)
        fish = visible[distinct]
        if info.sequence % PROBE_EVERY == 0:
            places = probe_places(info.geometry, centres[distinct], length_m, random)
            gains = _gains(centres, visible.level_db, distinct, places, length_m, random)
            probes = np.column_stack([places, gains, np.zeros(len(places))])
            crowding = Crowding(probes=probes.astype(np.float32))
    return Tracks(
        info,
        Boxes(fish.xylwa, np.ones(len(fish), np.float32)),
        fish.ids,
        fish.velocity_m_s,
        np.ones(len(fish), bool),
        np.full(len(fish), Verdict.FISH),
        crowding=crowding,
    )


def _distinct(centres: Floats, levels: Floats, length_m: float) -> Flags:
    close = cdist(centres, centres) < MERGE_LENGTHS * length_m
    return np.asarray(~(close & (levels > levels[:, None])).any(axis=1))


def _gains(
    centres: Floats,
    levels: Floats,
    distinct: Flags,
    places: Floats,
    length_m: float,
    random: np.random.Generator,
) -> Floats:
    if not len(places):
        return np.zeros(0)
    together = np.vstack([centres, places])
    added = random.choice(levels[distinct], len(places)) + random.normal(0, 0.1, len(places))
    change = _distinct(together, np.append(levels, added), length_m).astype(float)
    change[: len(centres)] -= distinct
    return np.bincount(cdist(together, places).argmin(axis=1), change).astype(float)
