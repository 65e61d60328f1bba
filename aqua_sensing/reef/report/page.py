"""The report of a reef survey."""

from __future__ import annotations

import math
from typing import Any

from aqua_sensing.reef.changes import CHANGED, Change
from aqua_sensing.reef.report.findings import Findings, may_hide_a_pit
from aqua_sensing.reef.report.map import draw_map, tilt_text
from aqua_sensing.reef.section.picture import decoded
from aqua_sensing.reef.units import ReefUnit
from aqua_sensing.report.page import Page
from aqua_sensing.report.style import MISSING, number, utc_time
from aqua_sensing.report.summary import Summary

MOST_ROWS, MOST_PICTURES = 1000, 120
DEGREES, SQUARE_METRES = "\N{DEGREE SIGN}", "m\N{SUPERSCRIPT TWO}"
_QUALIFIERS = {"ok": "", "lower_bound": "At least ", "upper_bound": "Up to ", "uncertain": "About "}


def headline(summary: Summary) -> tuple[str, str]:
    found = summary["reefs"]
    if (count := found["count"]) is None:
        answer, detail = "No count.", f"None of the {summary['frames']:,} pings shows a seabed."
    elif not count:
        answer, detail = (
            "No reef units found.",
            f"In {summary['frames_with_seabed']:,} pings that show the seabed.",
        )
    else:
        answer = f"{_QUALIFIERS[found['status']]}{count:,} reef unit{'s' * (count > 1)}."
        detail = (
            f"{_steepest(found)} The median tilt is {'at least ' * (found['full_tilt'] < count)}"
            f"{found['median_tilt_deg']:.1f}{DEGREES}. In a scour pit: {found['scoured']:,}."
        )
        if pit_m2 := found.get("max_subsidence_m2"):
            detail += f" Unit {found['most_scoured_id']} has the largest pit, of {pit_m2:.1f} "
            detail += f"{SQUARE_METRES}."
        if unsure := found.get("may_hide_a_pit"):
            detail += f" A pit may hide under {unsure:,}{' more' * bool(found['scoured'])}."
        if found["located"] < count:
            detail += f" Without a position: {count - found['located']:,}."
    if summary["compared"] is False:
        detail += " The earlier survey could not be compared; the notes say why."
    if changes := summary["changes"]:
        words = [f"{changes[word]:,} {word}" for word in CHANGED if changes[word]]
        detail += f" Since the earlier survey: {', '.join(words) or 'no change found'}."
        if changes["not_covered"]:
            detail += f" Not covered this time: {changes['not_covered']:,}."
        if changes["newly_covered"]:
            detail += f" On seabed not covered before: {changes['newly_covered']:,}."
        if changes["uncertain"]:
            detail += (
                f" Listed in one survey only, but perhaps unchanged: {changes['uncertain']:,}."
            )
    return answer, detail


def _steepest(found: dict[str, Any]) -> str:
    return (
        f"Unit {found['steepest_id']} leans the most, by "
        f"{'at least ' * found['max_tilt_is_lower_bound']}{found['max_tilt_deg']:.1f}{DEGREES}."
    )


def reef_page(summary: Summary, found: Findings) -> Page:
    figures, navigation = summary["reefs"], summary["navigation"]
    units = sorted(found.units, key=lambda unit: -unit.tilt_deg)
    # Release 0.4.0 stored no date.
    start = utc_time(min((unit.time_s for unit in units), default=None))
    date = summary.get("date") or (start and start.date().isoformat()) or "date unknown"
    page = Page("Reef survey", ", ".join(filter(None, (summary["site"]["name"], date))))
    _answer(page, summary)
    for note in summary["notes"]:
        page.note(note)
    if found.track or figures["located"]:
        _map(page, found, units)
    sailed_m = navigation["track_m"]
    page.tiles(
        {
            "Units on the map": f"{figures['located']:,}",
            "With their full tilt": f"{figures['full_tilt']:,}",
            f"Subsidence in all{', at least' * bool(figures.get('may_hide_a_pit'))}": number(
                figures["subsidence_m2"], SQUARE_METRES
            ),
            "Sailed": number(round(sailed_m), "m") if sailed_m else MISSING,
        }
    )
    if found.changes is not None:
        _changes(page, found.changes, summary["changes"])
    if units:
        _units(page, units)
        _pictures(page, units)
    if found.best_ping is not None:
        page.picture(decoded(found.best_ping), "The single ping that shows the most.", wide=True)
    page.provenance(summary)
    page.facts(
        {
            "Sonar mounting": navigation["mounting"],
            "Pings with a position": f"{navigation['frames_positioned']:,}",
            "Fleeting echoes left out": f"{figures['fleeting']:,}",
        }
    )
    return page


def _answer(page: Page, summary: Summary) -> None:
    found, model, (answer, detail) = summary["reefs"], summary["model"], headline(summary)
    if found["count"]:
        answer, detail = f"{answer} {_steepest(found)}", detail.removeprefix(_steepest(found))
    page.answer(answer, detail, "good" if found["count"] and found["status"] == "ok" else "caution")
    if found["max_tilt_is_lower_bound"]:
        page.next_step(
            f"Sail across unit {found['steepest_id']} from another direction. It was seen from one "
            "only, so its tilt is a lower bound, as is every tilt marked "
            "\N{GREATER-THAN OR EQUAL TO}."
        )
    if rejected := found.get("rejected"):
        page.note(
            f"Before review the count was {found['count_before_review']:,}. Units rejected: "
            f"{', '.join(map(str, rejected))}."
        )
    page.note(f"The model, {model['name']}, was trained on: {model['trained_on']}")


