"""Sums a survey's frames into blocks of a few seconds, with what the estimators need."""

from __future__ import annotations

import math
from array import array
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from aqua_sensing.abundance.density.volume import (
    BANDS,
    RINGS,
    Beam,
    SampledVolume,
    WallStrips,
    rings_of,
    sampled_volume,
)
from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.tracks import Tracks, Verdict
from aqua_sensing.settings.site import Site
from aqua_sensing.survey.context import SAME_DEPTH_M
from aqua_sensing.survey.counts import CountedVisit
from aqua_sensing.survey.water import Water

BLOCK_S = 15.0
MIN_TIER_FRAMES = 3
# A fish's crowd is its detected neighbours within this many body lengths.
CROWD_RADIUS = 1.5
CROWD_BINS = 24
# Surveys are ranged to about 13 body lengths, so this margin is about 0.4 of a body.
EDGE_MARGIN_IN_RANGES = 0.03
USUAL_LENGTH_IN_RANGES = 0.075
MIN_MEASURED_FISH = 10
# A typed length within this factor of the measured one agrees with it.
LENGTH_AGREEMENT = 1.25
LENGTH_EDGES_M = np.geomspace(0.01, 4.0, 601)


@dataclass(eq=False)
class Block:
    """Consecutive frames of one tier."""

    segment: int
    sweep: int
    start_s: float
    end_s: float
    numbers: array[int] = field(default_factory=lambda: array("i"))
    """Of its frames. Pings that were left out leave gaps."""
    counts: array[float] = field(default_factory=lambda: array("f"))
    """Fish detected in the sample, per frame."""
    pictured: array[float] = field(default_factory=lambda: array("f"))
    """The same over the whole picture, edges included."""
    coverage: array[float] = field(default_factory=lambda: array("f"))
    unresolved: float = 0.0
    """The fish, seen or hidden, of the frames that hold a mass too dense to count."""

    @cached_property
    def cells(self) -> Floats:
        """Detections by wall band, range and crowd."""
        return np.zeros((BANDS, RINGS, CROWD_BINS), np.float32)

    @property
    def frames(self) -> int:
        return len(self.counts)


@dataclass(eq=False)
class Tier:
    """Everything seen from one station and depth with one sonar setting."""

    info: FrameInfo
    beam: Beam
    sample: SampledVolume
    blocks: list[Block] = field(default_factory=list)
    lengths: Floats = field(default_factory=lambda: np.zeros(len(LENGTH_EDGES_M) - 1))
    """A histogram of measured fish over `LENGTH_EDGES_M`."""

    @property
    def frames(self) -> int:
        return sum(block.frames for block in self.blocks)


class Mean:
    """A running mean."""

    def __init__(self) -> None:
        self.total, self.count = 0.0, 0

    def add(self, values: Floats) -> None:
        self.total += float(values.sum(dtype=float))
        self.count += len(values)

    def value(self, default: float = math.nan) -> float:
        return self.total / self.count if self.count else default


