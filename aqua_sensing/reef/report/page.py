"""The report of a reef survey."""

from __future__ import annotations

import math

from aqua_sensing.core.frames import SonarFrame
from aqua_sensing.navigation.local_frame import LocalFrame
from aqua_sensing.reef.changes import CHANGED, Change
from aqua_sensing.reef.inventory import Inventory
from aqua_sensing.reef.report.map import contact_sheet, draw_map
from aqua_sensing.reef.report.pings import draw_reef_ping
from aqua_sensing.reef.types import ReefPing
from aqua_sensing.reef.units import ReefUnit
from aqua_sensing.report.page import Page
from aqua_sensing.report.style import MISSING, number
from aqua_sensing.report.summary import Summary

MOST_ROWS, MOST_PICTURES = 300, 48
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
            f"Unit {found['steepest_id']} leans the most, by "
            f"{'at least ' * found['max_tilt_is_lower_bound']}{found['max_tilt_deg']:.1f}{DEGREES}."
            f" The median tilt is {'at least ' * (found['full_tilt'] < count)}"
            f"{found['median_tilt_deg']:.1f}{DEGREES}. In a scour pit: {found['scoured']:,}."
        )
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


def reef_page(
    summary: Summary,
    units: list[ReefUnit],
    inventory: Inventory,
    origin: LocalFrame | None,
    changes: list[Change] | None,
    best: tuple[SonarFrame, ReefPing] | None,
) -> Page:
    page, found = Page("Reef survey", summary["site"]["name"]), summary["reefs"]
    answer, detail = headline(summary)
    page.answer(
        answer.rstrip("."), detail, "good" if units and found["status"] == "ok" else "caution"
    )
    page.note(
        f"The model, {summary['model']['name']}, was trained on: {summary['model']['trained_on']}"
    )
    for note in summary["notes"]:
        page.note(note)
    sailed_m = summary["navigation"]["track_m"]
    page.tiles(
        {
            "Units on the map": f"{found['located']:,}",
            "With their full tilt": f"{found['full_tilt']:,}",
            "Subsidence in all": number(found["subsidence_m2"], SQUARE_METRES),
            "Sailed": number(round(sailed_m), "m") if sailed_m else MISSING,
        }
    )
    if inventory.track.arrays() or found["located"]:
        page.heading("Map")
        zero = f"{origin.latitude:.6f}, {origin.longitude:.6f}" if origin else "the odometry's zero"
        caption = f"Metres from {zero}. A unit's stroke points the way that its top leans."
        with page.plot(caption, wide=True, height_in=6.0) as axes:
            draw_map(axes, units, inventory, origin, changes or [])
    if changes is not None:
        _changes(page, changes, summary["changes"]["tide_m"])
    if units:
        _units(page, units)
    pictured = [unit for unit in units if unit.picture is not None]
    if pictured or best:
        page.heading("Pictures")
    if pictured:
        caption = "Each unit at its clearest, with the seabed level."
        if len(pictured) > MOST_PICTURES:
            pictured = sorted(pictured, key=lambda unit: -unit.tilt_deg)[:MOST_PICTURES]
            caption += " These are the steepest, and the rest are in pictures/."
        page.picture(contact_sheet(pictured), caption, wide=True)
    if best:
        caption = f"Ping {best[1].info.sequence:,}, which shows the most."
        page.picture(draw_reef_ping(*best), caption, wide=True)
    page.provenance(summary)
    page.facts(
        {
            "Sonar mounting": summary["navigation"]["mounting"],
            "Pings with a position": f"{summary['navigation']['frames_positioned']:,}",
            "Fleeting echoes left out": f"{found['fleeting']:,}",
        }
    )
    return page


def _units(page: Page, units: list[ReefUnit]) -> None:
    page.heading("Units")
    header = ["Unit", "Latitude", "Longitude", "\N{PLUS-MINUS SIGN} (m)", "Depth (m)", "Side (m)"]
    header += ["Height (m)", f"Tilt ({DEGREES})", f"Towards ({DEGREES})"]
    header += [f"Subsidence ({SQUARE_METRES})", "Passes"]
    rows = [
        (
            unit.id,
            *(_fixed(each, 6) for each in (unit.latitude, unit.longitude)),
            *(_fixed(each, 1) for each in (unit.position_sd_m, unit.depth_m, unit.size_m)),
            _fixed(unit.height_m, 1),
            "\N{GREATER-THAN OR EQUAL TO}" * unit.tilt_is_lower_bound + _fixed(unit.tilt_deg, 1),
            _fixed(unit.tilt_bearing_deg, 0),
            _fixed(unit.subsidence_m2, 2),
            unit.passes,
        )
        for unit in units[:MOST_ROWS]
    ]
    caption = (
        "One line sees only the tilt along it, which is a lower bound; a crossing line gives the "
        "rest, and sharpens the position. reefs.csv has every unit, with the error of each figure."
    )
    page.table(header, rows, caption)


def _changes(page: Page, changes: list[Change], tide_m: float | None) -> None:
    page.heading("Since the earlier survey")
    listed = [each for each in changes if each.change != "unchanged"]
    tide = "" if tide_m is None else f" The water was {abs(tide_m):.2f} m"
    if tide_m is not None:
        tide += f" {'deeper' if tide_m > 0 else 'shallower'}, which is not counted as sinking."
    page.text(f"Unchanged within the surveys' errors: {len(changes) - len(listed):,}.{tide}")
    if not listed:
        return
    header = ["Unit", "Was", "Change", "Moved (m)", f"Tilted ({DEGREES})", "Sank (m)"]
    rows = [
        (
            each.id,
            each.earlier_id,
            each.change.replace("vanished", "vanished: covered, but not found"),
            *(_fixed(value, 1) for value in (each.moved_m, each.tilted_deg)),
            *(_fixed(value, 2) for value in (each.sank_m, each.subsidence_change_m2)),
        )
        for each in listed[:MOST_ROWS]
    ]
    caption = "Nothing is known of a unit that was not covered. changes.csv has every unit."
    page.table([*header, f"Pit grew ({SQUARE_METRES})"], rows, caption)


def _fixed(value: float, decimals: int) -> str:
    return f"{round(value, decimals) + 0.0:.{decimals}f}" if math.isfinite(value) else MISSING
