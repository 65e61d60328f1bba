"""The MOTChallenge text format: frame, id, left, top, width, height, score, then any others."""

from __future__ import annotations

import csv
import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from aqua_sensing.core.arrays import Floats, Ints
from aqua_sensing.core.detections import Boxes
from aqua_sensing.core.errors import FileError
from aqua_sensing.core.geometry import PictureMap

MAX_FRAME = 50_000_000
MAX_EMPTY_FRAMES = 1_000_000
MAX_BOXES = 3000
MAX_LINE = 100_000
MAX_TITLE_ROWS = 20
MAX_COORDINATE = 1e7
LAYOUT = "frame, id, left, top, width, height, score"

Row = tuple[float, ...]
"""Frame, left, top, width, height and score."""


def mot_lines(frame: int, ids: Ints, boxes: Boxes) -> str:
    """A frame's lines, from its index counted from 0. An oriented box gives its upright bounds."""
    x, y, length, width, angle = boxes.xylwa.T.astype(float)
    cos, sin = np.abs(np.cos(angle)), np.abs(np.sin(angle))
    across, down = cos * length + sin * width, sin * length + cos * width
    rows = np.column_stack([x - across / 2, y - down / 2, across, down, boxes.scores]).tolist()
    line = "{},{},{:.7g},{:.7g},{:.5g},{:.5g},{:.3g},-1,-1,-1\n"
    return "".join(line.format(frame + 1, id_, *row) for id_, row in zip(ids, rows, strict=True))


def boxes_in_picture(boxes: Boxes, picture: PictureMap) -> Boxes:
    """Boxes in metres as pixels from the picture's top left corner."""
    x_m, y_m, length, width, angle = boxes.xylwa.T
    u, v = picture.to_pixels(x_m, y_m)
    cos, sin = np.cos(angle), np.sin(angle)
    du, dv = -sin * picture.u_per_m, -cos * picture.v_per_m
    across = np.hypot(cos * picture.u_per_m, sin * picture.v_per_m)
    sides = length * np.hypot(du, dv), width * across
    xylwa = np.column_stack([u + 0.5, v + 0.5, *sides, np.arctan2(dv, du)])
    return replace(boxes, xylwa=xylwa.astype(np.float32))


