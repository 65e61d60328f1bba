"""The parameters that all nodes of a run share, and the files they name."""

from __future__ import annotations

import datetime
import json
import shlex
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, Field

from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.settings import Group, load
from aqua_sensing.settings import Settings
from aqua_sensing.settings.deployment import Deployment, SonarLink
from aqua_sensing.settings.site import Site, Sonar, load_site

if TYPE_CHECKING:
    from aqua_sensing.abundance.calibration import Calibration
    from aqua_sensing.inputs.sonar import SonarInput
    from aqua_sensing.reef.source import ReefInput
    from aqua_sensing.survey.source import Survey

# A shell leaves the ~ of out:=~/pond alone.
GivenPath = Annotated[Path, AfterValidator(Path.expanduser)]


# Where the deployment is silent, a reef needs more range than a pond, and lies in the sea.
REEF_SONAR = {"range_m": 40.0, "salinity_ppt": 35.0}


class RunArguments(Group):
    job: Literal["fish", "reef"] = "fish"
    """What the sonar is looking for."""
    input: GivenPath | None = None
    """A recording or a survey to replay."""
    topic: str | None = None
    """The topic to read, if that is a bag with several."""
    out: GivenPath | None = None
    """The folder for the results."""
    site: GivenPath | None = None
    """A site.yaml. Unset: the input's own."""
    settings: GivenPath | None = None
    """A YAML file of algorithm settings."""
    deployment: GivenPath | None = None
    """A YAML file of equipment settings."""
    set: str = ""
    """Changes to either file, as group.key=value with spaces between them."""
    model: str | None = None
    """The detector: an ONNX file or a bundled name."""
    calibration: GivenPath | None = None
    """A file from `aqua calibrate`."""
    nav: GivenPath | None = None
    """An NMEA log or a bag, for the replay of a reef survey."""
    start: datetime.datetime | None = None
    """When a replayed video began, in UTC."""
    earlier: GivenPath | None = None
    """An earlier reef survey's results, to list what changed."""
    range_m: float | None = None
    """Far range of fan pictures."""
    near_m: float | None = None
    """Near range of fan pictures."""
    fov_deg: float | None = None
    """Opening of fan pictures."""
    fps: float | None = None
    """Frame rate of an image folder."""
    frame_id: str = Field(default="sonar_fan", min_length=1)
    """The tf frame of the results: x forward and y to port, in the plane of the fan."""
    lockstep: str = ""
    """For a lossless replay, the names of all its nodes. Empty in a live graph."""
    wait_for: str = ""
    """Names of nodes that must be there before the first frame is sent."""


class Run:
    """Opens each file once for the nodes of a process, and only if one of them asks."""

    def __init__(self, arguments: RunArguments) -> None:
        self.arguments = arguments

    @property
    def out(self) -> Path:
        if self.arguments.out is None:
            raise AquaError("give a folder for the results, as out:=DIR")
        return self.arguments.out

    @property
    def input(self) -> Path:
        if self.arguments.input is None:
            raise AquaError("give a recording or a survey, as input:=PATH")
        return self.arguments.input

    @cached_property
    def survey(self) -> Survey | None:
        """The input, if it is a survey."""
        if self.arguments.input is None or self.arguments.job == "reef":
            return None
        from aqua_sensing.survey.source import is_survey, open_survey

        return open_survey(self.input, self.arguments.site) if is_survey(self.input) else None

    @cached_property
    def reef(self) -> ReefInput:
        from aqua_sensing.reef.source import ReefInput

        given = self.arguments
        nav = given.nav or ()
        return ReefInput(self.input, nav, given.site, given.topic, given.start, **self._sonar)

    @cached_property
    def source(self) -> SonarInput:
        from aqua_sensing.inputs.sonar import SonarInput, open_sonar

        given = self.arguments
        if given.job == "reef":
            reef = self.reef
            return SonarInput(
                reef.site, reef.frames, reef.frame_count, reef.inputs, reef.recordings
            )
        if self.survey is None:
            return open_sonar(self.input, given.site, given.topic, **self._sonar)
        if self._sonar:
            raise AquaError(f"a survey takes {', '.join(self._sonar)} from its site.yaml")
        survey = self.survey
        recordings = [recording for recording, _ in survey.recordings]
        return SonarInput(survey.site, survey.frames, survey.frame_count, survey.inputs, recordings)

    @cached_property
    def site(self) -> Site:
        if self.arguments.input:
            return self.source.site
        from aqua_sensing.inputs.sonar import with_sonar

        return with_sonar(load_site(self.arguments.site), **self._sonar)

    @cached_property
    def calibration(self) -> Calibration | None:
        from aqua_sensing.abundance.calibration import load_calibration

        if self.survey:
            from aqua_sensing.abundance.jobs.stock import calibration_of

            return calibration_of(self.survey, self.arguments.calibration)
        return load_calibration(self.arguments.calibration) if self.arguments.calibration else None

    def describe_detector(self, settings: Settings) -> dict[str, Any]:
        from aqua_sensing.detection.stage import DetectionStage

        return DetectionStage(settings, self.site).describe()

    @cached_property
    def settings(self) -> Settings:
        """As with `aqua stock`, a live run's bag brings its own unless others are given."""
        changes = [change for change in self._changes if not _is_equipment(change)]
        if self.arguments.model:
            changes.append(f"detection.model={json.dumps(self.arguments.model)}")
        if self.arguments.input and not (changes or self.arguments.settings):
            stored = self.reef if self.arguments.job == "reef" else self.survey
            if stored and stored.settings:
                return stored.settings
        return load(Settings, self.arguments.settings, changes)

    @cached_property
    def deployment(self) -> Deployment:
        changes = [change for change in self._changes if _is_equipment(change)]
        given = load(Deployment, self.arguments.deployment, changes)
        if self.arguments.job != "reef":
            return given
        stated = given.sonar.model_dump(exclude_unset=True)
        return given.model_copy(update={"sonar": SonarLink(**REEF_SONAR | stated)})

    @property
    def _sonar(self) -> dict[str, float]:
        return self.arguments.model_dump(include=set(Sonar.model_fields), exclude_none=True)

    @property
    def _changes(self) -> list[str]:
        try:
            return shlex.split(self.arguments.set)
        except ValueError as error:
            raise AquaError(f"set:={self.arguments.set}: {error}") from None


def _is_equipment(change: str) -> bool:
    return change.partition(".")[0] in Deployment.model_fields


open_run = cache(Run)
