"""From sonar pings and navigation to an inventory of reef units."""

from __future__ import annotations

import datetime
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from aqua_sensing.core.errors import AquaError
from aqua_sensing.core.library_threads import without_library_threads
from aqua_sensing.core.progress import Progress, reported
from aqua_sensing.detection.runtime import Model
from aqua_sensing.navigation.stage import NavigationStage
from aqua_sensing.reef.ping.reading import reading_stage
from aqua_sensing.reef.report.results import ReefResults
from aqua_sensing.reef.source import Paths, ReefInput
from aqua_sensing.report.summary import Summary
from aqua_sensing.settings import Settings
from aqua_sensing.settings.site import Site
from aqua_sensing.survey.context import ContextStage


def reef(
    recording: Paths,
    out: str | Path,
    *,
    model: str | Path | None = None,
    nav: Paths = (),
    earlier: str | Path | None = None,
    site: Site | str | Path | None = None,
    settings: Settings | None = None,
    start: datetime.datetime | None = None,
    topic: str | None = None,
    video: bool = False,
    notes: Iterable[str] = (),
    overwrite: bool = False,
    progress: Progress | None = None,
    **sonar: Any,
) -> Summary:
    """Write the inventory and the report to `out`, and return the content of `summary.json`.

    `recording` is a survey folder, a bag, or one or more sonar logs or videos. `nav` names NMEA
    logs or a bag, in place of any that `recording` holds. `earlier` is another survey's results.
    `sonar` takes keys of the site's `sonar:` group, such as `range_m`, `fov_deg` and `fps`.
    """
    source = ReefInput(recording, nav, site, topic, start, **sonar)
    settings = (source.settings or Settings()).overridden_by(settings).with_model(model)
    network = reef_model(settings)
    context, reading = ContextStage(), reading_stage(network, settings.detection.min_score)
    results = ReefResults(
        out, settings, source, network.describe(), earlier=earlier, video=video, overwrite=overwrite
    )
    with results, without_library_threads():
        pings = context.run(reported(source.frames(), source.frame_count, progress))
        posed = NavigationStage(source.navigator).run(pings)
        for frame, ping in reading.run(posed):
            results.add(frame, ping)
        return results.finish(notes, context.health)


# `aqua_sensing.reef` is this package, so the public function needs another name.
map_reef = reef


def reef_model(settings: Settings) -> Model:
    if settings.detection.model == Settings().detection.model:
        raise AquaError(
            "name the reef model with --model FILE. To try the bundled one, which has seen "
            "simulated reefs only, give --model reef-simulated"
        )
    return Model(settings.detection.model, threads=1)
