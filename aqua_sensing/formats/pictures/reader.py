"""What videos, image folders and image topics share: pictures in, fan frames out."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.errors import FileError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.formats.pictures.dates import Start, date_in
from aqua_sensing.formats.polar import DamagedFrame
from aqua_sensing.formats.reader import Losses, Recording

if TYPE_CHECKING:
    from aqua_sensing.formats.pictures.fan_unwrap import FanUnwrapper

MAX_PICTURE_PIXELS = 64_000_000
MAX_PICTURE_SIDE = 16_384
SAMPLED_PICTURES = 16

Picture = tuple[float, Pixels]


def check_picture_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PICTURE_PIXELS or max(width, height) > MAX_PICTURE_SIDE:
        raise DamagedFrame(
            f"{width} x {height} pixels is outside the limit of "
            f"{MAX_PICTURE_PIXELS // 10**6} megapixels and {MAX_PICTURE_SIDE} a side"
        )


class PictureRecording(Recording):
    @abstractmethod
    def _pictures(self, losses: Losses, *, grey: bool = False) -> Iterator[Picture]:
        """With `grey`, colour may be left out where that saves time."""

    def as_pictures(self) -> PictureRecording:
        self._for_camera = True
        return self

    def start(self) -> Start | None:
        """When stamps that count from 0 began, if the recording's name or its folder's tells."""
        place = self.path.absolute()
        return date_in(f"{place.parent.name}/{place.name}")

    def pictures(self) -> Iterator[Picture]:
        """Each stamp and picture as stored, for cameras: 8-bit BGR, or grey of any depth."""
        self.losses = Losses()
        yield from self._good_pictures(self.losses)
        self._warn(self.losses)

    def _good_pictures(self, losses: Losses) -> Iterator[Picture]:
        empty = True
        with self._naming_the_file():
            for picture in self._pictures(losses):
                empty = False
                yield picture
        if empty:
            raise self._no_frames(losses)

    def _samples(self) -> Iterable[Pixels]:
        """A few pictures to find the fan in, the first among them."""
        spaced = islice(self._good_pictures(Losses()), 0, 3 * SAMPLED_PICTURES, 3)
        return (picture for _, picture in spaced)

    def _first_fan(self) -> FanGeometry | None:
        if self.sonar and self.sonar.range_m:
            return self._unwrapper.geometry
        # These may be a camera's pictures, so no fan is looked for.
        next(self._good_pictures(Losses()))
        return None

    def _read(self, losses: Losses) -> Iterator[SonarFrame]:
        unwrapper = self._unwrapper
        place = unwrapper.geometry.picture
        assert place is not None
        for time_s, picture in self._pictures(losses, grey=unwrapper.palette.grey):
            if picture.shape[:2] == (place.height, place.width):
                yield SonarFrame(FrameInfo(time_s, unwrapper.geometry), unwrapper.echo(picture))
            else:
                losses.add(f"its size is not the {place.width} x {place.height} of the first")

    @cached_property
    def _unwrapper(self) -> FanUnwrapper:
        from aqua_sensing.formats.pictures.fan_finder import NoFan
        from aqua_sensing.formats.pictures.fan_unwrap import FanUnwrapper

        sonar, samples = self.sonar, iter(self._samples())
        first = next(samples)
        if sonar is None or sonar.range_m is None:
            raise FileError(
                self.path,
                "pictures do not store the sonar's range. Give the distance to the fan's far "
                "edge with --range-m, or as sonar.range_m in site.yaml",
            )
        alike = chain([first], (other for other in samples if other.shape[:2] == first.shape[:2]))
        try:
            unwrapper = FanUnwrapper(alike, sonar.range_m, sonar.near_m or 0.0, sonar.fov_deg)
        except NoFan as error:
            raise FileError(self.path, str(error)) from None
        for doubt in _doubts(unwrapper, sonar.fov_deg):
            self._note(doubt)
        return unwrapper


def _doubts(unwrapper: FanUnwrapper, fov_deg: float | None) -> Iterator[str]:
    fan = unwrapper.fan
    measured_deg = math.degrees(2 * fan.half_angle_rad)
    if fov_deg and not math.isclose(fov_deg, measured_deg):
        yield (
            f"The fan in the picture opens {measured_deg:.1f} degrees, not {fov_deg:g}; "
            "the picture's opening is used."
        )
    if not fan.outlined:
        yield (
            "The fan's far edge is not visible, so the range is taken to reach the furthest echo "
            "or the picture's edge. Distances and lengths may be off by a tenth or so."
        )
    if unwrapper.share_outside > 0.02:
        yield (
            f"The picture cuts off {unwrapper.share_outside:.0%} of the fan. That water counts "
            "as empty, so densities come out too low."
        )
