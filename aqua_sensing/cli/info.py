"""`aqua info`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aqua_sensing.cli import options
from aqua_sensing.core.errors import FileError

if TYPE_CHECKING:
    from aqua_sensing.formats.recording import RecordingInfo


def info(
    recording: Annotated[
        Path, typer.Argument(help="A sonar log, a bag, a video, a folder of images or an NMEA log.")
    ],
    as_json: options.Json = False,
    range_m: options.RangeM = None,
    fov_deg: options.FovDeg = None,
    near_m: options.NearM = None,
    fps: options.Fps = None,
    apex_px: options.ApexPx = None,
    px_per_m: options.PxPerM = None,
    polar: options.Polar = None,
    beam_spacing: options.BeamSpacing = None,
    topic: options.Topic = None,
) -> None:
    """Show a recording's format, length and fan."""
    from aqua_sensing.formats.recording import open_recording

    sonar = None
    given: dict[str, object] = {"range_m": range_m, "fov_deg": fov_deg, "near_m": near_m}
    given |= {"fps": fps, "apex_px": apex_px, "px_per_m": px_per_m}
    given |= {"polar": polar, "beam_spacing": beam_spacing}
    # Most recordings need no settings, and importing them is a good part of this command's time.
    if any(value is not None for value in given.values()):
        from aqua_sensing.core.settings import validate
        from aqua_sensing.settings.site import Sonar

        sonar = validate(Sonar, given, "command line")
    try:
        found = open_recording(recording, sonar, topic).info()
    except FileError:
        from aqua_sensing.navigation.nmea_log import NmeaLog, is_nmea

        if not (recording.is_file() and is_nmea(recording)):
            raise
        found = NmeaLog(recording).info()
    typer.echo(json.dumps(asdict(found), indent=2) if as_json else "\n".join(_lines(found)))


def _lines(found: "RecordingInfo") -> list[str]:
    frames = f"about {found.frames} (too many to count at once)"
    rows: dict[str, object] = {
        "format": found.format,
        "frames": frames if found.frames_estimated else found.frames,
        "duration_s": f"{found.duration_s:.2f}",
    }
    if found.range_m and found.fov_deg:
        rows |= {
            "beams": found.beams,
            "samples": found.samples,
            "range_m": f"{found.range_m[0]:.3f} to {found.range_m[1]:.3f}",
            "fov_deg": f"{found.fov_deg:.1f}",
        }
    lines = [f"{name:<12}{value}" for name, value in rows.items()]
    if not found.range_m and found.format != "nmea":
        lines.append("Note: If these pictures show a sonar fan, give --range-m to measure it.")
    return lines + [f"Note: {note}" for note in found.notes]
