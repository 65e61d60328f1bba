"""Stored stock results, of any release, sorted by pond."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from aqua_sensing.abundance.trend.change import Figure, Measure, SurveyResult
from aqua_sensing.abundance.weight import LENGTH_BIAS, LENGTH_ERROR
from aqua_sensing.core.errors import FileError
from aqua_sensing.core.estimate import Z_95
from aqua_sensing.report.folder import SUMMARY
from aqua_sensing.report.reviewed import CORRECTED, WRITTEN_FOR
from aqua_sensing.report.summary import Summary, read_summary
from aqua_sensing.settings.site import same_site_name

# Earlier releases did not store a weight's errors. These are a cube law's, with 20% of its own.
_WEIGHT_ERROR = {"own": 3 * LENGTH_ERROR, "shared": (0.2**2 + (3 * LENGTH_BIAS) ** 2) ** 0.5}


@dataclass(frozen=True)
class StoredResult:
    path: Path
    pond: str
    plan: Summary
    frames: int
    survey: SurveyResult


def summary_path(result: Path) -> Path:
    """The user's correction of a result, unless the result has been made anew since."""
    path = result / SUMMARY if result.is_dir() else result
    corrected = path.parent / CORRECTED / SUMMARY
    with suppress(OSError, ValueError, KeyError, TypeError):
        original = read_summary(corrected)["review"]["of"]
        if hashlib.sha256(path.read_bytes()).hexdigest().startswith(original):
            stamp = path.parent / WRITTEN_FOR
            if stamp.is_file() and stamp.read_text() == "":
                raise FileError(
                    path.parent, "has corrections that are not counted yet; open it in aqua review"
                )
            return corrected
    return path


def read_result(path: Path) -> StoredResult:
    try:
        summary = read_summary(path)
        if summary["job"] != "stock":
            raise KeyError
        if summary["date"] is None:
            raise FileError(path, "has no date: add 'date: 2027-01-31' to site.yaml and run again")
        site = summary["site"]
        # The water level may change.
        plan = {key: size for key, size in site["enclosure"].items() if size and key != "depth_m"}
        return StoredResult(path, site["name"], plan, summary["frames"], _survey(path, summary))
    except FileNotFoundError:
        raise FileError(path, "is not there; name the folders that 'aqua stock' wrote") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise FileError(path, "is not the summary of a stock estimate by 'aqua stock'") from None


def by_pond(results: Sequence[StoredResult]) -> dict[str, list[StoredResult]]:
    """A result without a name belongs to the one pond of its shape and size."""
    ponds: dict[str, list[StoredResult]] = {}
    for result in sorted(results, key=lambda result: not result.pond):
        named = [name for name in ponds if same_site_name(name, result.pond)]
        alike = [name for name in named if ponds[name][0].plan == result.plan]
        if len(alike) > 1 or (len(named) > 1 and not alike):
            raise FileError(result.path, "names no pond: add 'name' to site.yaml and run again")
        if named and not alike:
            raise FileError(
                result.path,
                f"is of another site than {ponds[named[0]][0].path}: the enclosures differ. Give "
                "each pond its own 'name' in site.yaml",
            )
        ponds.setdefault(alike[0] if alike else result.pond, []).append(result)
    return {name: sorted(own, key=results.index) for name, own in sorted(ponds.items())}


def _survey(path: Path, summary: Summary) -> SurveyResult:
    stock, mass, length = summary["abundance"], summary["biomass"], summary["stock_length_m"]
    # Release 0.4.0 did not check the sonar, and reported a dead one as an empty pond.
    unchecked = "sonar_health" not in summary and summary["model"] is not None
    if unchecked and not stock["estimate"]:
        stock, mass = dict.fromkeys(stock), None
    basis = [summary["method"], summary["calibration"] or summary["conditions"]]
    measured, folder = length and length["measured"], path.resolve().parent
    corrected = folder.name == CORRECTED and "review" in summary
    audit = summary.get("audit")
    return TypeAdapter(SurveyResult).validate_python(
        {
            "name": (folder.parent if corrected else folder).name,
            "date": summary["date"],
            "stock": {"value": stock["estimate"], "low": stock["low"], "high": stock["high"]},
            "biomass_kg": Figure(mass["kg"], mass["low_kg"], mass["high_kg"]) if mass else Figure(),
            "length_m": length["mean"] if measured else None,
            "own_spread": summary["spread"]["own"],
            "shared_spread": summary["spread"]["shared"],
            "basis": hashlib.sha256(json.dumps(basis).encode()).hexdigest()[:12],
            "weight_g": _weight(mass, measured) if mass else None,
            "calibrated": summary["calibrated"],
            "corrected": corrected,
            "audit_factor": audit.get("factor", audit["ratio"]) if audit else None,
        }
    )


def _weight(mass: Summary, measured: bool) -> Measure | None:
    error = mass.get("weight_error", _WEIGHT_ERROR)
    # Only a weighed sample shares no error with other surveys.
    if error["shared"] and not measured:
        return None
    return Measure(mass["mean_weight_g"], Z_95 * error["own"], Z_95 * error["shared"], mass["law"])
