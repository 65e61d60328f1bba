"""NMEA 0183 sentences as readings."""

from __future__ import annotations

import datetime
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from aqua_sensing.navigation.readings import Kind, Reading, Values, direction

# Whatever a logger puts before or after a sentence is left out.
SENTENCE = re.compile(r"\$([A-Z]{4,6}),[^$!*\"\r\n]*(\*[0-9A-Fa-f]{2})?")
DAY_S = 86400
# GPS began in 1980, so a two-digit year from 80 on is of the last century.
FIRST_YEAR = 1980
# Slower than this, a course over the ground says nothing of where the bow points.
STEERAGE_KNOTS = 0.6
KNOT_M_S = 1852 / 3600
# No fix, dead reckoning and manual input, as GGA's quality and as the others' mode.
_NO_FIX = ("", "0", "6", "7")
_NO_FIX_MODES = ("N", "E", "M")
_TIME = re.compile(r"([01]\d|2[0-3])([0-5]\d)((?:[0-5]\d|60)(?:\.\d*)?)")

Found = Iterator[tuple[Kind, Values]]


@dataclass(frozen=True)
class Sentence:
    source: str
    rank: int
    found: list[tuple[Kind, Values]]
    day_s: float | None = None
    """Seconds since midnight UTC, where it states them."""
    midnight_s: float | None = None
    """The Unix time of that midnight, where it states the date."""

    def readings(self, time_s: float) -> list[Reading]:
        return [Reading(kind, time_s, each, self.source, self.rank) for kind, each in self.found]


class NmeaParser:
    """For one stream, whose damaged sentences it counts."""

    def __init__(self) -> None:
        self.damaged = 0
        self._summed: set[str] = set()

    def parse(self, text: str) -> Iterator[Sentence]:
        for match in SENTENCE.finditer(text):
            source, checksum = match.groups()
            name = source if source[0] == "P" else source[2:]
            if name not in _SENTENCES:
                continue
            if checksum:
                self._summed.add(source)
            rank, time_field, read = _SENTENCES[name]
            try:
                # Some talkers give no checksum. From one that does, none means a cut line.
                parsed = _parse(match[0].rstrip(), check=source in self._summed)
                # The GLL of NMEA 1.5 ends before its time field.
                time = _TIME.fullmatch(dict(enumerate(parsed.data)).get(time_field, ""))
                day_s = time and int(time[1]) * 3600 + int(time[2]) * 60 + float(time[3])
                yield Sentence(source, rank, list(read(parsed)), day_s, _midnight_s(name, parsed))
            except (ValueError, IndexError, AttributeError):
                self.damaged += 1


def _parse(text: str, *, check: bool) -> Any:
    import pynmea2

    try:
        return pynmea2.parse(text, check=check)
    except pynmea2.SentenceTypeError:  # Its checksum is good, but pynmea2 does not know THS.
        return pynmea2.TalkerSentence(text[1:3], text[3:6], text[7:].partition("*")[0].split(","))


def _number(text: str, limit: float = 360.0) -> float:
    if not abs(value := float(text)) <= limit:
        raise ValueError(text)
    return value


def _east(text: str, side: str) -> float:
    return _number(text or "0") * (-1 if side == "W" else 1)


def _fix(sentence: Any, valid: bool, hdop: str = "") -> Found:
    if valid and sentence.lat and sentence.lon:
        if sentence.lat_dir not in ("N", "S") or sentence.lon_dir not in ("E", "W"):
            raise ValueError("no hemisphere")
        latitude, longitude = _number(sentence.latitude, 90), _number(sentence.longitude, 180)
        if latitude or longitude:
            yield "fix", (latitude, *direction(longitude))
            yield from _hdop(hdop)


def _hdop(text: str) -> Found:
    if text:
        yield "hdop", (_number(text, 1e5),)


def _angle(kind: Kind, text: str, correction: float = 0.0) -> Found:
    if text:
        yield kind, direction(_number(text) + correction)


def _course(text: str, knots: str) -> Found:
    if knots and float(knots) >= STEERAGE_KNOTS:
        yield "speed", (_number(knots) * KNOT_M_S,)
        yield from _angle("course", text)


def _variation(text: str, side: str) -> Found:
    if text and side:
        yield "variation", (_east(text, side),)


