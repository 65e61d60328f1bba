"""Write a simulated reef survey in real formats, with its truth beside it."""

from __future__ import annotations

import itertools
import json
from pathlib import Path
from typing import Any

from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.progress import Progress
from aqua_sensing.formats.oculus.log import write_oculus_log
from aqua_sensing.report.folder import ResultsFolder
from aqua_sensing.simulation.pond.job import check_room, write_site
from aqua_sensing.simulation.reef.scene import ReefScene
from aqua_sensing.simulation.reef.survey import ReefSurvey


def simulate_reef(
    scene: ReefScene,
    out: str | Path,
    *,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Write a survey folder that `aqua reef` reads, and return the content of its `truth.json`."""
    with ResultsFolder(out, overwrite=overwrite, kind="survey") as folder:
        survey = ReefSurvey(scene, seed)
        total, done = survey.frame_count, itertools.count(1)
        check_room(total, scene.sonar, folder.out)
        if survey.runs_aground():
            raise AquaError("the vessel runs aground: raise seabed.depth_m or lower its slope_deg")
        write_site(survey.site, folder)
        truth = survey.truth()
        folder.write_text("truth.json", json.dumps(truth, indent=2) + "\n")
        with folder.path("nav.nmea").open("w", encoding="ascii", newline="") as log:
            log.writelines(survey.nmea())

        def ping(time_s: float) -> SonarFrame:
            if progress:
                progress(next(done), total)
            return survey.ping(time_s)[0]

        for number, line in enumerate(survey.voyage.lines, 1):
            pings = map(ping, survey.times_s(line).tolist())
            write_oculus_log(folder.path(f"line_{number:02d}.oculus"), pings)
    return truth
