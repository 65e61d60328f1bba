"""The files and settings that the arguments of a run name."""

from __future__ import annotations

import difflib
import itertools
import json
import logging
import os
import shlex
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.settings import load
from aqua_sensing.detection.model_card import bundled_names
from aqua_sensing.detection.settings import ECHO
from aqua_sensing.launching.claims import claim
from aqua_sensing.launching.environment import LAUNCH_NAME, NO_PARENT, launch_arguments
from aqua_sensing.launching.next_run import run_parameters
from aqua_sensing.launching.siblings import agree_on
from aqua_sensing.nodes.runtime.arguments import RunArguments
from aqua_sensing.settings import Settings
from aqua_sensing.settings.deployment import Deployment, SonarLink
from aqua_sensing.settings.site import Site, Sonar, load_site

if TYPE_CHECKING:
    from aqua_sensing.abundance.calibration import Calibration
    from aqua_sensing.counting.series import Series
    from aqua_sensing.counting.transect.motion import VehicleMotion
    from aqua_sensing.detection.stage import DetectionStage
    from aqua_sensing.inputs.sonar import SonarInput
    from aqua_sensing.reef.source import ReefInput
    from aqua_sensing.survey.source import Survey

# Default sonar settings for a reef, which needs more range than a pond and lies in the sea.
REEF_SONAR = {"range_m": 40.0, "salinity_ppt": 35.0}
_ROBOT_DESCRIPTIONS = (".urdf", ".xacro", ".sdf", ".xml", ".world")


class Run:
    """Opens each file once for the nodes of a process, and only if one of them asks."""

    def __init__(self, arguments: RunArguments) -> None:
        self.arguments = arguments
        self.unpaced = False
        """Whether this process replays as fast as it can, so that stages may hold frames back."""
        self._detector: tuple[Any, DetectionStage] | None = None

    @cached_property
    def out(self) -> Path:
        """By default a folder that no other run has used or is about to."""
        if self.arguments.out:
            return self.arguments.out
        if not (name := os.environ.get(LAUNCH_NAME)):
            raise AquaError("give a folder for the results, as out:=DIR")
        for number in itertools.count(1):
            folder = Path("results", name if number == 1 else f"{name}-{number}")
            self._reservation = None if folder.exists() else claim(str(folder.absolute()))
            if self._reservation:
                break
        return agree_on("out", folder)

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
        from aqua_sensing.inputs.finding import is_reef_survey
        from aqua_sensing.survey.source import is_survey, open_survey

        if not is_survey(self.input) or is_reef_survey(self.input):
            return None
        return open_survey(self.input, self.arguments.site)

    @cached_property
    def reef(self) -> ReefInput:
        from aqua_sensing.reef.source import ReefInput

        given = self.arguments
        nav = given.nav or ()
        return ReefInput(self.input, nav, given.site, given.topic, given.start, **self._sonar)

    @cached_property
    def series(self) -> Series:
        """The input, as `aqua count` opens it."""
        from aqua_sensing.counting.series import Series

        return Series([self.input], self.arguments.site, self.arguments.topic, **self._sonar)

    @cached_property
    def source(self) -> SonarInput:
        from aqua_sensing.inputs.sonar import SonarInput

        if survey := self.survey:
            if self._sonar:
                raise AquaError(f"a survey takes {', '.join(self._sonar)} from its site.yaml")
            logs = [recording for recording, _ in survey.recordings]
            return SonarInput(survey.site, survey.frames, survey.frame_count, survey.inputs, logs)
        read = self.reef if self.arguments.job == "reef" else self.series
        return SonarInput(read.site, read.frames, read.frame_count, read.inputs, read.recordings)

    @cached_property
    def recorded_motion(self) -> VehicleMotion | None:
        """The vehicle's, if the input is a bag of fish pings with navigation."""
        if self.survey or self.arguments.job == "reef":
            return None
        from aqua_sensing.counting.transect.motion import recorded_motion

        return recorded_motion(self.source.recordings, self.site)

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
            from aqua_sensing.abundance.jobs.recalibrate import calibration_of

            return calibration_of(self.survey, self.arguments.calibration)
        return load_calibration(self.arguments.calibration) if self.arguments.calibration else None

    def detector(self, settings: Settings) -> DetectionStage:
        """The sonar's fish detector, loaded once for all the nodes that have these settings."""
        from aqua_sensing.detection.stage import DetectionStage

        key = settings.detection.model_dump(), settings.tracking.model_dump()
        if self._detector is None or self._detector[0] != key:
            threads = 1 if self.unpaced else None
            self._detector = key, DetectionStage(settings, self.site, threads=threads)
        return self._detector[1]

    @cached_property
    def settings(self) -> Settings:
        """The user's settings override those stored in a bag, as with the commands."""
        changes = [change for change in self._changes if not _is_equipment(change)]
        chosen = load(Settings, self.arguments.settings, changes).with_model(self._model)
        if self.arguments.input is None:
            return chosen
        stored = (
            self.reef if self.arguments.job == "reef" else self.survey or self.series
        ).settings
        return stored.overridden_by(chosen) if stored else chosen

    @cached_property
    def deployment(self) -> Deployment:
        chosen = [f"{key}={json.dumps(value)}" for key, value in run_parameters().items()]
        changes = [change for change in (*self._changes, *chosen) if _is_equipment(change)]
        given = load(Deployment, self.arguments.deployment, changes)
        if self.arguments.job != "reef":
            return given.suited_to_rig()
        stated = given.sonar.model_dump(exclude_unset=True)
        return given.model_copy(update={"sonar": SonarLink(**REEF_SONAR | stated)})

    @property
    def _model(self) -> str | None:
        """An included file sees its parent's arguments, where `model` often names the robot."""
        model = self.arguments.model
        inherited = model == launch_arguments().get("model") and NO_PARENT not in os.environ
        if model and inherited and _names_a_robot(model):
            logging.getLogger(__name__).warning("model:=%s is no detector, and is ignored", model)
            return None
        return model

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


def _names_a_robot(model: str) -> bool:
    """A robot description, or a bare word that is not even a misspelt detector."""
    path = Path(model)
    if path.suffix or path.name != model or path.exists():
        return path.suffix.lower() in _ROBOT_DESCRIPTIONS
    return not difflib.get_close_matches(model.lower(), [ECHO, *bundled_names()], cutoff=0.5)


open_run = cache(Run)
