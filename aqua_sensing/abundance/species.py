"""Body shapes and length-weight laws of the species we know. docs/methods/stock.md cites them."""

from __future__ import annotations

from dataclasses import dataclass

from aqua_sensing.settings.site import LengthWeight, Stock


@dataclass(frozen=True)
class Species:
    name: str
    latin: str
    length_over_width: float
    """Of the echo, not the body."""
    length_weight: LengthWeight
    weight_error: float
    """The relative standard error of that law on another farm's fish."""


SPECIES = (
    Species("largemouth bass", "micropterus salmoides", 3.0, LengthWeight(a=0.0138, b=3.0), 0.10),
    Species("golden pompano", "trachinotus ovatus", 5.9, LengthWeight(a=0.0149, b=3.057), 0.20),
)


def species_of(stock: Stock) -> Species | None:
    name = " ".join((stock.species or "").lower().replace("_", " ").replace("-", " ").split())
    return next((known for known in SPECIES if name in (known.name, known.latin)), None)
