"""Compare the stock estimates of one site over time."""

from __future__ import annotations

import datetime
import hashlib
import itertools
import json
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from aqua_sensing.abundance.report.trend_page import trend_page, write_trend_table
from aqua_sensing.abundance.trend import Figure, StockChange, SurveyResult
from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.report.folder import SUMMARY, ResultsFolder
from aqua_sensing.report.summary import FORMAT_VERSION, Summary, write_summary
from aqua_sensing.settings.site import same_site_name


def trend(results: Sequence[str | Path], out: str | Path, *, overwrite: bool = False) -> Summary:
    """`results` are folders written by `stock`, or their `summary.json`, in any order."""
    paths = [path / SUMMARY if path.is_dir() else path for path in map(Path, results)]
    if len({path.resolve() for path in paths}) < max(len(paths), 2):
        raise AquaError("a trend needs the results of two or more surveys, each named once")
    summaries = [_read(path) for path in paths]
    name = next(filter(None, (summary["site"]["name"] for summary in summaries)), "")
    for path, summary in zip(paths, summaries, strict=True):
        if not same_site_name(name, own := summary["site"]["name"]):
            raise FileError(path, f"is of '{own}', but another of these surveys is of '{name}'")
        if _plan(summary) != _plan(summaries[0]):
            raise FileError(path, f"is of another site than {paths[0]}: the enclosures differ")
    surveys = sorted(map(_result_of, paths, summaries), key=lambda survey: survey.date)
    # A survey without a full estimate is passed over, so that it hides no loss.
    full = [survey for survey in surveys if survey.stock.high is not None]
    compared = full if len(full) > 1 else surveys
    changes = [StockChange(*pair) for pair in itertools.pairwise(compared)]
    overall = StockChange(compared[0], compared[-1])
    with ResultsFolder(out, overwrite=overwrite) as folder:
        write_trend_table(folder, surveys, changes)
        trend_page(name, surveys, changes, overall).write(folder)
        return write_summary(
            folder,
            "trend",
            frames=sum(summary["frames"] for summary in summaries),
            inputs=paths,
            model=None,
            settings={},
            surveys=surveys,
            days=overall.days,
            loss=overall.loss,
            loss_share=overall.loss_share,
            growth_mm_day=overall.growth_mm_day,
        )


def _read(path: Path) -> Summary:
    try:
        summary: Summary = json.loads(path.read_bytes())
        if summary["job"] != "stock":
            raise KeyError
        if summary["format_version"] > FORMAT_VERSION:
            raise FileError(path, "was written by a newer aqua_sensing; update this one")
        if summary["date"] is None:
            raise FileError(path, "has no date: add 'date: 2027-01-31' to site.yaml and run again")
        _plan(summary)
        _result_of(path, summary)
    except FileNotFoundError:
        raise FileError(path, "is not there; name the folders that 'aqua stock' wrote") from None
    except (ValueError, KeyError, TypeError):
        raise FileError(path, "is not the summary of a stock estimate by 'aqua stock'") from None
    return summary


def _plan(summary: Summary) -> Summary:
    # The water level may change.
    return {**summary["site"]["enclosure"], "depth_m": None}


def _result_of(path: Path, summary: Summary) -> SurveyResult:
    stock, mass, length = summary["abundance"], summary["biomass"], summary["stock_length_m"]
    # Release 0.4.0 did not check the sonar, and reported a dead one as an empty pond.
    unchecked = "sonar_health" not in summary and summary["model"] is not None
    if unchecked and not stock["estimate"]:
        stock, mass = dict.fromkeys(stock), None
    basis = [summary["method"], summary["calibration"] or summary["conditions"]]
    return TypeAdapter(SurveyResult).validate_python(
        {
            "name": path.resolve().parent.name,
            "date": datetime.date.fromisoformat(summary["date"]),
            "stock": {"value": stock["estimate"], "low": stock["low"], "high": stock["high"]},
            "biomass_kg": Figure(mass["kg"], mass["low_kg"], mass["high_kg"]) if mass else Figure(),
            "length_m": length["mean"] if length and length["measured"] else None,
            "own_spread": summary["spread"]["own"],
            "shared_spread": summary["spread"]["shared"],
            "basis": hashlib.sha256(json.dumps(basis).encode()).hexdigest()[:12],
        }
    )
