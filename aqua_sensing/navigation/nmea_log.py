"""NMEA log files and live streams: gives each sentence its time."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from aqua_sensing.core.errors import FileError
from aqua_sensing.devices.clock_offset import ClockOffset
from aqua_sensing.formats.reader import RecordingInfo
from aqua_sensing.navigation.nmea import DAY_S, SENTENCE, NmeaParser, Sentence
from aqua_sensing.navigation.readings import Reading

_HEAD_BYTES = 2**16
_LONGEST_LINE = 2**12
# Sentences without a time are placed between two that have one, if those are this close.
_LONGEST_EPOCH_S, _MOST_IN_AN_EPOCH = 5.0, 10_000
# A logger's own stamp, finer than a second: a time of day, Unix seconds, or milliseconds.
_PREFIX = re.compile(r"(?:(\d\d):(\d\d):(\d\d[.,]\d+))|\b(\d{10}\.\d+)|\b(\d{13})\b")
_DATE = re.compile(r"RMC,|ZDA,[^,]*,\d")


def is_nmea(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) and b"$\0" in head:
        raise FileError(path, "is not UTF-8 text; save it as UTF-8")
    # A receiver may mix its own binary messages in, so the sentences need not fill the file.
    sentences = sum(len(match[0]) for match in SENTENCE.finditer(head.decode("latin-1")))
    return sentences > len(head) / 50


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

    def info(self) -> RecordingInfo:
        """Its frames are its fixes."""
        kinds, fixes_s = set(), set()
        for reading in self.readings():
            kinds.add(reading.kind)
            if reading.kind == "fix":
                fixes_s.add(reading.time_s)
        notes = [f"It holds: {', '.join(sorted(kinds)) or 'nothing usable'}."]
        notes += ["It states no date."] * (self.midnight_s is None)
        notes += [f"Damaged sentences: {self.damaged:,}."] * bool(self.damaged)
        duration_s = round(max(fixes_s) - min(fixes_s), 3) if fixes_s else 0.0
        return RecordingInfo("nmea", len(fixes_s), duration_s, notes=tuple(notes))

    def readings(self) -> Iterator[Reading]:
        waiting: list[tuple[Sentence, float | None]] = []
        epoch_s, logged_s = None, None
        for time_s, sentence, prefix_s in self._sentences(self.midnight_s):
            if time_s is None:
                if epoch_s is not None and len(waiting) < _MOST_IN_AN_EPOCH:
                    waiting.append((sentence, _after_s(logged_s, prefix_s)))
                continue
            # A second talker may lag a little, which starts no epoch.
            if epoch_s is None or not 0 <= epoch_s - time_s < _LONGEST_EPOCH_S:
                if epoch_s is not None:
                    yield from _spread(waiting, epoch_s, time_s - epoch_s)
                waiting, epoch_s, logged_s = [], time_s, prefix_s
            yield from sentence.readings(time_s)
        if epoch_s is not None:
            yield from _spread(waiting, epoch_s, 0.0)

    def _sentences(
        self, midnight_s: float | None = None, *, dates_only: bool = False
    ) -> Iterator[tuple[float | None, Sentence, float | None]]:
        parser, last_s = NmeaParser(), None
        with self.path.open(encoding="latin-1") as file:
            for line in iter(lambda: file.readline(_LONGEST_LINE), ""):
                if dates_only and last_s is not None and not _DATE.search(line):
                    continue
                for sentence in parser.parse(line):
                    time_s = sentence.day_s
                    if time_s is not None:
                        if midnight_s is not None and sentence.midnight_s is not None:
                            time_s += sentence.midnight_s - midnight_s
                        elif last_s is not None:
                            time_s += round((last_s - time_s) / DAY_S) * DAY_S
                        last_s = time_s
                    yield time_s, sentence, _prefix_s(line.partition("$")[0])
        self.damaged = parser.damaged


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
        if after_s is None and (not place or 0 < length_s <= _LONGEST_EPOCH_S):
            after_s = length_s * place / counts[sentence.source]
        if after_s is not None:
            yield from sentence.readings(epoch_s + after_s)


def _prefix_s(prefix: str) -> float | None:
    if not (match := prefix and _PREFIX.search(prefix)):
        return None
    hours, minutes, seconds, unix_s, unix_ms = match.groups()
    if hours:
        return int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
    return float(unix_s) if unix_s else int(unix_ms) / 1000


def _after_s(first_s: float | None, then_s: float | None) -> float | None:
    if first_s is None or then_s is None:
        return None
    return (then_s - first_s + DAY_S / 2) % DAY_S - DAY_S / 2
