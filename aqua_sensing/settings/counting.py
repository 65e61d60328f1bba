"""Regions and lines to count in."""

from typing import Annotated

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from aqua_sensing.core.settings import Group

Point = tuple[float, float]


def _two_ends(line: tuple[Point, Point]) -> tuple[Point, Point]:
    if line[0] == line[1]:
        raise ValueError("a line needs two different points")
    return line


Polygon = Annotated[list[Point], Field(min_length=3, max_length=1000)]
Name = Annotated[str, Field(min_length=1, max_length=60)]
Line = Annotated[tuple[Point, Point], AfterValidator(_two_ends)]


class CountingSettings(Group):
    regions: dict[str, Polygon] = Field(default_factory=dict, max_length=100)
    """Named polygons: metres forward and to port of a sonar, or a camera's pixels."""
    lines: dict[str, Line] = Field(default_factory=dict, max_length=100)
    """Named pairs of points. Looking from the first to the second, forward is left to right."""
    directions: dict[str, tuple[Name, Name]] = Field(default_factory=dict)
    """For a line, your names for forward and backward, such as `gate: [upstream, downstream]`."""
    size_classes_m: list[PositiveFloat] = Field([0.1, 0.2, 0.4, 0.8], min_length=1, max_length=50)
    """The lengths that divide a sonar's totals of crossings into size classes."""
    line_margin: float = Field(0.25, ge=0, le=10)
    """Body lengths by which a fish must clear a line. More ignores wider hovering."""

    @model_validator(mode="after")
    def _names_and_classes_fit(self) -> "CountingSettings":
        for line, (forward, backward) in self.directions.items():
            if line not in self.lines:
                raise ValueError(f"directions names '{line}', which is not one of the lines")
            if forward == backward:
                raise ValueError(f"the two directions of '{line}' need different names")
        if self.size_classes_m != sorted(set(self.size_classes_m)):
            raise ValueError("size_classes_m must rise")
        return self

    def directions_of(self, line: str) -> tuple[str, str]:
        return self.directions.get(line, ("forward", "backward"))
