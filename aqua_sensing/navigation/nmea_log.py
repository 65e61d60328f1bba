"""NMEA log files and live streams: gives each sentence its time."""

from __future__ import annotations

import datetime
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from aqua_sensing.core.errors import FileError
from aqua_sensing.devices.clock_offset import ClockOffset
from aqua_sensing.formats.reader import RecordingInfo
from aqua_sensing.navigation.nmea import DAY_S, SENTENCE, NmeaParser, Sentence
from aqua_sensing.navigation.readings import Reading

_HEAD_BYTES = 2**16
_LONGEST_LINE = 2**12
# Sentences without a time are placed between two that have one, if those are this close.
_LONGEST_EPOCH_S, _MOST_IN_AN_EPOCH = 5.0, 10_000
# An old receiver's date is behind by a whole number of these, since GPS counts 1,024 weeks.
ROLLOVER_S = 1024 * 7 * DAY_S
# A logger's stamp: a time of day, perhaps with a date and a zone, or Unix seconds or ms.
_STAMP = re.compile(
    r"(?:(?P<date>\d{4}[-/]\d\d[-/]\d\d|(?:\d\d){1,2}[:+]\d{3}(?=:)|\d{8}(?=[T_ ]))\D{1,2})?"
    r"(?P<clock>\d\d:\d\d:\d\d|(?<=\d[T_])\d{6})(?P<part>[.,]\d+)?(?P<zone>[+-]\d\d:?\d\d)?"
    r"|\b(?P<unix>\d{10})(?:\.(?P<decimals>\d+)|(?P<ms>\d{3}))?\b"
)
# By its number of digits. Research vessels' loggers count the day of the year.
_DATE_LAYOUTS = {8: "%Y%m%d", 7: "%Y%j", 5: "%y%j"}
# A logger whose stamps are this close to the receiver's time merely hears it late.
_LATENCY_S = 1.5
_DATE = re.compile(r"RMC,|ZDA,[^,]*,\d")


def is_nmea(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) and b"$\0" in head:
        raise FileError(path, "is not UTF-8 text; save it as UTF-8")
    # A receiver may mix its own binary messages in, so the sentences need not fill the file.
    sentences = sum(len(match[0]) for match in SENTENCE.finditer(head.decode("latin-1")))
    return sentences > len(head) / 50


class _Stamp(NamedTuple):
    day_s: float
    midnight_s: float | None
    is_fine: bool
    """Finer than a second."""


class NmeaLog:
    """Without a date in it, times count from the midnight before its first sentence."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged = 0

    @cached_property
    def midnight_s(self) -> float | None:
        """The Unix time of that midnight."""
        for time_s, sentence, _ in self._sentences(dates_only=True):
            if time_s is not None and sentence.midnight_s is not None:
                return sentence.midnight_s - time_s // DAY_S * DAY_S
        return None

    @cached_property
    def has_own_times(self) -> bool:
        """False for a compass in a file of its own, which only the logger's stamps can time."""
        return any(sentence.day_s is not None for sentence, _ in self._parsed(NmeaParser()))

    @cached_property
    def logger_offset_s(self) -> float:
        """What to add to the logger's stamps to give the receiver's time, as for a time zone."""
        offsets = (
            _within_a_day(sentence.day_s - stamp.day_s)
            for sentence, stamp in islice(self._parsed(NmeaParser()), 1000)
            if stamp and sentence.day_s is not None
        )
        offset_s = max(offsets, default=0.0)
        return offset_s if abs(offset_s) > _LATENCY_S else 0.0

    def info(self) -> RecordingInfo:
        """Its frames are its fixes. Without any, they are its most frequent readings."""
        times: dict[str, set[float]] = defaultdict(set)
        for reading in self.readings():
            times[reading.kind].add(reading.time_s)
        frames_s = times.get("fix") or max(times.values(), key=len, default=set())
        notes = [f"It holds: {', '.join(sorted(times)) or 'nothing usable'}."]
        notes += ["It states no date."] * (self.midnight_s is None)
        notes += [f"Damaged sentences: {self.damaged:,}."] * bool(self.damaged)
        duration_s = round(max(frames_s) - min(frames_s), 3) if frames_s else 0.0
        return RecordingInfo("nmea", len(frames_s), duration_s, notes=tuple(notes))

    def readings(self) -> Iterator[Reading]:
        waiting: list[tuple[Sentence, float | None]] = []
        epoch_s, logged_s = None, None
        for time_s, sentence, stamp_s in self._sentences(self.midnight_s):
            if time_s is None:
                if epoch_s is not None and len(waiting) < _MOST_IN_AN_EPOCH:
                    waiting.append((sentence, _after_s(logged_s, stamp_s)))
                continue
            # A second talker may lag a little, which starts no epoch.
            if epoch_s is None or not 0 <= epoch_s - time_s < _LONGEST_EPOCH_S:
                if epoch_s is not None:
                    yield from _spread(waiting, epoch_s, time_s - epoch_s)
                waiting, epoch_s, logged_s = [], time_s, stamp_s
            yield from sentence.readings(time_s)
        if epoch_s is not None:
            yield from _spread(waiting, epoch_s, 0.0)

    def _sentences(
        self, midnight_s: float | None = None, *, dates_only: bool = False
    ) -> Iterator[tuple[float | None, Sentence, float | None]]:
        """Each with its time, if it states one, and the logger's stamp, if that is a fine one."""
        parser, last_s = NmeaParser(), None
        only_dates = dates_only and self.has_own_times
        for parsed, stamp in self._parsed(parser, only_dates=only_dates):
            sentences = [parsed]
            if stamp and not self.has_own_times:
                sentences.insert(0, Sentence("", 0, [], stamp.day_s, stamp.midnight_s))
            for sentence in sentences:
                time_s = sentence.day_s
                if time_s is not None:
                    if midnight_s is not None and sentence.midnight_s is not None:
                        # One talker's date may have rolled over where another's has not.
                        time_s += math.remainder(sentence.midnight_s - midnight_s, ROLLOVER_S)
                    elif last_s is not None:
                        time_s += round((last_s - time_s) / DAY_S) * DAY_S
                    last_s = time_s
                yield time_s, sentence, stamp.day_s if stamp and stamp.is_fine else None
        self.damaged = parser.damaged

    def _parsed(
        self, parser: NmeaParser, *, only_dates: bool = False
    ) -> Iterator[tuple[Sentence, _Stamp | None]]:
        """With `only_dates`, lines without a date are skipped once a time has been seen."""
        timed = False
        with self.path.open(encoding="latin-1") as file:
            for line in iter(lambda: file.readline(_LONGEST_LINE), ""):
                if only_dates and timed and not _DATE.search(line):
                    continue
                for sentence in parser.parse(line):
                    timed |= sentence.day_s is not None
                    yield sentence, _stamp(line.partition("$")[0] or line.partition("*")[2][2:])


