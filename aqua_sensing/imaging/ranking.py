"""Ranks each pixel's values over a few pictures."""

from __future__ import annotations

from collections.abc import Iterable

import cv2

from aqua_sensing.core.arrays import Pixels


def lowest_values(pictures: Iterable[Pixels], count: int) -> list[Pixels]:
    """Each pixel's `count` lowest values, in rising order. Far quicker than sorting a stack."""
    lowest: list[Pixels] = []
    for picture in pictures:
        for index, held in enumerate(lowest):
            lowest[index], picture = cv2.min(held, picture), cv2.max(held, picture)
        lowest = [*lowest, picture][:count]
    return lowest
