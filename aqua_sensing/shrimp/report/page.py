"""The page of `aqua shrimp`."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from typing import Any

from aqua_sensing.cameras.report.health import HealthLog, faults, start_page
from aqua_sensing.report import style
from aqua_sensing.report.page import Page, Tone
from aqua_sensing.report.summary import Summary
from aqua_sensing.shrimp.report import charts
from aqua_sensing.shrimp.report.frames import ShrimpFrames, annotated
from aqua_sensing.shrimp.tally import ShrimpTally

PICTURE_PX = 960
SIGNIFICANT = 0.05
GUT_CAUTION = (
    "Gut fullness has been tested only on simulated shrimp, never on real ones. Check some guts by "
    "eye before you change the feed."
)


def headline(summary: Summary) -> tuple[str, str]:
    faulty = faults(summary["health"])
    count, in_view, gut = summary["count"], summary["in_view"]["mean"], summary["gut"]
    if in_view is None:
        return f"No count.{faulty}", "That says nothing about whether there were shrimp."
    if count == 0:
        return f"No shrimp were seen.{faulty}", "Check the picture in the report."
    answer = f"{count:,} shrimp" if count else f"Typically {in_view:.1f} shrimp in view"
    answer += _period(summary)
    if summary["whole"]:
        answer += f", {_mean(summary, 'length')} long on average"
    read = gut["full"] + gut["empty"]
    answer += f"; {gut['full_share']:.0%} have a full gut." if read else "; no gut could be read."
    detail = (
        f"Lengths are of the {summary['whole']:,} seen whole, and guts of the {read:,} that could "
        "be read. "
    )
    if read:
        detail += "Gut readings are unproven on real animals. "
    if len(measured := [day for day in summary["days"] if day["whole"]]) > 1:
        detail += f"On {_date(measured[-1])} the mean length was {_mean(measured[-1], 'length')}. "
    if count:
        detail += "An animal that leaves and returns is counted again, so this is not the stock."
    else:
        detail += "The frames are too far apart to count the animals that come and go."
    return answer + faulty, detail


def _period(summary: Summary) -> str:
    days = summary["days"]
    if sum(day["whole"] for day in days) < summary["whole"] or not days:
        seconds = max(own["seconds"]["ok"] for own in summary["health"].values())
        frames = summary["usable_frames"]
        brief = f"{frames:,} picture{'s' * (frames > 1)}"
        filmed = frames > (summary["count"] or 0)  # Separate photographs have no duration.
        return f" in {style.duration(seconds) if filmed and seconds >= 10 else brief}"
    first, last = _date(days[0]), _date(days[-1])
    return f" on {first}" if first == last else f" from {first} to {last}"


def _date(day: Mapping[str, Any]) -> str:
    date = datetime.date.fromisoformat(day["date"])
    return f"{date.day} {date:%b %Y}"


def growth_verdict(growth: Mapping[str, Any]) -> str:
    """The rate is stated only where its interval shows which way the lengths went."""
    rate, low, high = (style.number(growth[key], digits=2) for key in ("rate", "low", "high"))
    if growth["low"] is None:
        return "Too few shrimp were measured to tell their growth."
    interval = f"{low} to {high} mm a day, at 95% confidence"
    if growth["low"] > 0:
        return f"They grew by about {rate} mm a day ({interval})."
    if growth["high"] < 0:
        return f"The mean length fell ({interval}). Check the scale, unless some were harvested."
    return f"Growth cannot be told yet: it may be anything from {interval}. Record on more days."


def shrimp_page(
    summary: Summary,
    title: str,
    tally: ShrimpTally,
    cameras: Mapping[str, ShrimpFrames],
    health: HealthLog,
) -> Page:
    subtitle = title or ", ".join(cameras)
    page = start_page("Shrimp on camera", subtitle, summary, headline(summary))
    if summary["gut"]["full_share"] is not None:
        page.note(GUT_CAUTION)
    if tally.all.count:
        _figures(page, summary, tally)
    if summary["ruler"]:
        _ruler(page, summary["ruler"])
    page.heading("Cameras")
    page.table(
        ["Camera", "Shrimp", "In view", "Length", "Full guts", "Motionless"],
        [
            (
                name,
                own["count"],
                own["in_view"]["mean"],
                _mean(own, "length"),
                _full(own),
                own["motionless"],
            )
            for name, own in summary["cameras"].items()
        ],
    )
    for name, camera in cameras.items():
        if camera.fullest:
            caption = f"{name} at its fullest. Green: full gut. Amber: empty. Blue: not known."
            page.picture(annotated(camera.fullest, PICTURE_PX), caption, wide=len(cameras) == 1)
    health.show(page)
    page.provenance(summary)
    return page


def _figures(page: Page, summary: Summary, tally: ShrimpTally) -> None:
    settings, gut = summary["settings"]["shrimp"], summary["gut"]
    motionless = f"Motionless for {settings['motionless_s']:g} s or more"
    if growth := summary["growth_mm_per_day"]:
        page.text(growth_verdict(growth))
    page.tiles(
        {
            "Mean length": _mean(summary, "length"),
            "Mean width": _mean(summary, "width"),
            "Mean speed": _mean(summary, "speed", "_s"),
            motionless: style.number(summary["motionless"]),
        }
    )
    charts.growth(page, summary["days"], summary["ruler"])
    charts.lengths(page, tally)
    charts.full_by_hour(page, summary["hours"])
    charts.fullness(page, tally, settings["full_from"])
    if gut["unknown"]:
        causes = ", ".join(f"{count:,} {cause}" for cause, count in gut["unknown_because"].items())
        page.text(f"Guts that are unknown, and left out of every share: {causes}.")


def ruler_verdict(ruler: Mapping[str, Any]) -> tuple[str, Tone]:
    if ruler["t"] is None:
        return "No day has two shrimp measured by ruler and two by camera.", "caution"
    found = (
        f"The cameras differ from the ruler by {ruler['error']:+.1%} "
        f"(t = {ruler['t']:.2f}, p = {ruler['p_value']:.3f})"
    )
    if ruler["p_value"] >= SIGNIFICANT:
        return f"{found}, which chance could explain.", "good"
    advice = "check the scale, and whether the net picks by size"
    return f"{found}, more than chance explains: {advice}.", "caution"


def _ruler(page: Page, ruler: Mapping[str, Any]) -> None:
    page.heading("Against the ruler")
    page.note(*ruler_verdict(ruler))
    keys = ("camera_mm", "camera_animals", "ruler_mm", "ruler_animals", "p_value")
    page.table(
        ["Day", "Cameras (mm)", "Shrimp", "Ruler (mm)", "Shrimp", "p"],
        [(day["date"] or "all", *(day[key] for key in keys)) for day in ruler["days"]],
    )


def _mean(totals: Mapping[str, Any], measure: str, per: str = "") -> str:
    for unit in ("mm", "px"):
        if found := totals[f"{measure}_{unit}{per}"]:
            return style.number(found["mean"], unit + per.replace("_", "/"))
    return style.MISSING


def _full(totals: Mapping[str, Any]) -> str:
    gut = totals["gut"]
    read = gut["full"] + gut["empty"]
    return f"{gut['full_share']:.0%} of {read:,}" if read else style.MISSING