class NmeaStream:
    """Live or recorded sentences, timed by the clock that stamped their arrival."""

    def __init__(self) -> None:
        self.parser = NmeaParser()
        self._clocks: dict[str, ClockOffset] = defaultdict(ClockOffset)

    def readings(self, text: str, arrived_s: float) -> Iterator[Reading]:
        for sentence in self.parser.parse(text):
            time_s = self._clocks[sentence.source].observe(sentence.day_s, arrived_s)
            yield from sentence.readings(time_s)


def _spread(
    waiting: list[tuple[Sentence, float | None]], epoch_s: float, length_s: float
) -> Iterator[Reading]:
    """By the logger's stamps, or else each talker's sentences evenly through the epoch."""
    counts, done = Counter(sentence.source for sentence, _ in waiting), Counter[str]()
    for sentence, after_s in waiting:
        place = done[sentence.source]
        done[sentence.source] += 1
        if counts[sentence.source] == 1 and "fix" in dict(sentence.found) and (after_s or 0) < 1:
            after_s = 0.0  # It is the epoch's own fix, however late it was logged.
        if after_s is None and (not place or 0 < length_s <= _LONGEST_EPOCH_S):
            after_s = length_s * place / counts[sentence.source]
        if after_s is not None:
            yield from sentence.readings(epoch_s + after_s)


def _stamp(beside_sentence: str) -> _Stamp | None:
    if not (match := _STAMP.search(beside_sentence)):
        return None
    if match["unix"]:
        decimals = match["decimals"] or match["ms"]
        days, day_s = divmod(float(f"{match['unix']}.{decimals or 0}"), DAY_S)
        return _Stamp(day_s, days * DAY_S, bool(decimals))
    hours, minutes, seconds = map(int, re.findall(r"\d\d", match["clock"]))
    day_s = hours * 3600 + minutes * 60 + seconds + float(f"0.{(match['part'] or '')[1:]}")
    if zone := match["zone"]:
        day_s -= int(f"{zone[0]}1") * (int(zone[1:3]) * 3600 + int(zone[-2:]) * 60)
    midnight_s = _date_s(match["date"] or "")
    days, day_s = divmod(day_s, DAY_S)
    return _Stamp(day_s, midnight_s and midnight_s + days * DAY_S, bool(match["part"]))


@lru_cache(16)
def _date_s(text: str) -> float | None:
    digits = re.sub(r"\D", "", text)
    try:
        date = datetime.datetime.strptime(digits, _DATE_LAYOUTS[len(digits)])
    except (KeyError, ValueError):
        return None
    return date.replace(tzinfo=datetime.timezone.utc).timestamp()


def _after_s(first_s: float | None, then_s: float | None) -> float | None:
    return None if first_s is None or then_s is None else _within_a_day(then_s - first_s)


def _within_a_day(difference_s: float) -> float:
    return math.remainder(difference_s, DAY_S)
