"""CSV files written as a run goes, safe to open in a spreadsheet."""

from __future__ import annotations

import copy
import csv
import math
from collections.abc import Sequence
from typing import Any, TextIO

import numpy as np

from aqua_sensing.formats.tables import FORMULA_STARTS


class CsvTable:
    """Numbers keep `decimals` places; None and NaN are blank; text never becomes a formula."""

    def __init__(self, file: TextIO, header: Sequence[str], decimals: int = 4) -> None:
        self.decimals = decimals
        self._writer = csv.writer(file, lineterminator="\n")
        self._first: tuple[Any, ...] = ()
        self.add_row(*header)

    def starting_with(self, *cells: Any) -> CsvTable:
        """The same table, for rows that all begin with these cells."""
        table = copy.copy(self)
        table._first = cells
        return table

    def add_row(self, *cells: Any) -> None:
        self._writer.writerow(map(self._cell, self._first + cells))

    def add_columns(self, *columns: Any) -> None:
        """Add many rows at once from arrays of one length. A single value fills its column."""
        columns = self._first + columns
        count = max(len(column) for column in columns if isinstance(column, np.ndarray | list))
        self._writer.writerows(zip(*(self._column(one, count) for one in columns), strict=True))

    def _column(self, values: Any, count: int) -> list[Any]:
        if not isinstance(values, np.ndarray | list):
            return [self._cell(values)] * count
        if isinstance(values, np.ndarray):
            if values.dtype.kind in "iu":
                return list(values.tolist())
            if values.dtype.kind == "f" and np.isfinite(values).all():
                return list((values.astype(float).round(self.decimals) + 0.0).tolist())
        return [self._cell(value) for value in values]

    def _cell(self, value: Any) -> Any:
        if isinstance(value, float | np.floating):
            return round(float(value), self.decimals) + 0.0 if math.isfinite(value) else ""
        if isinstance(value, bool | np.bool_):
            return int(value)
        if value is None or isinstance(value, int | np.integer):
            return value
        # The writer quotes a line feed, but before Python 3.13 not a lone carriage return.
        text = str(value).replace("\r", " ")
        return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
