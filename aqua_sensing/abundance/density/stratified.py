"""Integrates density over depth: the count in each tier over the volume that it sampled."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aqua_sensing.abundance.density.falloff import Falloff, range_falloff
from aqua_sensing.abundance.density.layers import layer_shares
from aqua_sensing.abundance.density.recovery import SATURATED_SHARE, UNRESOLVED_SHARE, Recovery
from aqua_sensing.abundance.density.sampling import Blocks, Sampling, sampling_error
from aqua_sensing.abundance.density.walls import WallUse, wall_use
from aqua_sensing.abundance.tally import Block, SurveyTally, Tier
from aqua_sensing.core.arrays import Floats

# Counts made elsewhere have no range profile, so wall avoidance goes unseen.
UNSEEN_WALL_ERROR = 0.08


@dataclass(frozen=True, eq=False)
class Stratified:
    """The stock if the beam were exactly its nominal aperture. Arrays have an entry per tier."""

    tiers: list[Tier]
    raw: Floats
    """Mean detections a frame."""
    corrected: Floats
    """With missed fish added."""
    layer_m: Floats
    wall_factor: Floats
    """Mean density over the plan, relative to that in the beam."""
    fish: Floats
    block_corrections: dict[Block, float]
    sampling: Sampling
    walls: WallUse
    falloff: Falloff
    shade: float
    """The body area that lies, on average, between a fish and the sonar."""
    recovery: Recovery
    recovery_error: float
    profile_error: float
    saturated: bool
    unseen_fish: float
    """The stock that would give, on average, one sighting in the whole survey."""

    @property
    def total(self) -> float:
        return float(self.fish.sum())

    @property
    def crowding_correction(self) -> float:
        uncorrected = float(self.fish @ (self.raw / self.corrected.clip(1e-12)))
        return self.total / uncorrected if uncorrected else 1.0

    @property
    def wall_correction(self) -> float:
        return self.total / float((self.fish / self.wall_factor).sum()) if self.total else 1.0


def stratify(
    tally: SurveyTally, tiers: list[Tier], curve: Sequence[float] | None = None
) -> Stratified:
    """`curve` is a census's recovery of test echoes, to use in place of this survey's."""
    assert tally.plan is not None
    plan, depth_m = tally.plan, tally.water.depth_m
    timeline = sorted(
        ((block, index) for index, tier in enumerate(tiers) for block in tier.blocks),
        key=lambda entry: entry[0].numbers[0],
    )
    frames = np.array([tier.frames for tier in tiers], float)
    strip_volumes = np.array([tier.sample.by_strip_m3 for tier in tiers])
    volumes = strip_volumes.sum(axis=1)

    # Add the fish that the detector missed.
    recovery = Recovery(tally, curve)
    corrections = [recovery.correct(tiers[index], block) for block, index in timeline]
    by_cell = np.array([correction.by_cell for correction in corrections])
    by_band = by_cell.sum(axis=2)
    raw = np.array([np.mean(block.counts) for block, _ in timeline], float)
    factors = np.divide(by_band.sum(axis=1), raw, out=np.ones_like(raw), where=raw > 0)
    blocks = Blocks(
        tier=np.array([index for _, index in timeline]),
        share=np.array([block.frames / frames[index] for block, index in timeline]),
        fish=by_band.sum(axis=1),
        volume_m3=volumes[[index for _, index in timeline]],
        frame_variance=np.array([np.var(block.counts) for block, _ in timeline]) * factors**2,
        turnovers=np.array([_turnovers(tally, tiers[index], block) for block, index in timeline]),
    )

    # Give each tier its layer of the water column.
    shares, profile_error = layer_shares(
        np.array([tier.sample.by_depth_m3 for tier in tiers]), frames * volumes, depth_m
    )
    expansion = shares * depth_m * plan.area_m2 / volumes
    weight = expansion[blocks.tier] * blocks.share

    # Allow for fish that avoid or follow the walls.
    walls, falloff = WallUse.even(UNSEEN_WALL_ERROR), Falloff()
    if tally.has_positions:
        samples = [tiers[index].sample for index in blocks.tier]
        noise, dispersion = (
            weight * blocks.kept_variance,
            sampling_error(blocks, expansion).dispersion,
        )
        falloff = range_falloff(samples, by_cell * weight[:, None, None], noise * dispersion)
        walls = wall_use(
            samples, by_band * weight[:, None], noise, dispersion, plan.strip_areas_m2, falloff
        )
    seen = strip_volumes * [falloff.found(tier.sample) for tier in tiers]
    in_beam = seen @ walls.density / seen.sum(axis=1)
    wall_factor = plan.strip_areas_m2 @ walls.density / plan.area_m2 / in_beam

    corrected = blocks.by_tier(blocks.share * blocks.fish)
    cells = np.zeros(tally.probes.shape[1:])
    for block_weight, (block, _) in zip(
        weight, timeline if tally.has_positions else (), strict=False
    ):
        cells += block_weight * block.cells.sum(axis=0) / block.frames
    shades = np.array([correction.shade for correction in corrections])
    saturated = blocks.fish * [correction.saturated for correction in corrections]
    unresolved = np.array([block.unresolved / block.frames for block, _ in timeline])
    # A mass that shows in most of a block's frames is there in the others too.
    unresolved = np.where(unresolved > raw / 2, np.maximum(raw, unresolved), unresolved)
    too_dense = (
        weight @ saturated > SATURATED_SHARE * weight @ blocks.fish
        or weight @ unresolved > UNRESOLVED_SHARE * weight @ np.maximum(raw, unresolved)
    )
    looks_m3 = float((volumes[blocks.tier] / blocks.kept_variance).sum())
    return Stratified(
        tiers=tiers,
        raw=blocks.by_tier(blocks.share * raw),
        corrected=corrected,
        layer_m=shares * depth_m,
        wall_factor=wall_factor,
        fish=expansion * wall_factor * corrected,
        block_corrections={b: float(f) for (b, _), f in zip(timeline, factors, strict=True)},
        sampling=sampling_error(blocks, expansion * wall_factor),
        walls=walls,
        falloff=falloff,
        shade=float(weight * blocks.fish @ shades / max(weight @ blocks.fish, 1e-12)),
        recovery=recovery,
        recovery_error=recovery.relative_error(cells),
        profile_error=profile_error,
        saturated=bool(too_dense),
        unseen_fish=plan.area_m2 * depth_m / looks_m3,
    )


def _turnovers(tally: SurveyTally, tier: Tier, block: Block) -> float:
    # Without tracks, fish are taken to cruise at a body length a second.
    speed_m_s = max(tally.speed_m_s.value(tally.body_length_m(tier.info)), 0.02)
    stay_s = 0.5 * math.sqrt(tier.sample.area_m2) / speed_m_s
    return (block.end_s - block.start_s) / stay_s