class MotFile:
    """A file of boxes, checked from end to end on opening. One in frame order then streams."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._in_order = True
        self.boxes = last = 0
        frames, scores = (math.inf, -math.inf), (math.inf, -math.inf)
        for frame, *_, score in self._rows():
            self._in_order &= frame >= last
            self.boxes, last = self.boxes + 1, int(frame)
            frames = min(frames[0], frame), max(frames[1], frame)
            scores = min(scores[0], score), max(scores[1], score)
        self.first = 0 if frames[0] == 0 else 1
        """The number of the first frame: 1, unless the file counts from 0."""
        self.frames = int(frames[1]) + 1 - self.first if self.boxes else 0
        # Files without scores hold one filler throughout, usually -1 or 0.
        self._unscored = scores[0] == scores[1] and not 0 < scores[0] <= 1
        self._full_score = 100.0 if scores[0] >= 0 and 10 < scores[1] <= 100 else 1.0

    def __iter__(self) -> Iterator[tuple[int, Boxes]]:
        """The frames that have boxes, each with its index from 0."""
        rows = self._rows() if self._in_order else sorted(self._rows(), key=lambda row: row[0])
        last = 0
        for frame, group in itertools.groupby(rows, lambda row: int(row[0])):
            if frame - last > MAX_EMPTY_FRAMES:
                cause = f"frame {frame} follows more than {MAX_EMPTY_FRAMES:,} frames without a box"
                raise FileError(self.path, f"{cause}. Is the first column a time?")
            last = frame
            table = np.array(list(itertools.islice(group, MAX_BOXES + 1)))
            if len(table) > MAX_BOXES:
                raise FileError(self.path, f"frame {frame} is past the limit of {MAX_BOXES} boxes")
            # The result must not depend on the order of a frame's lines.
            yield frame - self.first, self._to_boxes(table[np.lexsort(table.T[::-1])])

    def _to_boxes(self, table: Floats) -> Boxes:
        xylwa = np.zeros((len(table), 5), np.float32)
        xylwa[:, :2], xylwa[:, 2:4] = table[:, 1:3] + table[:, 3:5] / 2, table[:, 3:5]
        scores = np.ones(len(table)) if self._unscored else table[:, 5] / self._full_score
        return Boxes(xylwa, scores.clip(0, 1).astype(np.float32))

    def _rows(self) -> Iterator[Row]:
        titles: list[str] = []
        started = False
        for number, line in self._lines():
            cells = _cells(line)
            if not any(cells) or cells[0].startswith("#"):
                continue
            try:
                yield _row(cells)
                started = True
            except ValueError as error:
                is_text = not re.fullmatch(r"[-+]?[\d.]+", cells[0])
                if is_text and line in titles:
                    continue
                if started or not is_text or len(titles) == MAX_TITLE_ROWS:
                    raise FileError(self.path, f"{error}. A line holds: {LAYOUT}", number) from None
                if len(cells) >= 6 and all(cells[:6]) and not _names_the_layout(cells):
                    raise FileError(self.path, f"the columns must be: {LAYOUT}", number) from None
                titles.append(line)
        if titles and not started and not _names_the_layout(_cells(titles[-1])):
            raise FileError(self.path, f"holds no boxes. A line holds: {LAYOUT}")

    def _lines(self) -> Iterator[tuple[int, str]]:
        try:
            with self.path.open(encoding="utf-8-sig") as file:
                for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
                    if len(line) == MAX_LINE:
                        raise FileError(self.path, "is too long for a line of boxes", number)
                    if "\0" in line:
                        raise FileError(self.path, "is not text", number)
                    yield number, line.strip()
        except OSError as error:
            raise FileError(self.path, error.strerror or str(error)) from None
        except UnicodeDecodeError:
            raise FileError(self.path, "is not UTF-8 text; save it as UTF-8") from None


def _cells(line: str) -> list[str]:
    """Beside another separator or in quotes, a comma is a decimal comma."""
    for separator in ";\t|":
        if separator in line:
            cells = line.replace('"', "").replace(",", ".").split(separator)
            return [cell.strip() for cell in cells]
    if '"' in line:
        separator = "," if "," in re.sub(r'"[^"]*"', "", line) else " "
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        # A spreadsheet also quotes thousands, as in "1,250". Those stay, and are refused.
        return [re.sub(r",(?!\d{3}\b)", ".", cell).strip() for cell in cells]
    return [cell.strip() for cell in line.split(",")] if "," in line else line.split()


def _names_the_layout(cells: list[str]) -> bool:
    names = ",".join(cells[:6]).lower()
    return bool(
        re.match(r"[^,]*frame[^,]*,[^,]*,[^,]*(left|x)[^,]*,[^,]*,[^,]*w[^,]*,[^,]*h", names)
    )


def _row(cells: list[str]) -> Row:
    if len(cells) < 6:
        raise ValueError(f"has {len(cells)} of at least 6 values")
    texts = (cells[0], *cells[2:6], cells[6] or "1" if len(cells) > 6 else "1")
    values = []
    for text in texts:
        try:
            values.append(float(text))
        except ValueError:
            plainly = "; write it without a thousands separator" * bool(
                re.search(r"\d[\s,.]\d{3}", text)
            )
            raise ValueError(f"'{text:.30}' is not a number{plainly}") from None
    frame, left, top, width, height, score = values
    if not (0 <= frame <= MAX_FRAME and frame.is_integer()):
        raise ValueError(f"frame {cells[0]:.30} is not a whole number from 0 to {MAX_FRAME:,}")
    if not abs(left) + abs(top) + abs(width) + abs(height) + abs(score) < MAX_COORDINATE:
        raise ValueError(f"a value is missing or beyond {MAX_COORDINATE:,.0f}")
    if width < 0 or height < 0:
        raise ValueError("a box has a negative width or height")
    return frame, left, top, width, height, score