class SurveyTally:
    """Takes confirmed tracks, or bare counts made elsewhere. Skips frames outside a tier."""

    def __init__(self, site: Site) -> None:
        self.site, self.water = site, Water(site)
        self.tiers: list[Tier] = []
        self.plan: WallStrips | None = None
        self.has_positions = False
        self.probes = np.zeros((3, RINGS, CROWD_BINS))
        """Number, summed gain and summed squared gain of the test echoes."""
        self.footprint_m2, self.speed_m_s = Mean(), Mean()
        self.length_m, self.width_m = Mean(), Mean()
        self._echo_length_m = Mean()
        self._spots = np.zeros(4)
        self._current: tuple[Tier, Block] | None = None

    @property
    def roaming_radius_m(self) -> float:
        """The radius of gyration of every sighting on the plan."""
        count, x, y, squares = self._spots
        return math.sqrt(max(squares / count - (x**2 + y**2) / count**2, 0)) if count else math.nan

    @property
    def usable_tiers(self) -> list[Tier]:
        tiers = [t for t in self.tiers if t.frames >= MIN_TIER_FRAMES and t.sample.volume_m3 > 0]
        return sorted(tiers, key=lambda tier: (tier.beam.station, tier.beam.depth_m))

    @property
    def measured_length_m(self) -> float | None:
        return self.length_m.value() if self.length_m.count >= MIN_MEASURED_FISH else None

    @property
    def typed_length_disagrees(self) -> bool:
        typed_m, measured_m = self.site.stock.length_m, self.measured_length_m
        if not (typed_m and measured_m):
            return False
        return max(typed_m, measured_m) > LENGTH_AGREEMENT * min(typed_m, measured_m)

    def add_counts(self, visit: CountedVisit) -> None:
        frames_per_block = math.ceil(BLOCK_S * visit.fps)
        tier, info = self._tier(visit.info), visit.info
        for start in range(0, len(visit.counts), frames_per_block):
            counts, first = visit.counts[start : start + frames_per_block], info.sequence + start
            start_s, end_s = first / visit.fps, (first + len(counts) - 1) / visit.fps
            numbers = array("i", range(first, first + len(counts)))
            tier.blocks.append(
                Block(info.segment, info.placement.sweep, start_s, end_s, numbers, counts, counts)
            )

    def add_tracks(self, tracks: Tracks) -> bool:
        """Whether this frame opened a tier, or gave it enough frames to be used."""
        info = tracks.info
        if not info.placement.in_tier:
            return False
        self.has_positions = True
        tier, block = self._place(info)
        assert self.plan is not None
        self._echo_length_m.add(tracks.fish().boxes.xylwa[:, 2])
        radius_m = CROWD_RADIUS * self.body_length_m(info)
        seen = np.flatnonzero(tracks.observed)
        centres = tracks.boxes.xylwa[seen, :2].astype(float)
        neighbours = KDTree(centres)

        def cells(points: Floats, itself: int) -> tuple[Ints, Ints]:
            crowd = neighbours.query_ball_point(points, radius_m, return_length=True) - itself
            ring = rings_of(np.hypot(*points.T), info.geometry.far_m)
            return ring, np.minimum(crowd, CROWD_BINS - 1)

        verdicts = tracks.verdicts[seen]
        fish = (verdicts == Verdict.FISH) | (verdicts == Verdict.BRIEF)
        counted = fish & tier.beam.counts_in(self.water, *centres.T)
        x, y = self.water.to_plan(tier.beam.station, *centres[counted].T)
        ring, crowd = cells(centres[counted], 1)
        np.add.at(block.cells, (self.plan.bands(x, y), ring, crowd), 1)
        block.numbers.append(info.sequence)
        block.counts.append(len(x))
        block.pictured.append(float(fish.sum()))
        block.coverage.append(tracks.crowding.coverage)
        if tracks.at_least:
            block.unresolved += len(x) + tracks.crowding.hidden_fish
        self._spots += np.array([len(x), x.sum(), y.sum(), x @ x + y @ y])

        measured = seen[counted & (verdicts == Verdict.FISH)]
        lengths, widths = tracks.boxes.xylwa[measured, 2:4].T
        bins = np.searchsorted(LENGTH_EDGES_M[1:-1], lengths)
        tier.lengths += np.bincount(bins, minlength=len(tier.lengths))
        self.length_m.add(lengths)
        self.width_m.add(widths)
        self.speed_m_s.add(np.hypot(*tracks.velocities[measured].T))

        probes = tracks.crowding.probes.astype(float)
        if len(probes):
            probes = probes[tier.beam.counts_in(self.water, probes[:, 0], probes[:, 1])]
            at = cells(probes[:, :2], 0)
            for power, sums in enumerate(self.probes):
                np.add.at(sums, at, probes[:, 2] ** power)
            self.footprint_m2.add(probes[:, 3])
        # The first test spares a long tier the sum over its blocks.
        return len(tier.blocks) <= MIN_TIER_FRAMES and tier.frames in (1, MIN_TIER_FRAMES)

    def body_length_m(self, info: FrameInfo) -> float:
        """The scale of crowds and shadows: as measured, and as typed only until then."""
        typed_m = self.site.stock.length_m or USUAL_LENGTH_IN_RANGES * info.geometry.far_m
        return self._echo_length_m.value(typed_m)

    def _place(self, info: FrameInfo) -> tuple[Tier, Block]:
        if self._current and self._current[1].segment == info.segment:
            tier, block = self._current
            if info.time_s - block.start_s < BLOCK_S:
                block.end_s = info.time_s
                return tier, block
        else:
            tier = self._tier(info)
        block = Block(info.segment, info.placement.sweep, info.time_s, info.time_s)
        tier.blocks.append(block)
        self._current = tier, block
        return self._current

    def _tier(self, info: FrameInfo) -> Tier:
        station, depth_m = info.placement.station, info.placement.depth_m
        if depth_m is None:
            raise AquaError(f"frame {info.sequence} is in a tier but has no depth")
        for tier in self.tiers:
            if (
                tier.beam.station == station
                and abs(tier.beam.depth_m - depth_m) < SAME_DEPTH_M / 2
                and (tier.info.sonar.mode, tier.info.sonar.gain)
                == (info.sonar.mode, info.sonar.gain)
                and tier.beam.fan.matches(info.geometry)
            ):
                return tier
        self.plan = self.plan or WallStrips(self.water, info.geometry.far_m)
        # In a narrow or short fan a full margin would leave nothing.
        share = min(EDGE_MARGIN_IN_RANGES, 0.08 * info.geometry.fov_rad)
        margin_m = share * info.geometry.far_m * self.has_positions
        aperture_deg = self.site.sonar.aperture_deg(info.sonar.mode)
        beam = Beam(station, depth_m, info.geometry, aperture_deg, margin_m)
        self.tiers.append(Tier(info, beam, sampled_volume(self.plan, beam)))
        return self.tiers[-1]