def _motion(roll: str, pitch: str, heading: str = "", heave: str = "", up: int = 1) -> Found:
    if roll or pitch:
        yield "attitude", (_number(roll or "0", 90), _number(pitch or "0", 90))
    if heave:
        yield "heave", (up * _number(heave, 30),)
    yield from _angle("heading", heading)


def _gga(sentence: Any) -> Found:
    return _fix(sentence, sentence.data[5] not in _NO_FIX, sentence.horizontal_dil)


def _gns(sentence: Any) -> Found:
    return _fix(sentence, bool(set(sentence.mode_indicator) - set(_NO_FIX_MODES)), sentence.hdop)


def _gll(sentence: Any) -> Found:
    return _fix(sentence, sentence.status != "V" and sentence.faa_mode not in _NO_FIX_MODES)


def _rmc(sentence: Any) -> Found:
    if sentence.status == "A" and sentence.mode_indicator not in _NO_FIX_MODES:
        yield from _fix(sentence, True)
        yield from _course(sentence.data[7], sentence.data[6])
        yield from _variation(sentence.mag_variation, sentence.mag_var_dir)


def _hdg(sentence: Any) -> Found:
    heading, deviation, deviation_side, variation, side = [*sentence.data, "", "", "", ""][:5]
    yield from _angle("magnetic", heading, _east(deviation, deviation_side))
    yield from _variation(variation, side)


def _ths(sentence: Any) -> Found:
    return _angle("heading", "" if sentence.data[1] == "V" else sentence.data[0])


def _xdr(sentence: Any) -> Found:
    """Groups of type, value, unit and name, which some makers pad with stray fields."""
    data, angles = sentence.data, {}
    for value, unit, name in zip(data, data[1:], data[2:], strict=False):
        if unit == "D" and re.fullmatch(r"[+-]?\d+(\.\d*)?", value):
            angles[name.upper()] = value
    roll = angles.get("ROLL") or angles.get("HEEL", "")
    return _motion(roll, angles.get("PTCH") or angles.get("PITCH") or angles.get("TRIM", ""))


def _pashr(sentence: Any) -> Found:
    if _TIME.fullmatch(sentence.data[1]):  # The other PASHR sentences have a name here.
        heading, _, roll, pitch, heave = sentence.data[2:7]
        yield from _motion(roll, pitch, heading, heave)


def _psxn(sentence: Any) -> Found:
    if sentence.data[1] == "23":
        roll, pitch, heading, heave = sentence.data[2:6]
        yield from _motion(roll, pitch, heading, heave, up=-1)


def _midnight_s(name: str, sentence: Any) -> float | None:
    if name == "RMC" and sentence.status == "A":
        day, month, year = (sentence.data[8][at : at + 2] for at in (0, 2, 4))
    elif name == "ZDA":
        day, month, year = sentence.data[1:4]
    else:
        return None
    if not (day and month and year):
        return None
    full_year = FIRST_YEAR + (int(year) - FIRST_YEAR) % 100 if len(year) == 2 else int(year)
    date = datetime.date(min(full_year, 9999), int(month[:3]), int(day[:3]))
    return math.floor((date - datetime.date(1970, 1, 1)).total_seconds())


# The rank, the field that holds the time or -1, and the reader.
_SENTENCES: dict[str, tuple[int, int, Callable[[Any], Found]]] = {
    "GGA": (0, 0, _gga),
    "GNS": (1, 0, _gns),
    "RMC": (2, 0, _rmc),
    "GLL": (3, 4, _gll),
    "ZDA": (0, 0, lambda _: iter(())),
    "GSA": (2, -1, lambda sentence: _hdop(sentence.hdop if sentence.is_valid else "")),
    "VTG": (3, -1, lambda sentence: _course(sentence.data[0], sentence.data[4])),
    "PASHR": (0, 1, _pashr),
    "PSXN": (1, -1, _psxn),
    "PRDID": (3, -1, lambda s: _motion(s.data[2], s.data[1])),
    "HDT": (2, -1, lambda sentence: _angle("heading", sentence.data[0])),
    "THS": (2, -1, _ths),
    "HDG": (1, -1, _hdg),
    "HDM": (2, -1, lambda sentence: _angle("magnetic", sentence.data[0])),
    "XDR": (4, -1, _xdr),
}
