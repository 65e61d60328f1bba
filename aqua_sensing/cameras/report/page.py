"""The page of `aqua camera`."""

from __future__ import annotations

from collections.abc import Mapping

from aqua_sensing.cameras.report.fish import CameraFish
from aqua_sensing.cameras.report.health import HealthLog, faults, start_page
from aqua_sensing.report import style
from aqua_sensing.report.page import Page
from aqua_sensing.report.summary import Summary


def headline(summary: Summary) -> tuple[str, str]:
    cameras, faulty = summary["cameras"], faults(summary["health"])
    if summary["max_n"] is None:
        return f"No count.{faulty}", "That says nothing about whether there were fish."
    at = ""
    if len(cameras) > 1:
        at = " on " + next(name for name in cameras if cameras[name]["max_n"] == summary["max_n"])
    answer = f"MaxN {summary['max_n']}{at}, and {summary['in_view']['mean']:.1f} fish in view"
    return f"{answer} on average.{faulty}", (
        "MaxN is the most fish in one frame, so none is counted twice. Fish that are hidden, "
        "faint or elsewhere are not in it."
    )


def camera_page(
    summary: Summary, site_name: str, cameras: Mapping[str, CameraFish], health: HealthLog
) -> Page:
    subtitle = site_name or ", ".join(cameras)
    page = start_page("Fish on camera", subtitle, summary, headline(summary))
    for name, camera in cameras.items():
        own = summary["cameras"][name]
        if len(cameras) > 1:
            page.heading(name)
        page.tiles(
            {
                "MaxN": style.number(own["max_n"]),
                "In view on average": style.number(own["in_view"]["mean"]),
                "Tracks (a returning fish counts again)": style.number(own["tracks"]),
                "Recorded": style.duration(own["duration_s"]),
            }
        )
        camera.show(page)
    health.show(page)
    page.provenance(summary)
    return page