def _map(page: Page, found: Findings, units: list[ReefUnit]) -> None:
    page.heading("Map")
    origin = found.origin
    zero = f"{origin.latitude:.6f}, {origin.longitude:.6f}" if origin else "the odometry's zero"
    caption = (
        f"Tap a unit for its figures. The steepest is ringed, and a stroke points the way "
        f"that a unit's top leans. Metres from {zero}."
    )
    # Where spots overlap, a tap finds the last, which is the steepest.
    spots = {u.id: (u.east_m, u.north_m) for u in units[:MOST_ROWS][::-1] if u.located}
    with page.plot(caption, wide=True, height_in=5.5, spots=spots) as axes:
        draw_map(axes, found)


def _pit_text(unit: ReefUnit) -> str:
    if may_hide_a_pit(unit):
        return f"0 to {unit.subsidence_sd_m2:.1f}"
    return _fixed(unit.subsidence_m2, 1)


def _units(page: Page, units: list[ReefUnit]) -> None:
    page.heading("Units")
    header = ["Unit", f"Tilt ({DEGREES})", f"Pit ({SQUARE_METRES})", "Side (m)", "Height (m)"]
    header += [
        f"Leans to ({DEGREES})",
        f"Heading ({DEGREES})",
        "Depth (m)",
        "Latitude",
        "Longitude",
    ]
    header += ["\N{PLUS-MINUS SIGN} (m)"]
    rows = [
        (
            str(unit.id),
            tilt_text(unit),
            _pit_text(unit),
            *(_fixed(each, 1) for each in (unit.size_m, unit.height_m)),
            _fixed(unit.tilt_bearing_deg, 0) if unit.leans else MISSING,
            _fixed(unit.heading_deg, 0),
            _fixed(unit.depth_m, 1),
            *(_fixed(each, 6) for each in (unit.latitude, unit.longitude)),
            _fixed(unit.position_sd_m, 1),
        )
        for unit in units[:MOST_ROWS]
    ]
    caption = (
        "The steepest come first; tap a heading to sort by it. One line sees only the tilt along "
        "it, and a crossing line gives the rest. A range means that a pit may hide under the unit. "
        "reefs.csv has every unit, with its errors."
    )
    page.table(header, rows, caption, sortable=True, keys=[unit.id for unit in units[:MOST_ROWS]])


def _pictures(page: Page, units: list[ReefUnit]) -> None:
    """Of too many, the steepest and those in the largest pits."""
    scoured = sorted((u for u in units if u.subsidence_m2 > 0), key=lambda u: -u.subsidence_m2)
    chosen = set(scoured[: MOST_PICTURES // 4])
    chosen.update([unit for unit in units if unit not in chosen][: MOST_PICTURES - len(chosen)])
    tiles = {
        unit.id: (decoded(unit.picture), f"Unit {unit.id}: {tilt_text(unit)}{DEGREES}")
        for unit in units
        if unit in chosen and unit.picture is not None
    }
    page.heading("Pictures")
    page.text(
        "Each is a section along the line sailed, from all the pings of a pass. The fitted cube is "
        "green, the seabed's line blue and the pit pink."
        + " These are the worst units; the rest are in pictures/."
        * (len(chosen) < len(units))
    )
    page.gallery(tiles)


def _changes(page: Page, changes: list[Change], comparison: dict[str, Any]) -> None:
    date, tide_m = comparison.get("earlier_date"), comparison["tide_m"]
    page.heading(f"Since the survey of {date}" if date else "Since the earlier survey")
    listed = [each for each in changes if each.change != "unchanged"][:MOST_ROWS]
    tide = ""
    if tide_m is not None and abs(tide_m) >= 0.05:
        tide = f" The water was {abs(tide_m):.2f} m"
        tide += f" {'deeper' if tide_m > 0 else 'shallower'}, which is not counted as sinking."
    page.text(f"Unchanged within the surveys' errors: {comparison['unchanged']:,}.{tide}")
    if not listed:
        return
    header = ["Unit", "Change", "Moved (m)", f"Tilted ({DEGREES})", "Sank (m)"]
    rows = [
        (
            _name(each),
            each.change.replace("vanished", "vanished: covered, but not found"),
            *(_fixed(value, 1) for value in (each.moved_m, each.tilted_deg)),
            *(_fixed(value, 2) for value in (each.sank_m, each.subsidence_change_m2)),
        )
        for each in listed
    ]
    caption = "Nothing is known of a unit that was not covered. changes.csv has every unit."
    header.append(f"Pit grew ({SQUARE_METRES})")
    page.table(header, rows, caption, sortable=True, keys=[each.id for each in listed])


def _name(change: Change) -> str:
    """With the name that a plan gives the unit, if that is another."""
    names = dict.fromkeys(str(each) for each in (change.id, change.earlier_id) if each is not None)
    return ", was ".join(names)


def _fixed(value: float, decimals: int) -> str:
    return f"{round(value, decimals) + 0.0:.{decimals}f}" if math.isfinite(value) else MISSING
