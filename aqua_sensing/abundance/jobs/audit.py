"""Pick frames of a survey for the user to count by eye."""

from __future__ import annotations

import shlex
from collections import deque
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from aqua_sensing.abundance.audit_sheet import COLUMNS, has_counts
from aqua_sensing.core.arrays import Pixels
from aqua_sensing.core.errors import FileError
from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.core.progress import Progress, reported
from aqua_sensing.counting.pipeline import context_stage
from aqua_sensing.counting.report.annotate import plain_fan
from aqua_sensing.imaging.preprocess import Preprocessor
from aqua_sensing.imaging.settings import ImagingSettings
from aqua_sensing.report.folder import REPORT, SUMMARY, ResultsFolder
from aqua_sensing.report.page import Page
from aqua_sensing.report.summary import Summary, write_summary
from aqua_sensing.settings.site import Site
from aqua_sensing.survey.source import open_survey
from aqua_sensing.survey.water import Water

SHEET = "audit.csv"
# A second picture, up to this many frames earlier, shows what moves.
COMPANION_FRAMES = 10
# Enough for the eye, whatever scale the detector works at.
PIXELS_PER_RANGE = 600

Pair = tuple[SonarFrame, SonarFrame]


def audit(
    survey: str | Path,
    out: str | Path,
    *,
    frames: int = 20,
    site: str | Path | None = None,
    calibration: str | Path | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Summary:
    """Write pictures, a blank sheet and a page of instructions. `stock` reads the sheet back.

    `calibration` only goes into the command that the page tells the user to run next.
    """
    source = open_survey(survey, Path(site) if site else None)
    if overwrite and has_counts(Path(out) / SHEET):
        raise FileError(
            Path(out) / SHEET,
            "holds your counts, so it will not be replaced. To use them, give it as --counts; "
            "for a new sheet, choose another --out",
        )
    # A kind of its own, so that overwriting other results never takes the user's counts.
    with ResultsFolder(
        out, overwrite=overwrite, kind="audit", inputs=source.inputs, names=(SHEET, REPORT, SUMMARY)
    ) as folder:
        pings = reported(source.frames(), source.frame_count, progress)
        picks = _pick(context_stage(source.settings, source.site).run(pings), frames)
        if not picks:
            raise FileError(survey, "has no frame in a tier")
        command = ["aqua", "audit", survey, "--counts", Path(out) / SHEET]
        command += ["--site", site] if site else []
        command += ["--calibration", calibration] if calibration else []
        page = _instructions(source.site, shlex.join(map(str, command)))
        if not calibration:
            page.text("If you use a calibration, add --calibration and its file to that command.")
        sheet = folder.table(SHEET, COLUMNS)
        for earlier, frame in picks:
            info, name = frame.info, f"frames/frame_{frame.info.sequence:06d}.png"
            picture = _picture(frame, source.site, f"Count frame {info.sequence}")
            folder.path(name).write_bytes(cv2.imencode(".png", picture)[1].tobytes())
            sheet.add_row(name, info.sequence, info.time_s, info.placement.depth_m, "")
            page.heading(f"Frame {info.sequence}")
            page.picture(picture, f"Count this one. Depth {info.placement.depth_m:g} m.")
            if earlier is not frame:
                before = f"{info.time_s - earlier.info.time_s:.1f} s earlier"
                page.picture(_picture(earlier, source.site, before), "Only to show what moves.")
        page.write(folder)
        return write_summary(
            folder,
            "audit",
            frames=len(picks),
            inputs=source.inputs,
            model=None,
            settings={"frames": frames},
        )


def _pick(frames: Iterable[SonarFrame], wanted: int) -> list[Pair]:
    """A simple random sample, drawn in one pass, each with an earlier frame of its segment."""
    random = np.random.default_rng(0)
    recent: deque[SonarFrame] = deque(maxlen=COMPANION_FRAMES + 1)
    picks: list[Pair] = []
    in_tiers = (f for f in frames if f.info.placement.in_tier)
    for seen, frame in enumerate(in_tiers):
        if recent and recent[-1].info.segment != frame.info.segment:
            recent.clear()
        recent.append(frame)
        if seen < wanted:
            picks.append((recent[0], frame))
        elif (slot := int(random.integers(seen + 1))) < wanted:
            picks[slot] = recent[0], frame
    return sorted(picks, key=lambda pair: pair[1].info.sequence)


def _picture(frame: SonarFrame, site: Site, label: str) -> Pixels:
    scale = PIXELS_PER_RANGE / frame.info.geometry.far_m
    settings = ImagingSettings(pixels_per_m=min(scale, 5000), gaussian_px=1.0, morphology=False)
    (fan,) = Preprocessor(settings, site).step(frame)
    v, u = np.indices(fan.image.shape, float)
    countable = Water(site).countable(frame.info.placement.station, *fan.grid.to_metres(u, v))
    stretched = cv2.convertScaleAbs(fan.image * countable, alpha=255 / max(fan.image.max(), 128))
    return plain_fan(stretched, fan.grid, frame.info.geometry, label)


def _instructions(site: Site, command: str) -> Page:
    page = Page("Count by eye", site.name)
    page.answer(
        "Count the fish in each frame",
        "Our own counts are not shown, so that they cannot sway yours.",
    )
    page.bullets(
        [
            "Count every fish whose middle is inside the fan, faint and overlapping ones too.",
            "Leave out pipes, brackets and bubbles: they stay put in the earlier picture.",
            f"Write each number in the count column of {SHEET}. A blank skips the frame.",
            f"Then run: {command}",
        ]
    )
    return page
