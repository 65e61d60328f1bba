"""Regions and lines to count in."""

from typing import Annotated

from pydantic import AfterValidator, Field

from aqua_sensing.core.settings import Group

Point = tuple[float, float]


def _two_ends(line: tuple[Point, Point]) -> tuple[Point, Point]:
    if line[0] == line[1]:
        raise ValueError("a line needs two different points")
    return line


Polygon = Annotated[list[Point], Field(min_length=3, max_length=1000)]
Line = Annotated[tuple[Point, Point], AfterValidator(_two_ends)]


class CountingSettings(Group):
    regions: dict[str, Polygon] = Field(default_factory=dict, max_length=100)
    """Named polygons: metres forward and to port of a sonar, or a camera's pixels."""
    lines: dict[str, Line] = Field(default_factory=dict, max_length=100)
    """Named pairs of points. Looking from the first to the second, forward is left to right."""
    line_margin: float = Field(0.25, ge=0, le=10)
    """Body lengths by which a fish must clear a line. More ignores wider hovering."""
