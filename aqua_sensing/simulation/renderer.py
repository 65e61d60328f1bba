"""Turns fish and scenery into a polar ping, and says what is true of each fish's echo."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from aqua_sensing.core.arrays import Floats, Pixels
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.settings.site import Enclosure
from aqua_sensing.simulation.backdrop import Backdrop, apparent
from aqua_sensing.simulation.bubbles import rising
from aqua_sensing.simulation.canvas import Bodies, Canvas, Outline
from aqua_sensing.simulation.echo import Echo, power
from aqua_sensing.simulation.population import Reach
from aqua_sensing.simulation.scenery import Scenery
from aqua_sensing.simulation.shadows import cast_shadows
from aqua_sensing.simulation.speckle import SpeckleBank
from aqua_sensing.simulation.view import Fish, FishTruth, Viewpoint

# An echo weaker than this share of the noise is not painted.
FAINTEST = 0.25
TRAITS = 8191
RINGING_M = 0.04


class _Lit(NamedTuple):
    truth: FishTruth
    on_axis: Floats
    """Each fish's power were it on the beam's axis, before the receiver's gain."""
    weight: Floats
    """The beam pattern at each fish."""
    transmission: Floats


class Renderer:
    """One sonar in one place of work. Without an enclosure the water has no bounds.

    For a river or the sea bed, give a rectangle so large that its walls are out of range.
    """

    def __init__(
        self,
        fan: FanGeometry,
        echo: Echo,
        *,
        aperture_deg: float = 12.0,
        enclosure: Enclosure | None = None,
        scenery: Scenery | None = None,
        seed: int = 0,
    ) -> None:
        self.fan, self.echo, self._enclosure, self._seed = fan, echo, enclosure, seed
        self._aperture_rad, self._scenery = math.radians(aperture_deg), scenery or Scenery()
        widest = min(float(np.abs(fan.bearings_rad).max()), math.pi / 2)
        self.reach = Reach(fan.far_m, widest, echo.reach_rad(self._aperture_rad))
        self._rng = rng = np.random.default_rng([seed, 4])
        self._canvas = canvas = Canvas(fan, echo)
        self._backdrop = Backdrop(canvas, echo, self._aperture_rad, enclosure, self._scenery, rng)
        self._brightness_db = echo.fish_db + echo.fish_spread_db * rng.standard_normal(TRAITS, "f4")
        self._phase = rng.uniform(0, 2 * np.pi, TRAITS).astype(np.float32)
        self._beat_rad_s = rng.uniform(7, 15, TRAITS).astype(np.float32)

        outward = canvas.ranges_m / np.float32(fan.far_m)
        stripes = power(echo.stripes_db * rng.standard_normal(canvas.shape[1], np.float32))
        edges = power(-echo.edge_loss_db * (canvas.bearings_rad / widest) ** 2)
        self._gain = power(echo.gain_slope_db * outward) * edges * stripes
        ringing = power(echo.ringing_db) * np.exp(-np.minimum(canvas.ranges_m / RINGING_M, 50))
        self._noise = (power(echo.noise_slope_db * outward) + ringing) * stripes
        self._pings = 0
        self._banks: tuple[SpeckleBank, SpeckleBank] | None = None
        self._still = lru_cache(maxsize=64)(self._still_echoes)
        # Indexed by the upper half of a float32, which makes any grey scale one look-up.
        powers = (np.arange(0x7F00, dtype=np.uint32) << 16 | 0x8000).view(np.float32)
        self._greys = np.clip(np.rint(echo.to_grey(powers.astype(float))), 0, 255).astype(np.uint8)

    def truth(self, fish: Fish, view: Viewpoint, time_s: float) -> FishTruth:
        """The truth that `render` would give, without the pixels."""
        return self._light(fish, time_s, self._still(view), self._noise).truth

    def render(
        self, fish: Fish, view: Viewpoint, time_s: float, background: Pixels | None = None
    ) -> tuple[Pixels, FishTruth]:
        """A uint8 ping of samples x beams.

        A real uint8 `background` of that shape replaces the noise and the still scenery.
        """
        canvas, echo, rng = self._canvas, self.echo, self._rng
        self._banks = speckle, grain = self._banks or (
            SpeckleBank(canvas.shape, echo.speckle, canvas.sigma_cells),
            SpeckleBank((self.fan.samples, self.fan.beams), echo.grain),
        )
        self._pings += 1
        if background is None:
            still = self._still(view)
            lit = self._light(fish, time_s, still, self._noise)
        else:
            real = cv2.LUT(background, echo.from_grey(np.arange(256, dtype=np.float32)))
            local = cv2.blur(cv2.resize(real, canvas.shape[::-1]), (9, 9))
            lit = self._light(fish, time_s, canvas.blank(), np.maximum(local, 1))

        field = canvas.blank()
        self._paint_fish(field, fish, lit, view, time_s)
        self._paint_bubbles(field, view, time_s)
        field = self._receive(field)
        if background is None:
            still = still * cv2.resize(lit.transmission, canvas.shape[::-1])
            cv2.scaleAdd(still, 1 - echo.frozen, field, field)
            field += self._noise
        field *= speckle.draw(self._pings, rng)
        if background is None:
            # The same viewpoint meets the same interference; the least move changes it.
            same_place = np.random.default_rng([self._seed, abs(hash(view))])
            still *= speckle.draw(int(same_place.integers(1000)), same_place)
            cv2.scaleAdd(still, echo.frozen, field, field)
        ping = canvas.to_beams(field)
        ping *= grain.draw(self._pings, rng)
        if background is not None:
            # Only what stands above the noise came from the water and can be shadowed.
            shade = 1 - cv2.resize(lit.transmission, ping.shape[::-1])
            ping += real - shade * np.maximum(real - 1, 0)
        return self._greys.take(ping.view(np.uint16)[:, 1::2], mode="clip"), lit.truth

    def _still_echoes(self, view: Viewpoint) -> Floats:
        return self._receive(self._backdrop.seen_from(view))

    def _receive(self, field: Floats) -> Floats:
        """Blur, gain error, and the side lobes that draw an arc through a strong echo."""
        canvas = self._canvas
        field = canvas.blur(field)
        field *= self._gain
        beams_per_column = canvas.column_rad / math.radians(self.echo.beam_width_deg)
        leak = power(self.echo.side_lobe_db) * beams_per_column / 10
        field += cv2.reduce(field, 1, cv2.REDUCE_SUM) * np.float32(leak)
        return field

    def _light(self, fish: Fish, time_s: float, still: Floats, noise: Floats) -> _Lit:
        canvas, echo, fan = self._canvas, self.echo, self.fan
        x, y, elevation = apparent(fish.x_m, fish.y_m, fish.z_m)
        distance, bearing = np.maximum(np.sqrt(x * x + y * y), 1e-3), np.arctan2(y, x)
        side_on = np.sin(fish.heading_rad - bearing) ** 2
        head_on = 1 - side_on
        weight = echo.pattern(elevation, self._aperture_rad)

        # A body is about as tall as it is wide, and blocks that share of the vertical beam.
        blocked = np.minimum(fish.width_m / (distance * self._aperture_rad), 1) * weight
        span = np.sqrt(fish.length_m**2 * side_on + fish.width_m**2 * head_on) / distance
        cell = canvas.rows(distance), canvas.columns(bearing)
        transmission, reaching = cast_shadows(canvas, cell, span, blocked * echo.shadow)

        trait = fish.ids % TRAITS
        level_db = self._brightness_db[trait] - echo.head_on_loss_db * head_on
        level_db += echo.flicker_db * np.sin(self._beat_rad_s[trait] * (0.37 * time_s + 100))
        on_axis = power(level_db) * (fish.length_m / echo.reference_length_m) * reaching

        body = (0.22 * fish.width_m) ** 2  # the variance of the profile across it
        blur = canvas.sigma_m**2 * side_on + (distance * canvas.sigma_rad) ** 2 * head_on
        flat = cell[0] * canvas.shape[1] + cell[1]
        peak = on_axis * weight * np.sqrt(body / (body + blur)) * self._gain.take(flat)
        level_db = 10 * np.log10(peak / (still.take(flat) * reaching + noise.take(flat)) + 1e-12)

        in_fan = (distance >= fan.near_m) & (distance <= fan.far_m)
        in_fan &= (bearing <= fan.bearings_rad[0]) & (bearing >= fan.bearings_rad[-1])
        in_aperture = in_fan & (np.abs(elevation) <= self._aperture_rad / 2)
        shape = (fish.heading_rad, fish.length_m, fish.width_m, fish.velocity_m_s)
        truth = FishTruth(fish.ids, x, y, *shape, elevation, in_fan, in_aperture, level_db)
        return _Lit(truth, on_axis, weight, transmission)

    def _paint_fish(
        self, field: Floats, fish: Fish, lit: _Lit, view: Viewpoint, time_s: float
    ) -> None:
        echo, truth, trait = self.echo, lit.truth, fish.ids % TRAITS
        distance = np.maximum(np.hypot(truth.x_m, truth.y_m), 1e-3)
        direct = lit.on_axis * lit.weight
        paths = [(distance, direct), (distance + echo.ghost_delay_m, direct * power(echo.ghost_db))]
        if self._enclosure:
            cos, sin = math.cos(view.tilt_rad), math.sin(view.tilt_rad)
            below = fish.x_m * sin - fish.z_m * cos
            for plane_m in (-view.depth_m, self._enclosure.depth_m - view.depth_m):
                # Out directly and back from the fish's mirror image, or the other way round.
                drop = 2 * (plane_m - below)
                x, y, elevation = apparent(fish.x_m + drop * sin, fish.y_m, fish.z_m - drop * cos)
                both_ways = np.sqrt(lit.weight * echo.pattern(elevation, self._aperture_rad))
                level = lit.on_axis * both_ways * power(echo.multipath_db)
                paths.append(((distance + np.hypot(x, y)) / 2, level))
        ranges, levels = np.array(paths).transpose(1, 0, 2)
        path, row = np.nonzero(levels > FAINTEST)
        stretch, phase = ranges[path, row] / distance[row], self._phase[trait[row]]
        bodies = Bodies(
            truth.x_m[row] * stretch,
            truth.y_m[row] * stretch,
            fish.heading_rad[row],
            fish.length_m[row],
            fish.width_m[row],
            levels[path, row],
            phase + self._beat_rad_s[trait[row]] * time_s,
            phase,
        )
        outline = Outline(echo.taper, echo.bend, echo.body_waves, echo.mottle)
        self._canvas.paint(field, bodies, outline)

    def _paint_bubbles(self, field: Floats, view: Viewpoint, time_s: float) -> None:
        bottom_m = self._enclosure.depth_m if self._enclosure else view.depth_m + self.fan.far_m
        streams = []
        for stream in self._scenery.bubbles:
            at, depth, level_db = rising(stream, bottom_m, time_s)
            x, y, elevation = apparent(*view.to_sonar(at, depth))
            level = power(level_db) * self.echo.pattern(elevation, self._aperture_rad)
            zero, size = np.zeros(len(x)), np.full(len(x), stream.size_m)
            streams.append(
                np.array([x, y, zero, size, size, level, zero, zero])[:, level > FAINTEST]
            )
        if streams:
            self._canvas.paint(field, Bodies(*np.hstack(streams)), Outline(taper=0.5))
