"""Learn a site's calibration from surveys of a known stock."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

import yaml

from aqua_sensing import __version__
from aqua_sensing.abundance.assessment import MIN_FRAMES, assess
from aqua_sensing.abundance.audit_sheet import AuditSheet, read_audit_sheet
from aqua_sensing.abundance.calibration import (
    Calibration,
    CalibrationError,
    load_calibration,
)
from aqua_sensing.abundance.census import Census
from aqua_sensing.abundance.conditions import Conditions
from aqua_sensing.abundance.estimator import StockEstimator
from aqua_sensing.abundance.jobs.stock import detection_for, feed
from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.core.frames import FanImage
from aqua_sensing.core.progress import Progress
from aqua_sensing.core.tracks import Tracks
from aqua_sensing.settings import Settings
from aqua_sensing.survey.source import open_survey

# The 95% half-width of a stocking count, as a share of it, unless the user knows better.
USUAL_CENSUS_ERROR = 0.02
# No aperture or habit of the fish explains a census this many times our reading, or less.
MAX_MISMATCH = 8.0


def calibrate(
    surveys: str | Path | Sequence[str | Path],
    known: float | Sequence[float],
    out: str | Path,
    *,
    known_error: float | Sequence[float] = (),
    audits: Sequence[str | Path] = (),
    site: str | Path | None = None,
    settings: Settings | None = None,
    add: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Calibration:
    """Write the calibration file `out`; with `add`, extend the one that is there.

    Each survey has its `known` stock and may have a `known_error`, the 95% half-width in fish.
    """
    out = Path(out)
    paths = [surveys] if isinstance(surveys, str | Path) else list(surveys)
    stocks = _one_each("--known", known, len(paths))
    errors = _one_each(
        "--known-error", known_error or [USUAL_CENSUS_ERROR * n for n in stocks], len(paths)
    )
    sheets = [read_audit_sheet(Path(path)) for path in audits]
    if sheets and len(sheets) != len(paths):
        raise AquaError("give one --audit for each survey, or none")
    if not all(0 <= error < stock < 1e9 for stock, error in zip(stocks, errors, strict=True)):
        raise AquaError("--known must be above 0, and --known-error from 0 to less than that")
    if out.is_dir():
        raise FileError(out, "is a folder; --out names the calibration file, such as pond.yaml")
    if out.exists() and not (add or overwrite):
        raise FileError(out, "exists: choose another --out, or add --add or --overwrite")

    calibration = load_calibration(out) if add else None
    for index, path in enumerate(paths):
        sheet = sheets[index] if sheets else None
        census, conditions = _take_census(
            path, site, settings, sheet, stocks[index], errors[index], calibration, progress
        )
        try:
            calibration = with_census(calibration, census, conditions)
        except CalibrationError as error:
            raise FileError(path, str(error)) from None
    assert calibration is not None
    _write(calibration, out)
    return calibration


def with_census(earlier: Calibration | None, census: Census, conditions: Conditions) -> Calibration:
    censuses = earlier.censuses if earlier else []
    if earlier:
        earlier.check(conditions)
    if any(other.reading == census.reading for other in censuses):
        raise CalibrationError("this survey is already in the calibration")
    return Calibration(
        format_version=1,
        software_version=__version__,
        conditions=conditions,
        censuses=[*censuses, census],
    )


class _Tallying:
    """Keeps only what the estimate needs."""

    def __init__(self, estimator: StockEstimator, sheet: AuditSheet | None) -> None:
        self._estimator, self._sheet = estimator, sheet

    def add_image(self, image: FanImage) -> None:
        if self._sheet:
            self._sheet.check(image.info)

    def add_tracks(self, tracks: Tracks) -> None:
        self._estimator.add(tracks)


def _take_census(
    path: str | Path,
    site: str | Path | None,
    settings: Settings | None,
    sheet: AuditSheet | None,
    known: float,
    known_error: float,
    earlier: Calibration | None,
    progress: Progress | None,
) -> tuple[Census, Conditions]:
    survey = open_survey(path, Path(site) if site else None)
    settings = settings or survey.settings
    detection = detection_for(survey, settings)
    described = detection.describe() if detection else None
    estimator = StockEstimator(settings, survey.site, detector=described)
    feed(survey, settings, detection, estimator, _Tallying(estimator, sheet), progress)
    assessment = assess(
        estimator.tally,
        by_eye=sheet.counts if sheet else None,
        curve=earlier.curve if earlier else None,
    )
    reading, estimate = assessment.reading, assessment.estimate
    # Few tiers are no bar: a census learns what share of the fish those tiers see.
    if reading is None or estimate.status == "lower_bound" or estimate.frames < MIN_FRAMES:
        raise FileError(path, f"cannot calibrate anything: {estimate.reason}")
    if not 1 / MAX_MISMATCH < reading.fish / known < MAX_MISMATCH:
        raise FileError(
            path,
            f"shows about {reading.fish:,.0f} fish, too far from the {known:,.0f} known. "
            "Check --known, and the sizes in site.yaml",
        )
    census = Census(
        survey=Path(path).resolve().name, known=known, known_error=known_error, reading=reading
    )
    return census, estimator.conditions()


def _one_each(option: str, given: float | Sequence[float], surveys: int) -> list[float]:
    values = list(given) if isinstance(given, Sequence) else [given]
    if len(values) != surveys:
        raise AquaError(f"give one {option} for each survey: {len(values)} for {surveys}")
    return values


def _write(calibration: Calibration, out: Path) -> None:
    content = calibration.model_dump(mode="json")
    if out.suffix.lower() == ".json":
        text = json.dumps(content, indent=2) + "\n"
    else:
        text = yaml.safe_dump(content, sort_keys=False, default_flow_style=None)
    out.parent.mkdir(parents=True, exist_ok=True)
    # A full disk must not cost the censuses already in the file.
    unfinished = out.with_name(f".unfinished-{out.name}")
    try:
        unfinished.write_text(text, encoding="utf-8")
        unfinished.replace(out)
    finally:
        unfinished.unlink(missing_ok=True)
