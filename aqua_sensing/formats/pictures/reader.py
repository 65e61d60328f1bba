"""What videos, image folders and image topics share: pictures in, fan frames out."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.context import FrameInfo
from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.geometry import FanGeometry
from aqua_sensing.formats.pictures.dates import Start, date_in
from aqua_sensing.formats.polar import DamagedFrame
from aqua_sensing.formats.reader import Losses, Recording

if TYPE_CHECKING:
    from aqua_sensing.formats.pictures.fan_unwrap import FanUnwrapper
    from aqua_sensing.formats.pictures.pings import PolarReader

MAX_PICTURE_PIXELS = 64_000_000
MAX_PICTURE_SIDE = 16_384
PICTURE_LIMIT = f"{MAX_PICTURE_PIXELS // 10**6} megapixels and {MAX_PICTURE_SIDE:,} pixels a side"
# The fan is looked for in this many pictures of a dataset or live stream, or of a recording.
SAMPLED_PICTURES, SAMPLED_FROM_RECORDING = 16, 48

Picture = tuple[float, Pixels]


def check_picture_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PICTURE_PIXELS or max(width, height) > MAX_PICTURE_SIDE:
        raise DamagedFrame(f"{width} x {height} pixels is outside the limit of {PICTURE_LIMIT}")


def spread_over(count: int) -> set[int]:
    """Which of a recording's pictures to sample: the same for a video and for its frames."""
    last = SAMPLED_FROM_RECORDING - 1
    return {round(step * (count - 1) / last) for step in range(last + 1)}


class PictureRecording(Recording):
    @abstractmethod
    def _pictures(self, losses: Losses) -> Iterator[Picture]: ...

    def as_pictures(self) -> PictureRecording:
        """The same recording, taken to be a camera's."""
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
        """Pictures to find the fan in, the first among them."""
        spaced = islice(self._good_pictures(Losses()), 0, 3 * SAMPLED_FROM_RECORDING, 3)
        return (picture for _, picture in spaced)

    def _first_fan(self) -> FanGeometry | None:
        if self.sonar and self.sonar.range_m:
            return self._ping_reader.geometry
        # These may be a camera's pictures, so no fan is looked for.
        next(self._good_pictures(Losses()))
        return None

    def _read(self, losses: Losses) -> Iterator[SonarFrame]:
        reader = self._ping_reader
        for time_s, picture in self._pictures(losses):
            with losses.skipping():
                yield SonarFrame(FrameInfo(time_s, reader.geometry), reader.echo(picture))

    @cached_property
    def _ping_reader(self) -> FanUnwrapper | PolarReader:
        from aqua_sensing.formats.pictures.pings import ping_reader

        try:
            reader = ping_reader(self._samples(), self.sonar)
        except FileError:
            raise
        except AquaError as error:
            raise FileError(self.path, str(error)) from None
        for note in reader.notes:
            self._note(note)
        return reader
